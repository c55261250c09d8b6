"""Seeded random points in a brain, at which images are compared."""

from functools import cached_property
from itertools import product

import numpy as np

from bratskit.spatial.geometry import Grid

# About half of them fall in the brain, which leaves enough in a thin slab.
_DRAWS = 12_000
_INNER_DEPTH_MM = 11
_DIRECTIONS = np.vstack([np.eye(3), -np.eye(3), np.array(list(product((-1, 1), repeat=3))) / np.sqrt(3)])
_OFF_MIDLINE_SHARE = 0.75


class BrainPoints:
    """Points (n, 3) in random order, so that the first few are as evenly spread as all. The mask is cropped."""

    def __init__(self, mask: np.ndarray, grid: Grid) -> None:
        self._mask = mask
        self._grid = grid
        self.centre = grid.corners().mean(0)
        points = grid.points(np.random.default_rng(0).random((_DRAWS, 3)) * grid.size - 0.5)
        self.everywhere = points[grid.values_at(mask, points) > 0]

    @cached_property
    def inner(self) -> np.ndarray:
        """The points whose surroundings do not take in the brain's outline."""
        points = self.everywhere
        for direction in _DIRECTIONS:
            points = points[self._grid.values_at(self._mask, points + direction * _INNER_DEPTH_MM) > 0]
        return points

    @property
    def mirror(self) -> np.ndarray:
        """The pose that swaps left and right."""
        pose = np.diag([-1.0, 1, 1, 1])
        pose[0, 3] = 2 * self.centre[0]
        return pose

    def off_midline(self, points: np.ndarray, count: int) -> np.ndarray:
        """Up to so many of the points, less those near the midline, where all heads and their mirror images agree."""
        points = points[: int(count / _OFF_MIDLINE_SHARE)]
        outermost = np.argsort(-np.abs(points[:, 0] - self.centre[0]))
        return points[outermost[: int(len(points) * _OFF_MIDLINE_SHARE)]]

    def distance_mm(self, pose: np.ndarray, other: np.ndarray) -> float:
        """How far apart two poses put the brain's points, on average."""
        difference = (pose - other)[:3]
        return float(np.linalg.norm(self.everywhere[:200] @ difference[:, :3].T + difference[:, 3], axis=1).mean())
