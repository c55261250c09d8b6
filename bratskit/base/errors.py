"""The one exception for what the user can fix, and the choices that would settle it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Option:
    """One value that a choice may take. `description` helps to pick it, and holds no patient identifier."""

    value: str
    description: str = ""


@dataclass(frozen=True)
class Choice:
    """A setting that would settle an error. Each interface offers it in its own way.

    `setting` is the Python keyword, such as `t1ce` or `trust_roles`; the command line spells it `--trust-roles`.
    `purpose` completes the sentence "To ...". A switch takes no value. Any other setting takes one of `options`
    or, where there are none, a value of the user's own.
    """

    setting: str
    purpose: str
    options: tuple[Option, ...] = ()
    is_switch: bool = False


class BratsError(Exception):
    """A problem that the user can fix.

    Args:
        message: One line that names the cause. It names no option or button, since those differ between interfaces.
        choices: The settings that would settle it, if any.

    Example:
        >>> try:
        ...     bratskit.load_study("no-such-study")
        ... except bratskit.BratsError as error:
        ...     print(error, [choice.setting for choice in error.choices])
        no-such-study does not exist. []
    """

    def __init__(self, message: str, *choices: Choice) -> None:
        super().__init__(message)
        self.choices = choices


OVERWRITE = Choice("overwrite", "replace it", is_switch=True)
# A full disk or too little memory is also the user's to fix.
USER_ERRORS = (BratsError, MemoryError, OSError)


def one_line(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory for this input."
    return " ".join(str(error).split())


def as_user_error(error: BaseException) -> BratsError:
    """The error's line and choices, without the traceback that would keep a study's images alive."""
    choices = error.choices if isinstance(error, BratsError) else ()
    return BratsError(one_line(error), *choices)
