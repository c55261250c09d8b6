"""The report about an exam."""
