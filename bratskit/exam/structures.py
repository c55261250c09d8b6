"""The structures that an exam can export: the tumor's parts and regions, and the reader's own work."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

import numpy as np
import SimpleITK as sitk

from bratskit.analysis.plan import Margin, Plan
from bratskit.base.choices import ExportFormat
from bratskit.base.errors import BratsError, Choice, Option
from bratskit.exam.exam import Exam
from bratskit.formats.structures import Authorship, ExportStructure, RoiType
from bratskit.segmentation.labels import BRAIN, CATEGORY, Code, Label, Region, labels_in, mask_of
from bratskit.segmentation.naming import REGION_NAMES, namings
from bratskit.segmentation.segments import ExtraSegment
from bratskit.spatial.geometry import Grid
from bratskit.spatial.rod import rod_mask

ALL = "all"
TRAJECTORY_COLOUR = (0, 220, 255)
_REGION_KEYS = (Region.CORE.key, Region.WHOLE.key)
_LABEL_KEYS = tuple(label.key for label in Label)
_KEY = re.compile("|".join([*_LABEL_KEYS, *_REGION_KEYS, "brain", "margin", "trajectory", r"segment-[a-z0-9-]+"]))

_SPATIAL = Code("SCT", "309825002", "Spatial and Relational Concept")
_ANATOMICAL = Code("SCT", "91723000", "Anatomical Structure")
_TISSUE = Code("SCT", "85756007", "Tissue")
_TARGET_VOLUME = Code("SCT", "228792002", "Clinical target volume")
_PATH = Code("DCM", "121055", "Path")
_REGION_CODES = {
    Region.CORE: Code("SCT", "372087000", "Neoplasm, Primary"),
    Region.WHOLE: Code("SCT", "52988006", "Lesion"),
}
_REGION_COLOURS = {Region.CORE: (255, 140, 0), Region.WHOLE: (0, 170, 170)}
_MARGIN_COLOUR = (255, 105, 180)
_BRAIN_COLOUR = (220, 200, 190)
# Every other label is tumor that the image shows. Edema may hold tumor that it does not.
_ROI_TYPES = {Label.EDEMA: RoiType.CLINICAL_TARGET, Label.CAVITY: RoiType.CAVITY}
_THINNEST_TRAJECTORY_RADIUS_MM = 0.5


@dataclass(frozen=True)
class _Offer:
    """A structure whose mask is worked out only if it is chosen."""

    key: str
    name: str
    make: Callable[[str, str], ExportStructure]


def available_structures(exam: Exam, form: ExportFormat) -> dict[str, str]:
    """The name of each structure that this format can carry, by its key."""
    return {offer.key: offer.name for offer in _offers(exam, form)}


def usual_structures(exam: Exam, form: ExportFormat) -> list[str]:
    """The keys that are exported unless the user chooses. The reader's own work is always among them."""
    left_out = {
        ExportFormat.DICOM_SEG: _REGION_KEYS,
        ExportFormat.RTSTRUCT: _REGION_KEYS,
        # The parts' outlines would lie on those of the regions, and hide most of a small tumor.
        ExportFormat.BURNT_IN: tuple(label.key for label in Region.WHOLE.value),
    }
    return [key for key in available_structures(exam, form) if key not in left_out.get(form, ())]


def chosen_structures(exam: Exam, form: ExportFormat, keys: Collection[str] | None) -> list[ExportStructure]:
    """Those with these keys, all of them for the key `all`, or else the usual ones."""
    offers = _offers(exam, form)
    if not offers:
        raise BratsError("The mask is empty, so there is nothing to export.")
    available = [offer.key for offer in offers]
    if keys is None:
        keys = usual_structures(exam, form)
    unknown = [key for key in keys if key not in (*available, ALL)]
    if unknown or not keys:
        cause = f"This exam has no structure '{unknown[0]}' to export." if unknown else "No structure is chosen."
        options = (*(Option(offer.key, offer.name) for offer in offers), Option(ALL))
        raise BratsError(cause, Choice("structures", "choose among those that it has", options))
    return [offer.make(offer.key, offer.name) for offer in offers if offer.key in keys or ALL in keys]


def is_structure_key(text: str) -> bool:
    """Whether some exam could have a structure with this key."""
    return bool(_KEY.fullmatch(text))


def _offers(exam: Exam, form: ExportFormat) -> list[_Offer]:
    present = labels_in(sitk.GetArrayViewFromImage(exam.labels))
    named = namings(exam.labels)
    offers = [_Offer(label.key, named[label].name, partial(_part, exam, label, named[label].code)) for label in present]
    # The larger region comes first, so that the core's outline is drawn over it.
    for region in (Region.WHOLE, Region.CORE):
        if set(region.value) & set(present):
            offers.append(_Offer(region.key, REGION_NAMES[region], partial(_region, exam, region)))
    if margin := exam.work.margin:
        offers.append(_Offer("margin", _margin_name(margin), partial(_margin, exam)))
    for segment in exam.work.extra_segments:
        if segment.volume_ml:
            key = _segment_key(segment.header.name, [offer.key for offer in offers])
            offers.append(_Offer(key, segment.header.name, partial(_own_segment, exam, segment)))
    if exam.work.plan:
        offers.append(_Offer("trajectory", "Trajectory", partial(_trajectory, exam.work.plan)))
    if offers and form is ExportFormat.STL:
        offers.append(_Offer("brain", "Brain", partial(_brain, exam)))
    return offers


def _margin_name(margin: Margin) -> str:
    return f"{REGION_NAMES[margin.region]} + {margin.width_mm:g} mm"


def _segment_key(name: str, taken: Collection[str]) -> str:
    words = re.findall(r"[a-z0-9]+", name.lower()[:60]) or ["unnamed"]
    stem = "-".join(["segment", *words])
    key = stem
    number = 1
    while key in taken:
        number += 1
        key = f"{stem}-{number}"
    return key


def _authorship(exam: Exam) -> Authorship:
    """How someone else's mask was made is not known, so it claims neither extreme."""
    return Authorship.MODEL if exam.run.model and not exam.changed_ml else Authorship.MODEL_AND_READER


def _mask(exam: Exam, labels: Collection[Label]) -> sitk.Image:
    return Grid.of(exam.labels).image(mask_of(sitk.GetArrayViewFromImage(exam.labels), labels))


def _part(exam: Exam, label: Label, code: Code, key: str, name: str) -> ExportStructure:
    roi_type = _ROI_TYPES.get(label, RoiType.GROSS_TUMOR)
    return ExportStructure(key, name, label.colour, CATEGORY, code, roi_type, _authorship(exam), _mask(exam, [label]))


def _region(exam: Exam, region: Region, key: str, name: str) -> ExportStructure:
    colour = _REGION_COLOURS[region]
    mask = _mask(exam, region.value)
    return ExportStructure(
        key, name, colour, CATEGORY, _REGION_CODES[region], RoiType.GROSS_TUMOR, _authorship(exam), mask
    )


def _margin(exam: Exam, key: str, name: str) -> ExportStructure:
    roi_type = RoiType.CLINICAL_TARGET
    mask = exam.margin_mask()
    return ExportStructure(
        key, name, _MARGIN_COLOUR, _SPATIAL, _TARGET_VOLUME, roi_type, Authorship.MODEL_AND_READER, mask, is_dashed=True
    )


def _own_segment(exam: Exam, segment: ExtraSegment, key: str, name: str) -> ExportStructure:
    is_avoided = exam.work.plan and segment.header.id in exam.work.plan.avoided_segments
    roi_type = RoiType.AVOIDANCE if is_avoided else RoiType.ORGAN
    red, green, blue = (round(255 * part) for part in segment.colour)
    return ExportStructure(key, name, (red, green, blue), _TISSUE, _TISSUE, roi_type, Authorship.READER, segment.mask)


def _trajectory(plan: Plan, key: str, name: str) -> ExportStructure:
    radius_mm = max(plan.radius_mm, _THINNEST_TRAJECTORY_RADIUS_MM)
    axis = np.array([plan.entry, plan.target])
    mask = rod_mask(axis[0], axis[1], radius_mm)
    return ExportStructure(key, name, TRAJECTORY_COLOUR, _SPATIAL, _PATH, RoiType.MARKER, Authorship.READER, mask, axis)


def _brain(exam: Exam, key: str, name: str) -> ExportStructure:
    mask = exam.anatomy > 0
    return ExportStructure(key, name, _BRAIN_COLOUR, _ANATOMICAL, BRAIN, RoiType.ORGAN, Authorship.MODEL, mask)
