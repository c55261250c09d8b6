from collections.abc import Mapping
from typing import Protocol

import numpy as np

from bratskit.inference.graph import Layer


class Runtime(Protocol):
    """A network's parameters, loaded on one device."""

    precision: str

    def compile(self, inputs: tuple[Layer, ...], outputs: tuple[Layer, ...]) -> None:
        """Get ready for a run from these layers to those, which would otherwise do so itself."""
        ...

    def run(self, given: Mapping[Layer, np.ndarray], outputs: tuple[Layer, ...]) -> list[np.ndarray]:
        """Compute any layers from any earlier ones. The arrays returned are valid until the next run or release."""
        ...

    def release(self) -> None:
        """Give up the working memory of the runs so far, so that what comes next can use it."""
        ...
