"""Many studies in one folder: running them, and the tables and the page that sum them up."""
