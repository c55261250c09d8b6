"""Reading a mask from a file, in any of the conventions that it may follow."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from bratskit.base.conventions import LabelConvention
from bratskit.base.errors import BratsError, Choice, Option
from bratskit.formats.mask_shape import convention_by_shape
from bratskit.formats.seg_nrrd import is_seg_nrrd, labels_from_segments
from bratskit.segmentation.labels import Label
from bratskit.spatial.geometry import Grid
from bratskit.study.image_files import read_image, split_channels

# Our own NIfTI files add these to either of the first two conventions.
_OWN_VALUES = {label.value: label for label in (Label.UNSPECIFIED, Label.CAVITY)}
_MEANINGS = {
    LabelConvention.BRATS_2018: {1: Label.NECROSIS, 2: Label.EDEMA, 4: Label.ENHANCING} | _OWN_VALUES,
    LabelConvention.BRATS_2023: {1: Label.NECROSIS, 2: Label.EDEMA, 3: Label.ENHANCING} | _OWN_VALUES,
    LabelConvention.BRATS_2024: {1: Label.NECROSIS, 2: Label.EDEMA, 3: Label.ENHANCING, 4: Label.CAVITY},
    LabelConvention.DECATHLON: {1: Label.EDEMA, 2: Label.NECROSIS, 3: Label.ENHANCING},
}
# Tools that store labels as scaled integers give back values a little off. A 1 stored as 1/255 is not a 0.
_RELATIVE_TOLERANCE = 0.01
_ZERO_TOLERANCE = 1e-4


@dataclass(frozen=True)
class _Values:
    """A file's whole numbers, before they have a meaning. `found` leaves out 0."""

    path: Path
    grid: Grid
    voxels: np.ndarray
    found: frozenset[int]

    def labelled(self, meanings: Mapping[int, Label]) -> sitk.Image:
        table = np.zeros(max(Label) + 1, np.uint8)
        table[list(meanings)] = list(meanings.values())
        return self.grid.image(table[self.voxels])

    def fits(self, convention: LabelConvention) -> bool:
        return self.found <= _MEANINGS[convention].keys()

    def refusal(self, cause: str) -> BratsError:
        """An error that offers the conventions which have all of these values."""
        options = tuple(Option(each.value, each.description) for each in LabelConvention if self.fits(each))
        choices = [Choice("labels", "say what its values mean", options)] if options else []
        return BratsError(f"{self.path} {cause}", *choices)


def read_mask_file(path: Path, convention: LabelConvention | None = None) -> sitk.Image:
    """A uint8 image of `Label` values.

    Args:
        path: Any image file of labels. The segments of a .seg.nrrd have names, so no convention applies to it.
        convention: What the values mean. Without it they must settle that themselves, by which of them occur and
            how they lie; a mask of 0 and 1 alone is a tumor whose parts are unspecified.

    Raises:
        BratsError: With the choice `labels`, where more than one reading is possible.
    """
    image = read_image(path)
    if is_seg_nrrd(image):
        return labels_from_segments(image, path)
    values = _values_of(image, path)
    if not convention and values.found == {1}:
        return values.labelled({1: Label.UNSPECIFIED})
    return _in_convention(values, LabelConvention(convention or _evident_convention(values)))


def read_brats_mask(path: Path) -> sitk.Image:
    """As `read_mask_file`, for a mask that is known to follow BraTS 2018 or 2023. It asks nothing about its shape."""
    image = read_image(path)
    if is_seg_nrrd(image):
        return labels_from_segments(image, path)
    values = _values_of(image, path)
    return _in_convention(values, _brats_convention(values))


def _values_of(image: sitk.Image, path: Path) -> _Values:
    volume, *more = split_channels(image)
    if more or volume.GetDimension() != 3:
        raise BratsError(f"{path} is not one volume of labels.")
    stored = sitk.GetArrayViewFromImage(volume)
    inside = stored != 0
    numbers = stored[inside]
    whole = np.rint(numbers.astype(np.float32))
    is_whole = np.allclose(numbers, whole, rtol=_RELATIVE_TOLERANCE, atol=_ZERO_TOLERANCE)
    if not is_whole or np.any((whole < 0) | (whole > max(Label))):
        raise BratsError(
            f"{path} is not a BraTS mask: its values run from {stored.min():.3g} to {stored.max():.3g}, "
            "and are not labels such as 1 (necrosis), 2 (edema) and 3 or 4 (enhancing)."
        )
    voxels = np.zeros(stored.shape, np.uint8)
    voxels[inside] = whole
    found = frozenset(np.unique(voxels[inside]).tolist()) - {0}
    return _Values(path, Grid.of(volume), voxels, found)


def _in_convention(values: _Values, convention: LabelConvention) -> sitk.Image:
    if strangers := values.found - _MEANINGS[convention].keys():
        raise values.refusal(f"holds the value {min(strangers)}, but {convention} has {convention.description}.")
    return values.labelled(_MEANINGS[convention])


def _brats_convention(values: _Values) -> LabelConvention:
    if {3, 4} <= values.found:
        # So do the masks of BraTS 2013 to 2016 and of its pediatric task, with other meanings.
        raise values.refusal("holds both 3 and 4. In BraTS 2024, 3 is enhancing tumor and 4 the resection cavity.")
    return LabelConvention.BRATS_2023 if 3 in values.found else LabelConvention.BRATS_2018


def _evident_convention(values: _Values) -> LabelConvention:
    if not values.fits(LabelConvention.DECATHLON):
        return _brats_convention(values)
    if convention := convention_by_shape(values.voxels, values.grid.spacing):
        return convention
    raise values.refusal(
        "may follow BraTS (1 necrosis, 2 edema) or the Decathlon (1 edema, 2 necrosis), "
        "and its shape does not show which."
    )
