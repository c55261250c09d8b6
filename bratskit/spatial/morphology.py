"""Growing and shrinking masks with shifted slices, which are faster than scipy and spare its import."""

from collections.abc import Iterable

import numpy as np


def _with_neighbours(mask: np.ndarray, axes: Iterable[int]) -> np.ndarray:
    result = mask.copy()
    for axis in axes:
        source = np.moveaxis(mask, axis, 0)
        target = np.moveaxis(result, axis, 0)
        target[1:] |= source[:-1]
        target[:-1] |= source[1:]
    return result


def grown(mask: np.ndarray, steps: int) -> np.ndarray:
    """The mask with all that so many steps from face to face reach."""
    for _ in range(steps):
        mask = _with_neighbours(mask, range(mask.ndim))
    return mask


def shrunk(mask: np.ndarray, steps: int) -> np.ndarray:
    """The mask less all that its outside reaches. The array's edge is no outside."""
    return ~grown(~mask, steps)


def grown_by_cube(mask: np.ndarray, reach: int) -> np.ndarray:
    """The mask with all that lies within `reach` voxels along every axis."""
    for axis in range(mask.ndim):
        for _ in range(reach):
            mask = _with_neighbours(mask, [axis])
    return mask


def shrunk_by_cube(mask: np.ndarray, reach: int) -> np.ndarray:
    return ~grown_by_cube(~mask, reach)
