"""Distances from points to structures."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import SimpleITK as sitk
from scipy.spatial import KDTree

from bratskit.base.errors import BratsError
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid

# The distance in mm from each point (n, 3) to a structure; zero inside it.
Obstacle = Callable[[np.ndarray], np.ndarray]

_CELL_MM = 3.0
# Asking an obstacle about this many points takes no longer than asking it twice.
_FEW_POINTS = 64


def surface_voxels(inside: np.ndarray, beyond: bool = False) -> np.ndarray:
    """The indices (x, y, z) of the voxels that have a face on the outside. `beyond` is the value around the array."""
    padded = np.pad(inside, 1, constant_values=beyond)
    is_buried = inside.copy()
    for axis in range(3):
        for start in (0, 2):
            neighbours = [slice(1, -1)] * 3
            neighbours[axis] = slice(start, start + inside.shape[axis])
            is_buried &= padded[*neighbours]
    return np.argwhere(inside & ~is_buried)[:, ::-1]


class MaskObstacle:
    """Distances to the nearest face of a mask's voxels, not to their centres. `inverted` takes all else."""

    def __init__(self, mask: sitk.Image, inverted: bool = False) -> None:
        voxels = sitk.GetArrayViewFromImage(mask) != 0
        box = boxes.bounding_box(voxels)
        if not box:
            raise BratsError("A structure to avoid is empty.")
        self._grid = Grid.of(mask).cropped(tuple(slice(side.start - 1, side.stop + 1) for side in box))
        self._mask = np.pad(voxels[box], 1)
        self._is_inverted = inverted
        self._centres = surface_voxels(self._mask != inverted, beyond=inverted) * self._grid.spacing
        self._tree = KDTree(self._centres, balanced_tree=False)
        # The nearest face need not belong to the nearest centre, least of all on thick slices.
        is_cubic = self._grid.spacing.max() < 1.5 * self._grid.spacing.min()
        self._ranks = list(range(1, min(4 if is_cubic else 16, len(self._centres)) + 1))

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """The distance in mm from each point (n, 3); zero inside."""
        local = self._grid.indices(points) * self._grid.spacing
        nearest = self._centres[self._tree.query(local, self._ranks)[1]]
        gaps = (np.abs(nearest - local[:, None]) - self._grid.spacing / 2).clip(min=0)
        return np.where(self._holds(points), 0, np.linalg.norm(gaps, axis=2).min(1))

    def roughly(self, points: np.ndarray, most_mm: float) -> np.ndarray:
        """The same to within half a voxel and up to a limit, many times faster."""
        local = self._grid.indices(points) * self._grid.spacing
        half_voxel = self._grid.spacing.min() / 2
        to_centres, _ = self._tree.query(local, distance_upper_bound=most_mm + half_voxel)
        return np.where(self._holds(points), 0, (to_centres - half_voxel).clip(0, most_mm))

    def _holds(self, points: np.ndarray) -> np.ndarray:
        return self._grid.values_at(self._mask, points) != self._is_inverted


class _Cells(NamedTuple):
    """Points grouped into small cubes: the first point of each cube, each point's cube, and its way to that first."""

    leaders: np.ndarray
    cell_of: np.ndarray
    from_leader: np.ndarray


class PointSet:
    """Points that are asked how near they come to one obstacle after another."""

    def __init__(self, points: np.ndarray) -> None:
        self.points = points

    @cached_property
    def _cells(self) -> _Cells:
        places = np.floor((self.points - self.points.min(0)) / _CELL_MM).astype(np.intp)
        keys = np.ravel_multi_index(tuple(places.T), places.max(0) + 1)
        _, firsts, cell_of = np.unique(keys, return_index=True, return_inverse=True)
        leaders = self.points[firsts]
        return _Cells(leaders, cell_of, np.linalg.norm(self.points - leaders[cell_of], axis=1))

    def nearest(self, obstacle: Obstacle) -> tuple[float, int]:
        """The least distance, and the first point that has it."""
        possible = np.arange(len(self.points))
        if len(possible) > _FEW_POINTS:
            # A point is no nearer than its cell's leader less the way between them, which rules out most.
            leaders, cell_of, from_leader = self._cells
            of_leaders = obstacle(leaders)
            possible = possible[of_leaders[cell_of] - from_leader <= of_leaders.min() + 1e-6]
        distances = obstacle(self.points[possible])
        return float(distances.min()), int(possible[distances.argmin()])
