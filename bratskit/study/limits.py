"""Sizes and shapes that no real study has. Most are checked from headers, before memory is taken."""

from collections.abc import Iterable
from math import prod

import numpy as np

from bratskit.base.errors import BratsError
from bratskit.spatial.geometry import Grid

MAX_VOXELS = 500_000_000
MAX_FIELD_OF_VIEW_MM = 700
# A head whose voxel size is given in metres or centimetres spans less than this.
MIN_FIELD_OF_VIEW_MM = 30
_MIN_DEPTH_MM = 3
_FARTHEST_MM = 100_000
MAX_FILES = 100_000
MAX_UNZIPPED_BYTES = 20 * 10**9
# The cosine between two axes that are about a degree off perpendicular.
_MAX_SHEAR = 0.02


def check_voxel_count(size: Iterable[int], name: str) -> None:
    """Refuse an image of more voxels than any scan has."""
    if (count := prod(size)) > MAX_VOXELS:
        raise BratsError(f"{name} has {count:,} voxels, past the limit of {MAX_VOXELS:,}.")


def check_file_count(count: int, name: str) -> None:
    """Refuse a folder or zip of more files than any exam has."""
    if count > MAX_FILES:
        raise BratsError(f"{name} holds more than the limit of {MAX_FILES:,} files. Give the folder of one exam.")


def check_field_of_view(grid: Grid, name: str) -> None:
    """Refuse a grid that is too large, too small or too far away for a head."""
    extent = max(grid.spacing * grid.size)
    if extent > MAX_FIELD_OF_VIEW_MM:
        raise BratsError(
            f"{name} spans {extent:.4g} mm, past the limit of {MAX_FIELD_OF_VIEW_MM}. Check its voxel size."
        )
    if extent < MIN_FIELD_OF_VIEW_MM:
        raise BratsError(
            f"{name} spans only {extent:.2g} mm. Its voxel size is probably in metres or centimetres, "
            "or its header names the wrong unit. Correct it to millimetres."
        )
    if (depth := min(grid.spacing * grid.size)) < _MIN_DEPTH_MM:
        raise BratsError(f"{name} is only {depth:.2g} mm deep along one axis. Check its voxel size.")
    if not np.abs(grid.origin).max() < _FARTHEST_MM:
        raise BratsError(f"{name} lies over {_FARTHEST_MM // 1000} m from the scanner's centre: its header is damaged.")


def refuse_shear(axes: np.ndarray, name: str) -> None:
    """Refuse a grid whose axes, the columns of a 3 x 3 matrix of any scale, are not perpendicular."""
    directions = axes / np.linalg.norm(axes, axis=0)
    if not np.allclose(directions.T @ directions, np.eye(3), atol=_MAX_SHEAR):
        raise BratsError(f"{name} has a sheared grid. Resample it to perpendicular axes first.")
