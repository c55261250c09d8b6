"""Where the brain is, whether or not the skull has already been removed."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

import numpy as np
import SimpleITK as sitk

from bratskit.base.errors import BratsError
from bratskit.preprocessing.scan import WORKING_MM, Scan
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, resample

_SMALLEST_BRAIN_ML = 150
_ALREADY_STRIPPED = 0.85


@dataclass(frozen=True)
class Brain:
    """A mask on a 1 mm grid that has the reference's axes and is cropped to it."""

    grid: Grid
    mask: np.ndarray
    skull_removed: bool


def locate_brain(reference: Scan, others: Iterable[Scan]) -> Brain:
    is_1mm = np.allclose(reference.grid.spacing, WORKING_MM, atol=1e-4)
    grid = reference.grid if is_1mm else reference.grid.with_spacing(WORKING_MM)
    # One sequence's field of view may cut the brain, so masks that were made together are joined.
    mask = reduce(
        np.logical_or, [scan.foreground for scan in others if scan.shares_outline(reference)], reference.foreground
    )
    if not is_1mm:
        mask = sitk.GetArrayFromImage(resample(reference.grid.image(mask.view(np.uint8) * 255), grid)) > 127
    skull_removed = False
    if not reference.is_plainly_brain:
        from bratskit.preprocessing.skull_stripping import find_brain

        found = find_brain(reference.image, grid)
        if skull_removed := bool(np.count_nonzero(found) < _ALREADY_STRIPPED * np.count_nonzero(mask)):
            mask = found
    box = boxes.bounding_box(mask)
    volume_ml = np.count_nonzero(mask) / 1000
    if not box or volume_ml < _SMALLEST_BRAIN_ML:
        raise BratsError(f"Only {volume_ml:.0f} mL of brain was found. Check that the images show a head, in mm.")
    return Brain(grid.cropped(box), np.ascontiguousarray(mask[box]), skull_removed)
