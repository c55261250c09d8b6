"""What a step that goes through the worker calls once it has finished."""

from collections.abc import Callable
from typing import Any

Done = Callable[[Any], object]


def ignore(_: Any) -> None:
    """The `Done` of a caller who wants no answer."""
