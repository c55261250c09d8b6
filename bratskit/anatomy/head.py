"""A patient's images, brought to the two grids on which the anatomy is worked out."""

from collections.abc import Mapping
from dataclasses import dataclass

import cc3d
import numpy as np
import SimpleITK as sitk

from bratskit.base.errors import BratsError
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, labels_on, resample
from bratskit.study.sequences import Sequence

# The order in which sequences resemble the template, which is a T1.
_MOST_LIKE_T1 = (Sequence.T1, Sequence.T1CE, Sequence.T2, Sequence.FLAIR)
_BORDER_MM = 10
_WHITE_MATTER_QUANTILE = 0.8
_BRIGHTEST = 1.15


@dataclass(frozen=True, eq=False)
class Head:
    """Arrays on `grid`, which has 1 mm voxels and a border around the brain.

    `labels` is the tumor's mask, and `is_scanned` the field of view. `voxels` has the sequences that the anatomy needs.
    """

    grid: Grid
    voxels: Mapping[Sequence, np.ndarray]
    brain: np.ndarray
    labels: np.ndarray
    is_scanned: np.ndarray

    @classmethod
    def of(cls, images: Mapping[Sequence, sitk.Image], brain: sitk.Image, labels: sitk.Image) -> "Head":
        """From aligned sequences, a brain mask and a tumor mask, each on any grid."""
        box = boxes.bounding_box(sitk.GetArrayViewFromImage(brain))
        if not box or not images:
            raise BratsError("The result holds no image of the brain.")
        grid = Grid.of(brain).cropped(box).with_margin(_BORDER_MM).with_spacing(1.0)
        grid = grid.cropped(boxes.whole(n + n % 2 for n in grid.shape))

        def interpolated(image: sitk.Image) -> np.ndarray:
            return sitk.GetArrayFromImage(resample(image, grid, pixel_type=sitk.sitkFloat32))

        # One more than each label, so that zero is left for what the scan does not cover.
        shifted = sitk.GetArrayFromImage(labels_on(sitk.Cast(labels, sitk.sitkUInt8) + 1, grid))
        best = next(sequence for sequence in _MOST_LIKE_T1 if sequence in images)
        voxels = {sequence: interpolated(images[sequence]) for sequence in (best, Sequence.T1CE) if sequence in images}
        return cls(grid, voxels, _filled(interpolated(brain != 0) >= 0.5), np.maximum(shifted, 1) - 1, shifted > 0)

    def t1_like(self) -> np.ndarray:
        """The brain with fluid dark, white matter at about 1, and zero around it."""
        sequence = next(sequence for sequence in _MOST_LIKE_T1 if sequence in self.voxels)
        voxels = self.voxels[sequence]
        healthy = voxels[self.brain & (self.labels == 0)][::7]
        darkest, white, brightest = np.quantile(healthy, [0.002, _WHITE_MATTER_QUANTILE, 0.995])
        if sequence is Sequence.T2:
            white = np.quantile(healthy, 1 - _WHITE_MATTER_QUANTILE)
            darkest = brightest
        scaled = (voxels - np.float32(darkest)) * np.float32(0.85 / (white - darkest)) + np.float32(0.15)
        return np.where(self.brain, scaled.clip(0, _BRIGHTEST), np.float32(0))

    def halved(self, voxels: np.ndarray) -> sitk.Image:
        """The mean of each block of eight voxels."""
        return sitk.BinShrink(self.grid.image(voxels.astype(np.float32, copy=False)), (2, 2, 2))


def _filled(mask: np.ndarray) -> np.ndarray:
    """Some brain masks leave the ventricles out. The first voxel lies in the border."""
    outside = cc3d.connected_components(~mask, connectivity=6)
    return outside != outside[0, 0, 0]
