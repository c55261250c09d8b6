"""Types for command-line values."""

import math
from argparse import ArgumentTypeError


def positive(text: str) -> float:
    """A number above zero, with a decimal point or comma."""
    value = float(text.replace(",", "."))
    if not 0 < value < math.inf:
        raise ArgumentTypeError(f"{text} is not a number above zero")
    return value


def whole_number(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"{text} is not a whole number above zero")
    return int(text)
