"""A region's voxels as positions in a flat, padded array, where each direction is a constant step."""

from functools import cached_property
from itertools import product

import numpy as np

DIRECTIONS = np.array([step for step in product((-1, 0, 1), repeat=3) if step > (0, 0, 0)])


class Lattice:
    def __init__(self, mask: np.ndarray) -> None:
        padded = np.pad(mask, 1)
        self._mask, self.length = mask, padded.size
        self.positions = np.flatnonzero(padded)
        self.steps: list[int] = (DIRECTIONS @ (padded.shape[1] * padded.shape[2], padded.shape[2], 1)).tolist()

    def filled(self, levels: np.ndarray) -> np.ndarray:
        """The flat array with these levels in the region, and zero around it."""
        flat = np.zeros(self.length, levels.dtype)
        flat[self.positions] = levels
        return flat

    @cached_property
    def _coordinates(self) -> np.ndarray:
        return np.argwhere(self._mask)

    def has_depth(self, direction: int) -> bool:
        """Whether any line in a direction meets the region twice."""
        lines = np.cross(self._coordinates, DIRECTIONS[direction])
        return len(np.unique(lines, axis=0)) < len(lines)
