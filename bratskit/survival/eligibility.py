"""Who gets no estimate, because no model has seen anyone like them."""

import numpy as np
import SimpleITK as sitk

from bratskit.analysis.lesions import find_lesions
from bratskit.base.choices import Basis, Plane
from bratskit.base.errors import BratsError, Choice
from bratskit.segmentation.labels import Label, require_parts
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid
from bratskit.survival.model import SurvivalModel
from bratskit.survival.patient import Patient

_YOUNGEST_YEARS = 18
_OLDEST_YEARS = 100
# An input is far out where it lies beyond the cohort's range by this share of that range.
_FAR_OUT = 0.2
_TOLERATED_SHARE_FAR_OUT = 0.1
_INPUTS_NAMED = 3


def check_age(age: float | None) -> None:
    """Refuse an age that is unknown, or not an adult's."""
    if age is None:
        raise BratsError("No survival estimate: the patient's age is not known.", Choice("age", "give the age"))
    if not _YOUNGEST_YEARS <= age <= _OLDEST_YEARS:
        raise BratsError(
            f"No survival estimate: the models know adults of {_YOUNGEST_YEARS} to {_OLDEST_YEARS} years, "
            f"and the age is {age:g}."
        )


def check_findings(model: SurvivalModel, patient: Patient) -> None:
    """Refuse a finding of a kind that the model weighs, where none of its patients had this one."""
    for name, finding in patient.known_findings.items():
        levels = [level for level in model.scorer.inputs if level.startswith(f"{name}=")]
        if levels and f"{name}={finding}" not in levels:
            raise BratsError(f"No survival estimate: the model's cohort has no patient whose {name} was {finding}.")


def check_tumor(model: SurvivalModel, mask: sitk.Image) -> None:
    """Refuse a mask that is not of a whole tumor before surgery, of the kind that the model knows."""
    voxels = sitk.GetArrayViewFromImage(mask)
    box = boxes.bounding_box(voxels > 0)
    if not box:
        raise BratsError("No survival estimate: the mask has no tumor.")
    labels = voxels[box]
    require_parts(labels, "A survival estimate")
    if Label.CAVITY.value in labels:
        raise BratsError("No survival estimate: the mask has a cavity, and the models know only scans before surgery.")
    if not model.needs_enhancement:
        return
    if not _has_measurable_enhancement(labels, Grid.of(mask).cropped(box)):
        raise BratsError(
            "No survival estimate: the mask has no enhancing tumor of measurable size (at least 10 by 10 mm), "
            "and the model knows only glioblastomas that enhance."
        )
    # All 604 of UPENN-GBM's enhancing tumors have some.
    if Label.EDEMA.value not in labels:
        raise BratsError("No survival estimate: the mask has no edema, which takes a FLAIR or a T2 to outline.")


def check_range(model: SurvivalModel, row: np.ndarray) -> None:
    """Refuse inputs that lie far outside those of the model's cohort."""
    scaling = model.scorer.scaling
    margin = _FAR_OUT * (scaling.high - scaling.low)
    is_far = (row < scaling.low - margin) | (row > scaling.high + margin)
    if is_far.mean() > _TOLERATED_SHARE_FAR_OUT:
        names = [name for name, far in zip(model.scorer.inputs, is_far, strict=True) if far]
        raise BratsError(
            f"No survival estimate: {len(names)} of the model's {len(row)} inputs lie far outside the range of "
            f"its cohort, such as {', '.join(names[:_INPUTS_NAMED])}."
        )


def _has_measurable_enhancement(labels: np.ndarray, grid: Grid) -> bool:
    lesions = find_lesions(labels, grid, Basis.ENHANCING, Plane.AXIAL, float(grid.spacing.max()))
    return any(lesion.is_measurable for lesion in lesions)
