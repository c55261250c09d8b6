"""Types for command-line values."""

import math
from argparse import ArgumentTypeError


def positive(text: str) -> float:
    """A number above zero, with a decimal point or comma."""
    value = float(text.replace(",", "."))
    if not 0 < value < math.inf:
        raise ArgumentTypeError(f"{text} is not a number above zero")
    return value
