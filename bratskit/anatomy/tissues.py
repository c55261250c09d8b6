"""The cortex, the ventricles and the vessels, from the patient's own images."""

import cc3d
import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from bratskit.anatomy.head import Head
from bratskit.segmentation.labels import Region
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, labels_on
from bratskit.study.sequences import Sequence

_BIAS_SCALE_MM = 12.0
# As shares of the brightness of the brain nearby.
_SULCUS_BELOW = 0.8
_VESSEL_ABOVE = 1.25
_GAINING_VESSEL_ABOVE = 1.1
_LEAST_GAIN = 0.3
# The dura enhances too, but less than the veins under it: by under this share of what the brightest vessels do.
_DURA_SHARE = 0.3
_DURA_MM = 2
_LEAST_VESSEL_MM3 = 15
_TUMOR_HALO_MM = 2
# Fluid counts as ventricle this near the atlas's ventricles, and farther only where it is wide and joins them.
_NEAR_VENTRICLE_MM = 3
_WIDE_FLUID_REACH_MM = 24
_LEAST_VENTRICLE_MM3 = 30


def find_vessels(head: Head) -> np.ndarray | None:
    """What enhances outside the tumor: veins, larger arteries, the choroid plexus. None without a T1ce."""
    if Sequence.T1CE not in head.voxels:
        return None
    enhanced = _relative(head, head.voxels[Sequence.T1CE])
    is_bright = enhanced > _VESSEL_ABOVE
    if Sequence.T1 in head.voxels:
        # White matter is bright before contrast too, and a vessel in a dark sulcus need not outshine it.
        gain = enhanced - _relative(head, head.voxels[Sequence.T1])
        is_bright = (gain > _LEAST_GAIN) & (enhanced > _GAINING_VESSEL_ABOVE)
    brightest = np.quantile(enhanced[head.brain & (head.labels == 0)][::5], 0.998)
    is_bright &= _shrunk(head.brain, _DURA_MM + 1) | (enhanced > 1 + _DURA_SHARE * (brightest - 1))
    core = Region.CORE.mask(head.labels)
    return _without_specks(is_bright & head.brain & ~_grown(core, _TUMOR_HALO_MM), _LEAST_VESSEL_MM3)


def find_cortex(head: Head, t1_like: np.ndarray, vessels: np.ndarray | None) -> np.ndarray:
    """The brain without the fluid and the vessels in its sulci, so that its surface shows the gyri."""
    smooth = ndimage.gaussian_filter(t1_like, 0.6, radius=1)
    is_tissue = (_relative(head, smooth) > _SULCUS_BELOW) & _shrunk(head.brain, _DURA_MM)
    if vessels is not None:
        is_tissue &= ~vessels
    is_tissue = _grown(_shrunk(is_tissue | (head.labels > 0), 1), 1)
    return _without_specks(is_tissue, int(np.count_nonzero(is_tissue)) // 20)


def find_ventricles(head: Head, t1_like: np.ndarray, in_atlas: sitk.Image, cisterns: sitk.Image) -> np.ndarray:
    """The patient's fluid in and around the atlas's ventricles, short of its cisterns. Both are in patient space."""
    ventricles = np.zeros(head.grid.shape, bool)
    tight = boxes.bounding_box(sitk.GetArrayViewFromImage(in_atlas))
    if not tight:
        return ventricles
    box = head.grid.box_around(Grid.of(in_atlas).cropped(tight).with_margin(_WIDE_FLUID_REACH_MM).corners())
    expected = sitk.GetArrayFromImage(labels_on(in_atlas, head.grid.cropped(box))) > 0
    in_cistern = sitk.GetArrayFromImage(labels_on(cisterns, head.grid.cropped(box))) > 0
    brightness = ndimage.gaussian_filter(t1_like[box], 0.6, radius=1)
    is_healthy = _shrunk(head.brain[box], 3) & (head.labels[box] == 0)
    if not (expected & is_healthy).any():
        return ventricles

    fluid_level = np.quantile(brightness[expected & is_healthy], 0.15)
    tissue_level = np.median(brightness[_grown(expected, 6) & ~_grown(expected, 2) & is_healthy])
    is_fluid = (brightness < (fluid_level + tissue_level) / 2) & is_healthy & ~in_cistern
    near = _reachable(expected, is_fluid, _NEAR_VENTRICLE_MM)
    wide_middle = _reachable(expected, _shrunk(is_fluid, _NEAR_VENTRICLE_MM), _WIDE_FLUID_REACH_MM)
    wide = _reachable(wide_middle, is_fluid, _NEAR_VENTRICLE_MM + 2)
    ventricles[box] = _without_specks(near | wide, _LEAST_VENTRICLE_MM3)
    return ventricles


def _relative(head: Head, voxels: np.ndarray) -> np.ndarray:
    """The image over the mean of the healthy brain nearby, which takes out the bias field."""
    healthy = head.brain & (head.labels == 0)
    sparse = np.s_[::4, ::4, ::4]
    values = voxels[sparse]
    low, high = np.quantile(values[healthy[sparse]], [0.15, 0.97])
    is_typical = healthy[sparse] & (values >= low) & (values <= high)
    sums = ndimage.gaussian_filter(np.where(is_typical, values, np.float32(0)), _BIAS_SCALE_MM / 4)
    counts = ndimage.gaussian_filter(is_typical.astype(np.float32), _BIAS_SCALE_MM / 4)
    # Far from any healthy voxel, the level is that of the whole brain.
    level = (sums + np.float32(1e-3 * values[is_typical].mean())) / (counts + np.float32(1e-3))
    for axis, length in enumerate(voxels.shape):
        level = level.take(np.minimum((np.arange(length) + 2) // 4, level.shape[axis] - 1), axis)
    return voxels / level


def _grown(mask: np.ndarray, steps: int) -> np.ndarray:
    """Dilation by face neighbours. Shifted slices are ten times as fast as ndimage."""
    for _ in range(steps):
        grown = mask.copy()
        for axis in range(3):
            source = np.moveaxis(mask, axis, 0)
            target = np.moveaxis(grown, axis, 0)
            target[1:] |= source[:-1]
            target[:-1] |= source[1:]
        mask = grown
    return mask


def _shrunk(mask: np.ndarray, steps: int) -> np.ndarray:
    return ~_grown(~mask, steps)


def _reachable(start: np.ndarray, through: np.ndarray, steps: int) -> np.ndarray:
    reached = start & through
    for _ in range(steps):
        reached = _grown(reached, 1) & through
    return reached


def _without_specks(mask: np.ndarray, least_voxels: int) -> np.ndarray:
    return cc3d.dust(mask, least_voxels, connectivity=26)
