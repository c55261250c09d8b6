"""Noticing a resection that nobody has marked, since it would pass for a response.

The signs rest on the masks and on the 2 mm brain that every result keeps, so each interface sees the same.
"""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from bratskit.analysis.same_head import detail_correlation
from bratskit.base.choices import Basis
from bratskit.segmentation.labels import Label, Region
from bratskit.spatial.geometry import Grid, labels_on, moved_image, resample
from bratskit.timeline.sighting import Sighting

_SITE_MM = 10
_LEAST_CAVITY_ML = 0.5
# A growing tumor darkens too, as its rim turns to necrosis. So at most this share of it may be left at the site.
_MOST_LEFT = 0.75
# As shares of the brain's median. In BraTSReg_002, 262 days after surgery, a fifth of the former rim is this dark.
_FLUID = 0.5
_DARKENING = 0.2
_LEAST_FLUID_SHARE = 0.1
# A cavity that has collapsed holds no fluid, but has drawn in the brain around it. In that patient the detail within
# 16 mm of the site correlates by a quarter as much as that further off.
_LEAST_NECROSIS_ML = 2
_MOST_NECROSIS_LEFT = 0.05
_SURROUNDINGS_MM = 16
_SHIFTED = 0.5


def sign_of_surgery(earlier: Sighting, later: Sighting, kind: Basis) -> str | None:
    """What suggests a resection between two exams that both show the disease, as a clause."""
    grid = Grid.of(earlier.exam.anatomy)
    matrix = later.matrix_to(earlier)
    labels_before = sitk.GetArrayFromImage(labels_on(earlier.survey.grid.image(earlier.survey.labels), grid))
    labels_after = sitk.GetArrayFromImage(labels_on(later.survey.grid.moved(matrix).image(later.survey.labels), grid))
    region = Region.ENHANCING if kind is Basis.ENHANCING else Region.WHOLE
    tumor = region.mask(labels_before)

    def ml(voxels: np.ndarray) -> float:
        return np.count_nonzero(voxels) * grid.voxel_ml

    if ml(Region.WHOLE.mask(labels_before) & (labels_after == Label.CAVITY)) >= max(_LEAST_CAVITY_ML, ml(tumor) / 20):
        return "the mask has a cavity where there was tumor"
    site = ndimage.maximum_filter(tumor, 1 + 2 * round(_SITE_MM / grid.spacing.max()))
    if ml(region.mask(labels_after) & site) >= _MOST_LEFT * ml(tumor):
        return None

    before = _relative(earlier.exam.anatomy)
    after = _relative(resample(moved_image(later.exam.anatomy, matrix), grid, pixel_type=sitk.sitkFloat32))
    fluid = tumor & (after < _FLUID) & (before - after > _DARKENING)
    if ml(fluid) >= max(_LEAST_CAVITY_ML, _LEAST_FLUID_SHARE * ml(tumor)):
        return "fluid lies where there was tumor"

    necrosis_ml = ml(labels_before == Label.NECROSIS)
    left_ml = ml((labels_after == Label.NECROSIS) & site)
    if necrosis_ml < _LEAST_NECROSIS_ML or left_ml > _MOST_NECROSIS_LEFT * necrosis_ml:
        return None
    distances = ndimage.distance_transform_edt(~Region.CORE.mask(labels_before), grid.spacing[::-1])
    near = detail_correlation(before, after, (distances > 0) & (distances <= _SURROUNDINGS_MM))
    far = detail_correlation(before, after, distances > _SURROUNDINGS_MM)
    return "the tumor's centre is gone, and the brain has closed over its place" if near < _SHIFTED * far else None


def _relative(anatomy: sitk.Image) -> np.ndarray:
    voxels = sitk.GetArrayFromImage(anatomy).astype(np.float32)
    return voxels / np.median(voxels[voxels > 0])
