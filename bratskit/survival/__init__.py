"""A survival estimate for a newly diagnosed glioblastoma."""
