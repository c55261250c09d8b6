"""One thin class for each tab of the module."""
