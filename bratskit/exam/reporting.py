"""Gathering what an exam's report says."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from bratskit.analysis.plan import Plan
from bratskit.anatomy.trajectory import check_path
from bratskit.base.choices import Estimator, ExportFormat
from bratskit.base.errors import BratsError, Choice
from bratskit.exam.exam import Exam
from bratskit.exam.planning import plan_lines
from bratskit.exam.signing import reading_of
from bratskit.formats.structures import ExportStructure
from bratskit.report.course import Course
from bratskit.report.report import Report
from bratskit.report.wording import plain_line
from bratskit.segmentation.labels import MEMBERS
from bratskit.spatial.geometry import Grid
from bratskit.study.study import Location


def report_of(
    exam: Exam,
    label: str = "",
    estimator: Estimator | Location | None = None,
    *,
    course: Course | None = None,
    identity: bool = False,
    dicom: Location | None = None,
) -> Report:
    """The report of `Exam.report`; with a `course`, that of a timeline which ends in this exam."""
    patient = _identity(exam, Path(dicom) if dicom else None) if identity else {}
    if estimator:
        # A signature does not cover the estimate of another model.
        exam = exam.with_work(estimator=Estimator.named(str(estimator)))
    found = exam.measure()
    if course:
        # A timeline sets the basis and the targets of its exams as a reader would.
        found = replace(found, targets_by_hand=course.are_targets_by_hand)
    follows_surgery = exam.work.treatment.has_surgery_before(exam.date)
    is_after_surgery = bool(found.cavity_ml or follows_surgery or (course and course.is_after_surgery))
    estimate = None
    no_estimate = ""
    if exam.work.wants_survival and is_after_surgery:
        no_estimate = "No survival estimate: the model knows only scans from before surgery."
    elif exam.work.wants_survival:
        try:
            estimate = exam.survival(estimator=estimator)
        except BratsError as error:
            no_estimate = str(error)
    location = None
    no_location = ""
    try:
        location = exam.locate()
    except BratsError as error:
        no_location = str(error)
    return Report(
        label=plain_line(label),
        identity=patient,
        date=exam.date,
        labels=exam.labels,
        anatomy=exam.anatomy,
        sequences=exam.sequences,
        run=exam.run,
        warnings=exam.warnings,
        changed_ml=exam.changed_ml,
        reviewed=exam.reviewed,
        is_after_surgery=is_after_surgery,
        quality=None if is_after_surgery else exam.quality(),
        measurements=found,
        is_basis_by_hand=course.is_basis_by_hand if course else exam.work.measuring.basis is not None,
        location=location,
        no_location=no_location,
        planning=plan_lines(exam),
        plan=_drawn_plan(exam),
        margin=_drawn_margin(exam),
        estimate=estimate,
        no_estimate=no_estimate,
        course=course,
        reading=reading_of(exam, course),
        dicom_link=exam.dicom_link,
        structures=partial(_tumor_structures, exam),
    )


def _drawn_plan(exam: Exam) -> Plan | None:
    """Here and for the margin, the plan's own lines say what stands in the way."""
    if plan := exam.work.plan:
        with suppress(BratsError):
            check_path(exam.labels, np.array(plan.entry), np.array(plan.target), plan.radius_mm)
            return plan
    return None


def _drawn_margin(exam: Exam) -> sitk.Image | None:
    with suppress(BratsError):
        return exam.margin_mask()
    return None


def _identity(exam: Exam, dicom: Path | None) -> dict[str, str]:
    from bratskit.formats.dicom_source import find_source
    from bratskit.report.identity import identity_rows

    if not exam.dicom_link and not dicom:
        raise BratsError(
            "This result was not made from DICOM, so nothing says who the patient is.",
            Choice("label", "name the patient yourself"),
        )
    source = find_source(Grid.of(exam.labels), exam.run.reference, exam.dicom_link, dicom)
    return identity_rows(source.identity)


def _tumor_structures(exam: Exam) -> list[ExportStructure]:
    from bratskit.exam.structures import available_structures, chosen_structures

    if not sitk.GetArrayViewFromImage(exam.labels).any():
        return []
    keys = [key for key in available_structures(exam, ExportFormat.DICOM_SEG) if key in MEMBERS]
    return chosen_structures(exam, ExportFormat.DICOM_SEG, keys)
