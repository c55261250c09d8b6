"""A case's impression and signature. They are tied to the numbers of its report, which no scene transform changes."""

import datetime

from bratskit.exam import signing
from bratskit.exam.exam import Exam
from bratskit.report.course import Course
from bratskit.report.reading import Reading
from BratsSegmenterLib.scene.case import Case
from BratsSegmenterLib.scene.course import last_overview
from BratsSegmenterLib.scene.exams import read_exam_for_files


def set_impression(case: Case, text: str) -> None:
    """The reader's own words on the findings as they are now."""
    exam, course = _reported(case)
    case.update_work(impression=signing.with_impression(exam, text, course).work.impression)


def sign(case: Case, reader: str, date: datetime.date | None = None) -> None:
    """Sign the report as it is now."""
    exam, course = _reported(case)
    case.update_work(signature=signing.signed(exam, reader, date, course).work.signature)


def reading(case: Case) -> Reading:
    """What still holds of both. The panel asks after every brush stroke, so a case with neither costs nothing."""
    work = case.work
    return signing.reading_of(*_reported(case)) if work.impression or work.signature else Reading()


def _reported(case: Case) -> tuple[Exam, Course | None]:
    """The exam as its report measures it, and the report's comparison with any earlier exams."""
    overview = last_overview(case)
    if not overview:
        return read_exam_for_files(case, with_aligned=False), None
    return overview.as_reported(read_exam_for_files(case, with_aligned=overview.had_blood)), overview.course
