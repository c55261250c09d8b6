"""Tying an impression and a signature to the numbers that they were given for."""

import datetime
import hashlib
import json
from typing import TYPE_CHECKING, Any

import numpy as np

from bratskit.base.errors import BratsError, Choice
from bratskit.base.records import to_plain
from bratskit.report.course import Course
from bratskit.report.reading import Impression, Reading, Signature
from bratskit.report.wording import plain_line

if TYPE_CHECKING:
    from bratskit.exam.exam import Exam

# Several pages of text, and the 64 characters of a DICOM name.
MAX_IMPRESSION_CHARACTERS = 10_000
MAX_READER_CHARACTERS = 64


def with_impression(exam: "Exam", text: str, course: Course | None = None) -> "Exam":
    """The exam with the reader's impression of its present findings. Without any text, the draft stands again."""
    lines = [plain_line(line) for line in text.splitlines()]
    text = "\n".join(line for line in lines if line)
    if len(text) > MAX_IMPRESSION_CHARACTERS:
        raise BratsError(f"An impression may have {MAX_IMPRESSION_CHARACTERS} characters; this one has {len(text)}.")
    return exam.with_work(impression=Impression(text, _findings_digest(exam, course)) if text else None)


def signed(exam: "Exam", reader: str, date: datetime.date | None = None, course: Course | None = None) -> "Exam":
    """The exam with its report, as it is now, signed by the reader today or on the date given."""
    reader = plain_line(reader)
    if not 0 < len(reader) <= MAX_READER_CHARACTERS:
        raise BratsError(f"A signature needs the reader's name, of up to {MAX_READER_CHARACTERS} characters.")
    date = date or datetime.date.today()
    if exam.date and date < exam.date:
        raise BratsError(f"A report cannot be signed on {date}, before its exam of {exam.date}.")
    findings = _findings_digest(exam, course)
    impression = exam.work.impression
    if impression and impression.findings_digest != findings:
        raise BratsError(
            f"The impression was written for other findings, so it cannot be signed as it is: {impression.text!r}",
            Choice("impression", "write it again, or leave it empty for the drafted one"),
        )
    return exam.with_work(signature=Signature(reader, date, _report_digest(exam, findings)))


def reading_of(exam: "Exam", course: Course | None = None) -> Reading:
    """What the exam's report may show of the reader's impression and signature."""
    impression = exam.work.impression
    signature = exam.work.signature
    if not impression and not signature:
        return Reading()
    findings = _findings_digest(exam, course)
    is_impression_outdated = bool(impression and impression.findings_digest != findings)
    is_signature_outdated = bool(signature and signature.report_digest != _report_digest(exam, findings))
    return Reading(
        impression=impression.text if impression and not is_impression_outdated else "",
        signature=None if is_signature_outdated else signature,
        is_impression_outdated=is_impression_outdated,
        is_signature_outdated=is_signature_outdated,
    )


def _findings_digest(exam: "Exam", course: Course | None) -> str:
    """Of numbers and not of voxels, since a scene may hold the same mask with its axes in another order."""
    found = exam.measure()
    lesions = [(round(lesion.volume_ml, 3), _rounded(lesion.diameters_mm)) for lesion in found.lesions]
    comparison = course and (course.compared_with, course.findings, course.impression)
    volumes = (found.volumes_ml, found.cavity_ml)
    return _digest(exam.date, volumes, found.side, found.basis, found.plane, lesions, found.targets, comparison)


def _report_digest(exam: "Exam", findings_digest: str) -> str:
    work = exam.work
    plan = work.plan
    trajectory = plan and (
        _rounded([*plan.entry, *plan.target, plan.radius_mm]),
        [structure.name for structure in plan.avoid],
        len(plan.avoided_segments),
    )
    margin = work.margin and (work.margin.region, _rounded([work.margin.width_mm]))
    survival = work.wants_survival and (_rounded([exam.patient.age or 0]), exam.patient.findings, work.estimator)
    return _digest(findings_digest, work.impression, trajectory, margin, survival)


def _rounded(values: Any) -> list[int]:
    """In tenths. The nudge keeps a typed 20.05 on one side, whatever a scene's transforms do to its last digits."""
    return np.rint(10 * np.array(values) + 1e-3).astype(int).tolist()


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(to_plain(parts), sort_keys=True).encode()).hexdigest()
