class BratsError(Exception):
    """A problem that the user can fix. The message is one line, and says how."""


# A full disk or too little memory is also the user's to fix.
USER_ERRORS = (BratsError, MemoryError, OSError)


def one_line(error: BaseException) -> str:
    return (
        "There is not enough memory for this input." if isinstance(error, MemoryError) else " ".join(str(error).split())
    )
