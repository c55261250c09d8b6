"""Change between the exams of one patient."""
