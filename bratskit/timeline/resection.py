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
from bratskit.segmentation.labels import Region
from bratskit.spatial.geometry import Grid
from bratskit.study.sequences import Sequence
from bratskit.timeline.cavity import Findings, find_cavity
from bratskit.timeline.places import Coverage, Footprint

_MOST_NON_ENHANCING_ML = 5
_NEAR_TOTAL_ML = 1
_SUBTOTAL_ML = 5
# Two outlines of one tumor differ by more than this.
_LEAST_REDUCTION_PERCENT = 5
_EARLY_DAYS = 3
# Later than this, what enhances may as well be scar or regrowth.
_LATEST_DAYS = 14
_LATEST_DAYS_BETWEEN_EXAMS = 60


class ResectClass(StrEnum):
    SUPRAMAXIMAL = "1"
    COMPLETE = "2A"
    NEAR_TOTAL = "2B"
    SUBTOTAL = "3A"
    PARTIAL = "3B"
    BIOPSY = "4"

    @property
    def title(self) -> str:
        return f"{self} ({self.name.lower().replace('_', ' ')})"


def resect_class(enhancing_before_ml: float, enhancing_ml: float, non_enhancing_ml: float) -> ResectClass:
    if enhancing_ml < SMALLEST_LESION_ML:
        return ResectClass.SUPRAMAXIMAL if non_enhancing_ml <= _MOST_NON_ENHANCING_ML else ResectClass.COMPLETE
    if enhancing_ml > enhancing_before_ml * (1 - _LEAST_REDUCTION_PERCENT / 100):
        return ResectClass.BIOPSY
    if enhancing_ml <= _NEAR_TOTAL_ML:
        return ResectClass.NEAR_TOTAL
    return ResectClass.SUBTOTAL if enhancing_ml <= _SUBTOTAL_ML else ResectClass.PARTIAL


@dataclass(frozen=True)
class Residue:
    """One part of the tumor, before surgery and after it."""

    before_ml: float
    left_ml: float

    @property
    def resected_percent(self) -> float | None:
        """Zero where there is more than before, and None where there was none."""
        if self.before_ml < SMALLEST_LESION_ML:
            return None
        return round(max(0.0, 100 * (1 - self.left_ml / self.before_ml)), 1)

    def in_words(self, name: str) -> str:
        share = f" ({self.resected_percent:.0f}% resected)" if self.resected_percent else ""
        return f"{name}: {self.left_ml:.1f} mL left, from {self.before_ml:.1f} mL{share}."


@dataclass(frozen=True, eq=False)
class ExtentOfResection:
    """A part that either exam's sequences cannot show is None.

    Attributes:
        enhancing: Without `blood_ml`, which is labelled as enhancing but is bright before contrast.
        non_enhancing: All of the tumor that does not enhance, with its edema.
        cavity_ml: What the mask already labels as cavity.
        proposed_cavity_ml: Further fluid where the tumor was. It counts as its label says until it is accepted.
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

    def accepted(self, after: Exam) -> Exam:
        """The exam after surgery with the proposed cavity in its mask."""
        return replace(after, labels=self.proposal.applied_to(after.labels)) if self.proposal else after

    def findings(self) -> list[str]:
        parts = {"Enhancing tumor": self.enhancing, "Non-enhancing tumor and edema": self.non_enhancing}
        if not any(parts.values()):
            parts = {"Whole tumor": self.whole}
        lines = [part.in_words(name) for name, part in parts.items() if part]
        return [*lines, f"RANO resect class {self.resect_class.title}."] if self.resect_class else lines

    def as_json(self) -> dict[str, Any]:
        def record(part: Residue | None) -> dict[str, float | None] | None:
            return vars(part) | {"resected_percent": part.resected_percent} if part else None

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
        >>> bratskit.assess_resection(exam, exam).resect_class.title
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
        findings = find_cavity(before.moved(to_after), after, Region.CORE if enhances else Region.WHOLE)
    voxel_ml = Grid.of(after.labels).voxel_ml
    fluid_ml = round(np.count_nonzero(findings.fluid) * voxel_ml, 3) if findings else 0.0
    blood_ml = round(np.count_nonzero(findings.blood) * voxel_ml, 3) if findings else 0.0
    left = Survey(_without_blood(after.labels, findings), after.context, MeasuringChoices())

    enhancing = _residue(_enhancing_ml(survey), _enhancing_ml(left))
    non_enhancing = _residue(_non_enhancing_ml(survey), _non_enhancing_ml(left))
    obstacle = _obstacle(before, after, survey, to_after)
    found_class = None
    if enhancing and not obstacle:
        # Without a FLAIR nothing shows that the resection went further than what enhanced.
        found_class = resect_class(enhancing.before_ml, enhancing.left_ml, _non_enhancing_or_more(left))
    notes = [f"No RANO resect class is given: {obstacle}."] if obstacle else []
    notes += _cautions(before, after, found_class, fluid_ml, blood_ml)
    return ExtentOfResection(
        enhancing=enhancing,
        non_enhancing=non_enhancing,
        whole=_residue(survey.volumes_ml["whole"], left.volumes_ml["whole"]),
        resect_class=found_class,
        cavity_ml=after.measure().cavity_ml,
        proposed_cavity_ml=fluid_ml,
        blood_ml=blood_ml,
        proposal=findings.as_edit(after.labels) if findings and fluid_ml + blood_ml else None,
        notes=tuple(notes),
    )


def _without_blood(mask: sitk.Image, findings: Findings | None) -> sitk.Image:
    if not findings:
        return mask
    return replace(findings, fluid=np.zeros_like(findings.fluid)).as_edit(mask).applied_to(mask)


def _residue(before_ml: float | None, left_ml: float | None) -> Residue | None:
    return None if before_ml is None or left_ml is None else Residue(round(before_ml, 3), round(left_ml, 3))


def _enhancing_ml(survey: Survey) -> float | None:
    """Specks do not count, or a stray voxel would deny a complete resection."""
    if not survey.shows(Basis.ENHANCING):
        return None
    return sum(lesion.enhancing_ml for lesion in survey.lesions(Basis.ENHANCING))


def _non_enhancing_ml(survey: Survey) -> float | None:
    whole_ml = survey.volumes_ml["whole"]
    enhancing_ml = survey.volumes_ml["enhancing"]
    return None if whole_ml is None or enhancing_ml is None else whole_ml - enhancing_ml


def _non_enhancing_or_more(survey: Survey) -> float:
    known_ml = _non_enhancing_ml(survey)
    return np.inf if known_ml is None else known_ml


def _days_since_surgery(before: Exam, after: Exam) -> int | None:
    marked = {*before.work.treatment.surgeries, *after.work.treatment.surgeries}
    since = [day for day in marked if not before.date or day >= before.date]
    return min((days for day in since if after.date and (days := (after.date - day).days) >= 0), default=None)


def _obstacle(before: Exam, after: Exam, survey: Survey, to_after: np.ndarray) -> str | None:
    """Why there is no class, as a clause."""
    if before.volumes_ml["enhancing"] is None or after.volumes_ml["enhancing"] is None:
        return "the classes go by enhancing tumor, which takes a T1ce in both exams"
    if not survey.has_measurable_enhancement:
        return "the classes are for glioblastoma, and this tumor had no measurable enhancement"
    coverage = Coverage(after.anatomy, np.eye(4))
    is_covered = all(coverage.holds(Footprint(lesion, to_after)) for lesion in survey.lesions(Basis.ENHANCING))
    if before.run.cut_by or after.run.cut_by or not is_covered:
        return "one of the exams does not cover the whole tumor, so its volumes are lower bounds"
    days = _days_since_surgery(before, after)
    if days is not None and days > _LATEST_DAYS:
        return f"{days} days after surgery, what is left cannot be told from what has grown since"
    if days is None and before.date and after.date and (after.date - before.date).days > _LATEST_DAYS_BETWEEN_EXAMS:
        return f"the exams are {(after.date - before.date).days} days apart, and the day of surgery is not marked"
    return None


def _cautions(before: Exam, after: Exam, found: ResectClass | None, fluid_ml: float, blood_ml: float) -> list[str]:
    days = _days_since_surgery(before, after)
    cautions = {
        "The class holds for a scan within 72 hours of surgery.": found and (days is None or days > _EARLY_DAYS),
        "The class is 1 if all but 5 mL of the non-enhancing part is edema, which the mask cannot tell from tumor.": (
            found is ResectClass.COMPLETE
        ),
        f"{blood_ml:.2f} mL is bright before contrast, and is taken for blood, not enhancement.": blood_ml,
        f"{fluid_ml:.1f} mL of fluid lies where the tumor was, and is proposed as cavity.": fluid_ml,
        "The later result was saved without its images, so no cavity or blood was looked for.": not after.sequences,
        "Without a plain T1, blood cannot be told from enhancement.": (
            after.sequences and Sequence.T1 not in after.sequences
        ),
        "The mask after surgery is not marked as reviewed, and the networks know only scans before surgery.": (
            not after.reviewed
        ),
    }
    return [caution for caution, applies in cautions.items() if applies]
