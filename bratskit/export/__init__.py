"""Files that hold a result."""
