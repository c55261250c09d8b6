"""Where a tumor lies, what is near it, and how to reach it."""
