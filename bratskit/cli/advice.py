"""An error as the command line tells it: the cause, then the options that would settle it."""

from bratskit.base.errors import Choice, as_user_error


def error_line(error: BaseException) -> str:
    user_error = as_user_error(error)
    by_purpose: dict[str, list[str]] = {}
    for choice in user_error.choices:
        by_purpose.setdefault(choice.purpose, []).append(_as_option(choice))
    advice = [f"To {purpose}, pass {', '.join(options)}." for purpose, options in by_purpose.items()]
    return " ".join([str(user_error), *advice])


def _as_option(choice: Choice) -> str:
    flag = "--" + choice.setting.replace("_", "-")
    values = " or ".join(option.value for option in choice.options)
    return f"{flag} {values}".strip()
