"""Aligning the brains of two exams, and refusing those of different people."""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from bratskit.base.errors import BratsError
from bratskit.base.memo import Memo
from bratskit.preprocessing.registration import RigidRegistration, as_pose
from bratskit.preprocessing.scan import Scan
from bratskit.spatial.geometry import Grid

# The folds of the cortex are as individual as a fingerprint.
_SAME_FOLDS = 0.2
_MIDDLE_VOXELS = 8
# No edit of a mask moves a head, so a timeline that is brought up to date aligns nothing again.
_ALIGNMENTS = Memo[np.ndarray](256)


def _scan(anatomy: sitk.Image) -> Scan:
    return Scan.of(sitk.ConstantPad(anatomy, [4] * 3, [4] * 3), "brain")


def fold_correlation(fixed: np.ndarray, moved: np.ndarray) -> float:
    """The correlation of two aligned brains' fine detail, away from their outlines."""
    # The fissure and the ventricles lie alike in every head.
    return detail_correlation(fixed, moved, np.abs(np.arange(fixed.shape[2]) - fixed.shape[2] / 2) > _MIDDLE_VOXELS)


def detail_correlation(fixed: np.ndarray, moved: np.ndarray, where: np.ndarray) -> float:
    """The same, in one part of the brain. Zero where that is too small to tell."""
    inside = ndimage.binary_erosion((fixed > 0) & (moved > 0), iterations=3) & where
    if inside.sum() < 1000:
        return 0.0
    details = [(voxels - ndimage.uniform_filter(voxels, 5))[inside] for voxels in (fixed, moved)]
    return float(np.corrcoef([detail.argsort().argsort() for detail in details])[0, 1])


def _is_same_scan(fixed: sitk.Image, moving: sitk.Image) -> bool:
    """Two masks of one scan need no search, wherever each was moved to."""
    is_same_hand = np.linalg.det(Grid.of(fixed).direction) * np.linalg.det(Grid.of(moving).direction) > 0
    return is_same_hand and np.array_equal(sitk.GetArrayViewFromImage(fixed), sitk.GetArrayViewFromImage(moving))


def align_exams(fixed: sitk.Image, moving: sitk.Image) -> np.ndarray:
    """The matrix that takes the moving exam's points to the fixed one's. Both are a result's `anatomy`."""
    if _is_same_scan(fixed, moving):
        return Grid.of(fixed).affine @ np.linalg.inv(Grid.of(moving).affine)
    voxels = [sitk.GetArrayViewFromImage(image) for image in (fixed, moving)]
    content = (*voxels, Grid.of(fixed).affine, Grid.of(moving).affine)
    return _ALIGNMENTS.answer(content, lambda: _search(_scan(fixed), _scan(moving))).copy()


def _search(fixed: Scan, moving: Scan) -> np.ndarray:
    grid = fixed.grid
    registration = RigidRegistration(fixed, grid.image(fixed.foreground))
    for search_widely in (False, True):
        transform = registration(moving, search_widely)
        if fold_correlation(fixed.on_grid(grid), moving.on_grid(grid, transform)) >= _SAME_FOLDS:
            return np.linalg.inv(as_pose(transform))
    raise BratsError("The exams could not be aligned: they do not look like the same head.")
