class BratsError(Exception):
    """A problem that the user can fix. The message is one line, and says how."""
