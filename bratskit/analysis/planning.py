"""Geometry for planning: margins and the scalp."""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from bratskit.base.errors import BratsError
from bratskit.segmentation.labels import Region, require_parts
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, labels_on, resample

MAX_MARGIN_MM = 50
_SCALP_MM = 2.0
_COARSEST_MARGIN_VOXEL_MM = 1.05
# In voxels. With this much, 5 mm around balls of 8 and 15 mm radius has the true volume to 1% on 1 mm voxels.
_SURFACE_BEYOND_CENTRES = 0.2


def margin_around(mask: sitk.Image, region: Region, margin_mm: float, brain: sitk.Image) -> sitk.Image:
    """The region and all brain within a distance of its surface.

    The result lies on a part of the mask's grid, with thick slices divided into layers of about 1 mm or less, so
    that the margin is as wide above and below as it is within a slice.
    """
    if not 0 <= margin_mm <= MAX_MARGIN_MM:
        raise BratsError(f"A margin is 0 to {MAX_MARGIN_MM} mm wide.")
    voxels = sitk.GetArrayViewFromImage(mask)
    if region is not Region.WHOLE:
        require_parts(voxels, f"A margin around the {region.key} region")
    in_region = region.mask(voxels)
    tight = boxes.bounding_box(in_region)
    if not tight:
        raise BratsError(f"The mask has no {region.key} region to put a margin around.")

    whole_grid = Grid.of(mask)
    box = whole_grid.box_around(whole_grid.cropped(tight).with_margin(margin_mm + 1).corners())
    part = whole_grid.cropped(box)
    grid = _subdivided(part)
    inside = labels_on(part.image(in_region[box]), grid)

    to_centres = sitk.SignedMaurerDistanceMap(inside, squaredDistance=False, useImageSpacing=True)
    reach_mm = margin_mm + _SURFACE_BEYOND_CENTRES * grid.spacing.min()
    is_near = sitk.GetArrayViewFromImage(to_centres) <= reach_mm
    in_brain = sitk.GetArrayFromImage(resample(sitk.Cast(brain > 0, sitk.sitkFloat32), grid)) >= 0.5
    return grid.image((is_near & in_brain) | (sitk.GetArrayViewFromImage(inside) > 0))


def _subdivided(grid: Grid) -> Grid:
    """Each coarse voxel is cut into an odd number of layers, so that the middle one keeps its centre."""
    layers = np.ceil(grid.spacing / _COARSEST_MARGIN_VOXEL_MM).astype(int)
    layers[layers % 2 == 0] += 1
    return grid.with_spacing(grid.spacing / layers)


def scalp_of(head: sitk.Image) -> sitk.Image:
    """Everything inside the skin of an image with a skull, at 2 mm."""
    grid = Grid.of(head).with_spacing(_SCALP_MM)
    voxels = sitk.GetArrayFromImage(resample(head, grid, pixel_type=sitk.sitkFloat32))
    air, bright = np.quantile(voxels, [0.05, 0.95])
    tissue = ndimage.binary_opening(voxels > air + 0.15 * (bright - air))
    components, _ = ndimage.label(tissue)
    largest = components == np.bincount(components[tissue]).argmax()
    # Bone and sinuses are as dark as air; wherever a slice encloses them, they are head.
    for axis in range(3):
        largest = np.stack([ndimage.binary_fill_holes(plane) for plane in np.moveaxis(largest, axis, 0)], axis)
    return grid.image(largest)
