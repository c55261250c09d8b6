"""The cortex, the ventricles and the vessels, from the patient's own images."""

import cc3d
import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from bratskit.anatomy.brain_map import Tissue
from bratskit.anatomy.head import Head
from bratskit.segmentation.labels import Region
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, labels_on
from bratskit.spatial.morphology import grown, shrunk
from bratskit.study.sequences import Sequence

_BIAS_SCALE_MM = 12.0
_SPARSE_MM = 4
_SPARSE = np.s_[::_SPARSE_MM, ::_SPARSE_MM, ::_SPARSE_MM]
# As shares of the brightness of the brain nearby.
_SULCUS_BELOW = 0.8
_VESSEL_ABOVE = 1.25
_GAINING_VESSEL_ABOVE = 1.1
_LEAST_GAIN = 0.3
# The dura enhances too, but less than the veins under it: by under this share of what the brightest vessels do.
_DURA_SHARE = 0.3
_DURA_MM = 2
# A sheet 1.5 mm thick fills this share of a 10 mm cube, and a vein 3 mm across half as much.
_SHEET_CUBE_MM = 10
_SHEET_FILLS = 0.12
_SHEET_SHARE = 0.5
_LEAST_VESSEL_MM3 = 15
# A gyrus is shown where it is brighter than the mean between these depths.
_SHELL_MM = (4, 6)
_SHELL_SCALE_MM = 8.0
_OPENED_MM = 9
_TUMOR_HALO_MM = 2
# Fluid counts as ventricle this near the atlas's ventricles, and farther only where it is wide and joins them.
_NEAR_VENTRICLE_MM = 3
_WIDE_FLUID_REACH_MM = 24
_LEAST_VENTRICLE_MM3 = 30


def find_surface_tissues(head: Head, t1_like: np.ndarray) -> dict[Tissue, np.ndarray]:
    """All the tissues that need no atlas. Without a T1ce, there are no vessels and no dura among them."""
    masks = _find_vessels(head) if Sequence.T1CE in head.voxels else {}
    brightness = _relative(head, ndimage.gaussian_filter(t1_like, 0.6, radius=1))
    is_tissue = (brightness > _SULCUS_BELOW) & shrunk(head.brain, _DURA_MM)
    if masks:
        is_tissue &= ~masks[Tissue.VESSELS]
    cortex = _cleaned(is_tissue, head)
    gyri = _cleaned(cortex & _is_gyrus(head, brightness), head)
    return masks | {Tissue.BRAIN: head.brain, Tissue.CORTEX: cortex, Tissue.GYRI: gyri}


def _find_vessels(head: Head) -> dict[Tissue, np.ndarray]:
    """What enhances outside the tumor: veins, larger arteries, the choroid plexus, the falx and the tentorium."""
    enhanced = _relative(head, head.voxels[Sequence.T1CE])
    is_bright = enhanced > _VESSEL_ABOVE
    if Sequence.T1 in head.voxels:
        # White matter is bright before contrast too, and a vessel in a dark sulcus need not outshine it.
        gain = enhanced - _relative(head, head.voxels[Sequence.T1])
        is_bright = (gain > _LEAST_GAIN) & (enhanced > _GAINING_VESSEL_ABOVE)
    brightest = np.quantile(enhanced[head.brain & (head.labels == 0)][::5], 0.998)
    is_bright &= shrunk(head.brain, _DURA_MM + 1) | (enhanced > 1 + _DURA_SHARE * (brightest - 1))
    core = Region.CORE.mask(head.labels)
    vessels = _without_specks(is_bright & head.brain & ~grown(core, _TUMOR_HALO_MM), _LEAST_VESSEL_MM3)

    filled_share = ndimage.uniform_filter(sitk.GetArrayFromImage(head.halved(vessels)), _SHEET_CUBE_MM // 2)
    is_dim_sheet = _enlarged(filled_share > _SHEET_FILLS, 2, vessels.shape)
    is_dim_sheet &= enhanced < 1 + _SHEET_SHARE * (brightest - 1)
    dura = vessels & ~_without_specks(vessels & ~is_dim_sheet, _LEAST_VESSEL_MM3)
    return {Tissue.VESSELS: vessels, Tissue.DURA: dura}


def _is_gyrus(head: Head, brightness: np.ndarray) -> np.ndarray:
    """The sulci of a swollen brain hold no fluid, but they are still darker than the gyri at the same depth."""
    below_shell = shrunk(head.brain, _SHELL_MM[1])
    shell = shrunk(head.brain, _SHELL_MM[0]) & ~below_shell & (head.labels == 0)
    level = _mean_nearby(brightness, shell[_SPARSE], _SHELL_SCALE_MM)
    return (brightness > level) | shrunk(below_shell, _OPENED_MM - _SHELL_MM[1])


def _cleaned(is_tissue: np.ndarray, head: Head) -> np.ndarray:
    """With the tumor, and without threads and crumbs."""
    opened = grown(shrunk(is_tissue | (head.labels > 0), 1), 1)
    return _without_specks(opened, int(np.count_nonzero(opened)) // 20)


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
    is_healthy = shrunk(head.brain[box], 3) & (head.labels[box] == 0)
    if not (expected & is_healthy).any():
        return ventricles

    fluid_level = np.quantile(brightness[expected & is_healthy], 0.15)
    tissue_level = np.median(brightness[grown(expected, 6) & ~grown(expected, 2) & is_healthy])
    is_fluid = (brightness < (fluid_level + tissue_level) / 2) & is_healthy & ~in_cistern
    near = _reachable(expected, is_fluid, _NEAR_VENTRICLE_MM)
    wide_middle = _reachable(expected, shrunk(is_fluid, _NEAR_VENTRICLE_MM), _WIDE_FLUID_REACH_MM)
    wide = _reachable(wide_middle, is_fluid, _NEAR_VENTRICLE_MM + 2)
    ventricles[box] = _without_specks(near | wide, _LEAST_VENTRICLE_MM3)
    return ventricles


def _relative(head: Head, voxels: np.ndarray) -> np.ndarray:
    """The image over the mean of the healthy brain nearby, which takes out the bias field."""
    healthy = head.brain & (head.labels == 0)
    values = voxels[_SPARSE]
    low, high = np.quantile(values[healthy[_SPARSE]], [0.15, 0.97])
    is_typical = healthy[_SPARSE] & (values >= low) & (values <= high)
    return voxels / _mean_nearby(voxels, is_typical, _BIAS_SCALE_MM)


def _mean_nearby(voxels: np.ndarray, counts_sparsely: np.ndarray, scale_mm: float) -> np.ndarray:
    """The mean around each voxel of those in `counts_sparsely`, a mask of the voxels that `_SPARSE` picks."""
    values = np.where(counts_sparsely, voxels[_SPARSE], np.float32(0))
    sums = ndimage.gaussian_filter(values, scale_mm / _SPARSE_MM)
    counts = ndimage.gaussian_filter(counts_sparsely.astype(np.float32), scale_mm / _SPARSE_MM)
    # Far from any of them, it is the mean of them all.
    overall = values.sum() / max(np.count_nonzero(counts_sparsely), 1)
    level = (sums + np.float32(1e-3 * overall)) / (counts + np.float32(1e-3))
    return _enlarged(level, _SPARSE_MM, voxels.shape, offset=_SPARSE_MM // 2)


def _enlarged(coarse: np.ndarray, factor: int, shape: tuple[int, ...], offset: int = 0) -> np.ndarray:
    for axis, length in enumerate(shape):
        coarse = coarse.take((np.arange(length) + offset) // factor, axis, mode="clip")
    return coarse


def _reachable(start: np.ndarray, through: np.ndarray, steps: int) -> np.ndarray:
    reached = start & through
    for _ in range(steps):
        reached = grown(reached, 1) & through
    return reached


def _without_specks(mask: np.ndarray, least_voxels: int) -> np.ndarray:
    return cc3d.dust(mask, least_voxels, connectivity=26)
