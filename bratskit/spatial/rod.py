"""A straight instrument as a mask."""

import numpy as np
import SimpleITK as sitk

from bratskit.base.errors import BratsError
from bratskit.spatial.geometry import Grid

_VOXELS_PER_RADIUS = 4
_COARSEST_VOXEL_MM = 0.5


def rod_mask(start: np.ndarray, end: np.ndarray, radius_mm: float) -> sitk.Image:
    """A cylinder whose flat ends lie at the two points, on a fine grid that runs along it."""
    length = float(np.linalg.norm(end - start))
    if not length:
        raise BratsError("The trajectory's entry and target are the same point.")
    voxel_mm = min(radius_mm / _VOXELS_PER_RADIUS, _COARSEST_VOXEL_MM)
    layers = int(np.ceil(length / voxel_mm))
    side = 2 * int(np.ceil(radius_mm / voxel_mm))
    offsets = (np.arange(side) - (side - 1) / 2) * voxel_mm
    disc = np.hypot(offsets[:, None], offsets) <= radius_mm

    step = (end - start) / layers
    across = np.linalg.svd(step[None]).Vh[1:].T
    affine = np.eye(4)
    affine[:3, :2] = across * voxel_mm
    affine[:3, 2] = step
    affine[:3, 3] = start + step / 2 + across.sum(1) * offsets[0]
    return Grid((side, side, layers), affine).image(np.repeat(disc[None], layers, 0))
