from collections.abc import Mapping
from typing import Protocol

import numpy as np

from bratskit.inference.graph import Layer


class Runtime(Protocol):
    """A network's parameters, loaded on one device."""

    precision: str

    def run(self, given: Mapping[Layer, np.ndarray], outputs: tuple[Layer, ...]) -> list[np.ndarray]:
        """Compute any layers from any earlier ones. The arrays returned are valid until the next run."""
        ...
