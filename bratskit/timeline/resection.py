"""What surgery has left, and its RANO resect class (Karschnia et al., 2023)."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np
import SimpleITK as sitk

from bratskit.analysis.corrections import Edit
from bratskit.analysis.lesions import SMALLEST_LESION_ML
from bratskit.analysis.measurements import Survey
from bratskit.analysis.measuring_choices import MeasuringChoices
from bratskit.analysis.same_head import align_exams
from bratskit.base.choices import DISCLAIMER, Basis
from bratskit.base.errors import BratsError
from bratskit.exam.exam import Exam
from bratskit.report.wording import volume_words
from bratskit.segmentation.labels import Region
from bratskit.segmentation.volumes import cavity_ml
from bratskit.spatial.geometry import Grid
from bratskit.study.sequences import Sequence
from bratskit.timeline.cavity import Findings, find_cavity
from bratskit.timeline.places import Coverage, Footprint, cutting_sequences

_MOST_NON_ENHANCING_ML = 5
_NEAR_TOTAL_ML = 1
_SUBTOTAL_ML = 5
# Two outlines of one tumor differ by more than this.
_LEAST_REDUCTION_PERCENT = 5
_EARLY_DAYS = 3
# Later than this, what enhances may as well be scar or regrowth.
_LATEST_DAYS = 14
# A tumor that does not enhance grows slowly, and is often judged at three months, once the swelling has gone.
_LATEST_DAYS_WITHOUT_ENHANCEMENT = 120
# Where the day of surgery is not marked, the exam before it is taken to be this old at most.
_DAYS_BEFORE_SURGERY = 46
# By then blood is no longer bright on a T1.
_LAST_DAY_OF_BLOOD = 90


class ResectClass(StrEnum):
    SUPRAMAXIMAL = "1"
    COMPLETE = "2A"
    NEAR_TOTAL = "2B"
    SUBTOTAL = "3A"
    PARTIAL = "3B"
    BIOPSY = "4"

    @property
    def in_words(self) -> str:
        return f"{self} ({self.name.lower().replace('_', ' ')})"


def resect_class(enhancing_before_ml: float, enhancing_ml: float, non_enhancing_ml: float) -> ResectClass:
    if enhancing_ml < SMALLEST_LESION_ML:
        return ResectClass.SUPRAMAXIMAL if non_enhancing_ml <= _MOST_NON_ENHANCING_ML else ResectClass.COMPLETE
    if _is_unreduced(enhancing_before_ml, enhancing_ml):
        return ResectClass.BIOPSY
    if enhancing_ml <= _NEAR_TOTAL_ML:
        return ResectClass.NEAR_TOTAL
    return ResectClass.SUBTOTAL if enhancing_ml <= _SUBTOTAL_ML else ResectClass.PARTIAL


def _is_unreduced(before_ml: float, after_ml: float) -> bool:
    return after_ml > before_ml * (1 - _LEAST_REDUCTION_PERCENT / 100)


@dataclass(frozen=True)
class Residue:
    """One part of the tumor, before surgery and after it.

    `shows_resection` is false where the difference is not the surgeon's alone: the later exam is late, or one is cut.
    """

    before_ml: float
    left_ml: float
    shows_resection: bool = True

    @property
    def resected_percent(self) -> float | None:
        """Zero where there is more than before, and None where there was none or the exams cannot say."""
        if self.before_ml < SMALLEST_LESION_ML or not self.shows_resection:
            return None
        return round(max(0.0, 100 * (1 - self.left_ml / self.before_ml)), 1)

    def in_words(self, name: str) -> str:
        if not self.shows_resection:
            return f"{name}: {volume_words(self.left_ml)} now, and {volume_words(self.before_ml)} before surgery."
        # Rounding must not make a complete resection of one that has left something.
        percent = min(self.resected_percent or 0, 99 if self.left_ml else 100)
        share = f" ({percent:.0f}% resected)" if percent else ""
        return f"{name}: {volume_words(self.left_ml)} remains of {volume_words(self.before_ml)}{share}."


@dataclass(frozen=True, eq=False)
class ExtentOfResection:
    """A part that either exam's sequences cannot show is None.

    Attributes:
        enhancing: Without `blood_ml`, which is labelled as enhancing but is bright before contrast.
        non_enhancing: All of the tumor that does not enhance, with its edema, and without the proposed cavity.
        cavity_ml: What the mask already labels as cavity.
        proposed_cavity_ml: Further fluid where the tumor was. The mask holds it once it is accepted.
        proposal: The edit that makes that fluid, and the blood, cavity. None where there is neither.
    """

    enhancing: Residue | None
    non_enhancing: Residue | None
    whole: Residue | None
    resect_class: ResectClass | None
    cavity_ml: float
    proposed_cavity_ml: float
    blood_ml: float
    proposal: Edit | None
    notes: tuple[str, ...]

    @property
    def shows_resection(self) -> bool:
        """Whether the exams can say what share was resected."""
        return any(part.shows_resection for part in (self.enhancing, self.non_enhancing, self.whole) if part)

    def accepted(self, after: Exam) -> Exam:
        """The exam after surgery with the proposed cavity in its mask."""
        return replace(after, labels=self.proposal.applied_to(after.labels)) if self.proposal else after

    def findings(self) -> list[str]:
        parts = {"Enhancing tumor": self.enhancing, "Non-enhancing tumor and edema": self.non_enhancing}
        if not any(parts.values()):
            parts = {"Whole tumor": self.whole}
        lines = [part.in_words(name) for name, part in parts.items() if part]
        return [*lines, f"RANO resect class {self.resect_class.in_words}."] if self.resect_class else lines

    def as_json(self) -> dict[str, Any]:
        def record(part: Residue | None) -> dict[str, float | None] | None:
            if not part:
                return None
            return {"before_ml": part.before_ml, "left_ml": part.left_ml, "resected_percent": part.resected_percent}

        return {
            "enhancing": record(self.enhancing),
            "non_enhancing": record(self.non_enhancing),
            "whole": record(self.whole),
            "resect_class": self.resect_class,
            "cavity_ml": self.cavity_ml,
            "proposed_cavity_ml": self.proposed_cavity_ml,
            "blood_ml": self.blood_ml,
            "notes": list(self.notes),
            "notice": DISCLAIMER,
        }


def assess_resection(before: Exam, after: Exam) -> ExtentOfResection:
    """The residual tumor, the share resected, the RANO resect class, and a proposed cavity.

    Args:
        before: The last exam before surgery.
        after: The first one after it. Its aligned images show the cavity and any blood.

    Example:
        >>> bratskit.assess_resection(exam, exam).resect_class.in_words
        '4 (biopsy)'
    """
    if before.date and after.date and before.date > after.date:
        raise BratsError("The exams are in the wrong order: the one before surgery was scanned after the other.")
    return extent_of_resection(before, after, align_exams(after.anatomy, before.anatomy))


def extent_of_resection(before: Exam, after: Exam, to_after: np.ndarray) -> ExtentOfResection:
    """`to_after` takes the earlier exam's points to the later one's."""
    survey = Survey(before.labels, before.context, MeasuringChoices())
    enhances = survey.has_measurable_enhancement
    findings = None
    if after.sequences:
        resected = Region.CORE if enhances else Region.WHOLE
        findings = find_cavity(before.moved(to_after), after, resected, may_hold_blood(before, after))
    left = Survey(_without_blood(after.labels, findings), after.context, MeasuringChoices())
    doubt = _doubt(before, after, survey, to_after)

    def residue(kind: Basis, before_ml: float | None, left_ml: float | None) -> Residue | None:
        if before_ml is None or left_ml is None:
            return None
        return Residue(round(before_ml, 3), round(left_ml, 3), not doubt and not _is_cut(before, after, kind))

    enhancing = residue(Basis.ENHANCING, _enhancing_ml(survey), _enhancing_ml(left))
    if findings and enhances and enhancing and not doubt and _is_unreduced(enhancing.before_ml, enhancing.left_ml):
        # After a biopsy, the fluid within the rim is the necrosis that was there before.
        findings = replace(findings, fluid=np.zeros_like(findings.fluid))
    voxel_ml = Grid.of(after.labels).voxel_ml
    fluid_ml = round(np.count_nonzero(findings.fluid) * voxel_ml, 3) if findings else 0.0
    blood_ml = round(np.count_nonzero(findings.blood) * voxel_ml, 3) if findings else 0.0
    proposal = findings.as_edit(after.labels) if findings and fluid_ml + blood_ml else None
    dry = Survey(proposal.applied_to(after.labels), after.context, MeasuringChoices()) if proposal else left

    found_class = None
    notes = []
    if doubt:
        notes.append(f"No share resected and no RANO resect class is given: {doubt}.")
    elif not enhancing:
        notes.append("No RANO resect class is given: it goes by enhancing tumor, which takes a T1ce in both exams.")
    elif not enhances:
        notes.append("No RANO resect class is given: it is for glioblastoma, and no enhancement was measurable.")
    else:
        # Without a whole FLAIR nothing shows that the resection went further than what enhanced.
        known_ml = None if cutting_sequences(after.run, Basis.FLAIR) else _non_enhancing_ml(dry)
        found_class = resect_class(enhancing.before_ml, enhancing.left_ml, np.inf if known_ml is None else known_ml)
    notes += _cautions(before, after, found_class, fluid_ml, blood_ml)
    return ExtentOfResection(
        enhancing=enhancing,
        non_enhancing=residue(Basis.FLAIR, _non_enhancing_ml(survey), _non_enhancing_ml(dry)),
        whole=residue(Basis.FLAIR, survey.volumes_ml["whole"], dry.volumes_ml["whole"]),
        resect_class=found_class,
        cavity_ml=cavity_ml(sitk.GetArrayViewFromImage(after.labels), Grid.of(after.labels)),
        proposed_cavity_ml=fluid_ml,
        blood_ml=blood_ml,
        proposal=proposal,
        notes=tuple(notes),
    )


def _without_blood(mask: sitk.Image, findings: Findings | None) -> sitk.Image:
    if not findings:
        return mask
    return replace(findings, fluid=np.zeros_like(findings.fluid)).as_edit(mask).applied_to(mask)


def _enhancing_ml(survey: Survey) -> float | None:
    """Specks do not count, or a stray voxel would deny a complete resection."""
    if not survey.shows(Basis.ENHANCING):
        return None
    return sum(lesion.enhancing_ml for lesion in survey.lesions(Basis.ENHANCING))


def _non_enhancing_ml(survey: Survey) -> float | None:
    whole_ml = survey.volumes_ml["whole"]
    enhancing_ml = survey.volumes_ml["enhancing"]
    return None if whole_ml is None or enhancing_ml is None else whole_ml - enhancing_ml


def _days_since_surgery(before: Exam, after: Exam) -> int | None:
    marked = {*before.work.treatment.surgeries, *after.work.treatment.surgeries}
    since = [day for day in marked if not before.date or day >= before.date]
    return min((days for day in since if after.date and (days := (after.date - day).days) >= 0), default=None)


def _least_days_since_surgery(before: Exam, after: Exam) -> int:
    days = _days_since_surgery(before, after)
    if days is None and before.date and after.date:
        return (after.date - before.date).days - _DAYS_BEFORE_SURGERY
    return days or 0


def may_hold_blood(before: Exam, after: Exam) -> bool:
    """Whether the later exam may be soon enough after surgery for blood to be bright on its T1."""
    return _least_days_since_surgery(before, after) <= _LAST_DAY_OF_BLOOD


def _is_cut(before: Exam, after: Exam, basis: Basis) -> bool:
    return any(cutting_sequences(exam.run, basis) for exam in (before, after))


def _doubt(before: Exam, after: Exam, survey: Survey, to_after: np.ndarray) -> str | None:
    """Why the difference between the exams is not the surgeon's work alone, as a clause."""
    coverage = Coverage(after.anatomy, np.eye(4))
    is_covered = all(coverage.holds(Footprint(lesion, to_after)) for lesion in survey.lesions(survey.basis))
    if _is_cut(before, after, survey.basis) or not is_covered:
        return "one of the exams does not cover the whole tumor, so its volumes are lower bounds"
    latest = _LATEST_DAYS if survey.has_measurable_enhancement else _LATEST_DAYS_WITHOUT_ENHANCEMENT
    if _least_days_since_surgery(before, after) <= latest:
        return None
    if days := _days_since_surgery(before, after):
        return f"{days} days after surgery, what remained cannot be told from what has grown since"
    return "the exams are months apart, and the day of surgery is not marked"


def _cautions(before: Exam, after: Exam, found: ResectClass | None, fluid_ml: float, blood_ml: float) -> list[str]:
    days = _days_since_surgery(before, after)
    cautions = {
        "The class holds for a scan within 72 hours of surgery.": found and (days is None or days > _EARLY_DAYS),
        "The class is 1 if all but 5 mL of the non-enhancing part is edema, which the mask cannot tell from tumor.": (
            found is ResectClass.COMPLETE
        ),
        f"{volume_words(blood_ml)} is bright before contrast, and counts as blood, not as enhancement.": blood_ml,
        f"{volume_words(fluid_ml)} of fluid lies where the tumor was, and is proposed as cavity. These figures "
        "leave it out; the mask and its other numbers change once the proposal is accepted.": fluid_ml,
        "The later result was saved without its images, so no cavity or blood was looked for.": not after.sequences,
        "Without a plain T1, blood cannot be told from enhancement.": (
            after.sequences and Sequence.T1 not in after.sequences
        ),
        "The mask after surgery is not marked as reviewed, and the networks know only scans before surgery.": (
            not after.reviewed
        ),
    }
    return [caution for caution, applies in cautions.items() if applies]
