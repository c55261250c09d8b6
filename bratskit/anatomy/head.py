"""A patient's images, brought to the two grids on which the anatomy is worked out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import cc3d
import numpy as np
import SimpleITK as sitk

from bratskit.base.errors import BratsError
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, labels_on, resample
from bratskit.study.sequences import Sequence

_BORDER_MM = 10
_LEAST_BRAIN_MM3 = 100_000
_LEAST_COVERED_SHARE = 0.97
_FLUID = 0.15


class _Contrast(NamedTuple):
    """How a sequence is made to look like the template, which is a T1.

    The two quantiles are fluid and white matter. Above `knee`, values fall again by `slope`, down to `floor`.
    """

    fluid_quantile: float
    white_quantile: float
    knee: float = 1.15
    slope: float = 0.0
    floor: float = 0.0


# Best first. Vessels in a T1ce and grey matter in a FLAIR are bright where a T1 is dark; folding them down halved
# the distance between the FLAIR's map and the T1's in four training cases.
_CONTRASTS = {
    Sequence.T1: _Contrast(0.002, 0.8),
    Sequence.T1CE: _Contrast(0.002, 0.75, knee=1.08, slope=1.5, floor=0.6),
    Sequence.T2: _Contrast(0.995, 0.2),
    Sequence.FLAIR: _Contrast(0.002, 0.45, knee=1.0, slope=1.0, floor=0.7),
}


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
        best = next(sequence for sequence in _CONTRASTS if sequence in images)
        voxels = {sequence: interpolated(images[sequence]) for sequence in (best, Sequence.T1CE) if sequence in images}
        in_brain = _filled(interpolated(brain != 0) >= 0.5)
        is_scanned = shifted > 0
        # Someone else's mask may be cropped to the tumor, and then says nothing of the field of view.
        if is_scanned[in_brain].mean() < _LEAST_COVERED_SHARE:
            is_scanned[:] = True
        head = cls(grid, voxels, in_brain, np.maximum(shifted, 1) - 1, is_scanned)
        if np.count_nonzero(head.brain & head.is_scanned & (head.labels == 0)) < _LEAST_BRAIN_MM3:
            raise BratsError("The scan shows too little healthy brain to work out its anatomy.")
        return head

    def t1_like(self) -> np.ndarray:
        """The brain with fluid dark, white matter at about 1, and zero around it."""
        sequence = next(sequence for sequence in _CONTRASTS if sequence in self.voxels)
        contrast = _CONTRASTS[sequence]
        voxels = self.voxels[sequence]
        healthy = voxels[self.brain & (self.labels == 0)][::7]
        fluid, white = np.quantile(healthy, [contrast.fluid_quantile, contrast.white_quantile]).tolist()
        scaled = (voxels - fluid) * ((1 - _FLUID) / (white - fluid or 1)) + _FLUID
        folded = (contrast.knee - contrast.slope * (scaled - contrast.knee)).clip(min=contrast.floor)
        return np.where(self.brain, np.minimum(scaled, folded).clip(min=0), 0)

    def halved(self, voxels: np.ndarray) -> sitk.Image:
        """The mean of each block of eight voxels."""
        return sitk.BinShrink(self.grid.image(voxels.astype(np.float32, copy=False)), (2, 2, 2))


def _filled(mask: np.ndarray) -> np.ndarray:
    """Some brain masks leave the ventricles out. The first voxel lies in the border."""
    outside = cc3d.connected_components(~mask, connectivity=6)
    return outside != outside[0, 0, 0]
