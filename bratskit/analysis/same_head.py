"""Aligning the brains of two exams, and refusing those of different people."""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from bratskit.base.errors import BratsError
from bratskit.preprocessing.registration import RigidRegistration
from bratskit.preprocessing.scan import Scan

# The folds of the cortex are as individual as a fingerprint.
_SAME_FOLDS = 0.2
_MIDDLE_VOXELS = 8


def _scan(anatomy: sitk.Image) -> Scan:
    return Scan.of(sitk.ConstantPad(anatomy, [4] * 3, [4] * 3), "brain")


def fold_correlation(fixed: np.ndarray, moved: np.ndarray) -> float:
    """The correlation of two aligned brains' fine detail, away from their outlines."""
    inside = ndimage.binary_erosion((fixed > 0) & (moved > 0), iterations=3)
    # The fissure and the ventricles lie alike in every head.
    inside &= np.abs(np.arange(fixed.shape[2]) - fixed.shape[2] / 2) > _MIDDLE_VOXELS
    if inside.sum() < 1000:
        return 0.0
    details = [(voxels - ndimage.uniform_filter(voxels, 5))[inside] for voxels in (fixed, moved)]
    return float(np.corrcoef([detail.argsort().argsort() for detail in details])[0, 1])


def align_exams(fixed: sitk.Image, moving: sitk.Image) -> np.ndarray:
    """The matrix that takes the moving exam's points to the fixed one's. Both are a result's `anatomy`."""
    a, b = _scan(fixed), _scan(moving)
    registration = RigidRegistration(a, a.grid.image(a.foreground))
    for search_widely in (False, True):
        transform = registration(b, search_widely)
        if fold_correlation(a.on_grid(a.grid), b.on_grid(a.grid, transform)) >= _SAME_FOLDS:
            matrix = np.eye(4)
            matrix[:3] = np.column_stack(
                [np.reshape(transform.GetMatrix(), (3, 3)), transform.TransformPoint((0, 0, 0))]
            )
            return np.linalg.inv(matrix)
    raise BratsError("The exams could not be aligned: they do not look like the same head.")
