"""Quick corrections of a mask. Each gives new labels for a box, so labels can never overlap."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from bratskit.analysis.lesions import TOUCHING, number_lesions
from bratskit.base.choices import Basis
from bratskit.base.errors import BratsError
from bratskit.segmentation.labels import TUMOR_PARTS, Label, Region, likeliest_labels
from bratskit.segmentation.probabilities import probabilities_on
from bratskit.spatial import boxes
from bratskit.spatial.boxes import Box
from bratskit.spatial.geometry import Grid, labels_on

_SUREST_LOG_ODDS = 5.0
# What a voxel that leaves a region becomes.
_JUST_OUTSIDE = {Region.WHOLE: 0, Region.CORE: Label.EDEMA.value, Region.ENHANCING: Label.NECROSIS.value}


@dataclass(frozen=True)
class Edit:
    box: Box
    labels: np.ndarray

    def applied_to(self, mask: sitk.Image) -> sitk.Image:
        voxels = sitk.GetArrayFromImage(mask)
        voxels[self.box] = self.labels
        return Grid.of(mask).image(voxels)


def carried_over(before: sitk.Image, after: sitk.Image, mask: sitk.Image) -> Edit:
    """A change that was worked out earlier, on a part of any grid, in the voxels that the mask has kept since."""
    box = Grid.of(mask).box_around(Grid.of(after).corners())
    grid = Grid.of(mask).cropped(box)
    old = sitk.GetArrayFromImage(labels_on(before, grid))
    new = sitk.GetArrayFromImage(labels_on(after, grid))
    part = sitk.GetArrayViewFromImage(mask)[box]
    return Edit(box, np.where((old != new) & (part == old), new, part))


def _index_in(grid: Grid, point: np.ndarray) -> tuple[int, ...]:
    if not grid.covers(point):
        raise BratsError("That point lies outside the image.")
    return tuple(np.rint(grid.indices(point)).astype(int).tolist()[::-1])


def _joined_to(candidates: np.ndarray, seeds: np.ndarray | tuple[int, ...]) -> np.ndarray:
    components, _ = ndimage.label(candidates, TOUCHING)
    return np.isin(components, components[seeds]) & candidates


def _clicked_part(mask: sitk.Image, point: np.ndarray) -> tuple[Box, np.ndarray, tuple[int, ...]]:
    """The box around the mask's segments, its voxels, and the index among them of the point."""
    voxels = sitk.GetArrayViewFromImage(mask)
    grid = Grid.of(mask)
    box = boxes.bounding_box(voxels)
    if not voxels[_index_in(grid, point)] or not box:
        raise BratsError("There is no segment at that point.")
    return box, voxels[box], _index_in(grid.cropped(box), point)


def relabel_at(mask: sitk.Image, point: np.ndarray, label: Label | None) -> Edit:
    """Give the connected piece of one segment under the point a new label. None is no tumor."""
    box, part, seed = _clicked_part(mask, point)
    piece = _joined_to(part == part[seed], seed)
    return Edit(box, np.where(piece, np.uint8(label or 0), part))


def delete_lesion_at(mask: sitk.Image, point: np.ndarray, basis: Basis) -> Edit:
    """Delete the lesion under the point, just as the measurements list it. Edema and other lesions stay.

    A cavity, or a spot that holds no lesion, goes as a whole.
    """
    box, part, seed = _clicked_part(mask, point)
    lesions = number_lesions(part, basis)
    if lesions[seed]:
        doomed = lesions == lesions[seed]
    elif part[seed] == Label.CAVITY:
        doomed = _joined_to(part == Label.CAVITY.value, seed)
    else:
        doomed = _joined_to(Region.WHOLE.mask(part), seed)
        if lesions[doomed].any():
            raise BratsError("That point lies beside an enhancing lesion, not in one. Click inside the lesion.")
    return Edit(box, np.where(doomed, np.uint8(0), part))


def resize_region(mask: sitk.Image, probabilities: sitk.Image, region: Region, amount: float) -> Edit:
    """Grow (up to 1) or shrink (down to -1) a region along the model's probability.

    Only voxels on which the mask still agrees with the model can change, so that strokes by hand stay.
    """
    voxels, grid = sitk.GetArrayViewFromImage(mask), Grid.of(mask)
    box = grid.box_around(Grid.of(probabilities).corners())
    part, chances = voxels[box], probabilities_on(probabilities, grid.cropped(box))
    members = [index for index, label in enumerate(TUMOR_PARTS) if label in region.value]
    chance, threshold = chances[members].sum(0), 1 / (1 + np.exp(amount * _SUREST_LOG_ODDS))
    inside, is_unspecified = region.mask(part), Label.UNSPECIFIED.value in part
    model = likeliest_labels(chances)
    untouched = (inside == region.mask(model)) & (part != Label.CAVITY) if is_unspecified else part == model
    if amount < 0:
        return Edit(box, np.where(inside & untouched & (chance < threshold), np.uint8(_JUST_OUTSIDE[region]), part))
    added = _joined_to(inside | (untouched & (chance > threshold)), inside) & ~inside & (amount > 0)
    result = part.copy()
    result[added] = (
        Label.UNSPECIFIED if is_unspecified else np.array(TUMOR_PARTS)[members][chances[members][:, added].argmax(0)]
    )
    return Edit(box, result)
