"""A case's impression and signature. They are tied to the numbers of its report, which no scene transform changes."""

import datetime

from bratskit.exam.exam import Exam
from bratskit.exam.signing import reading_of
from bratskit.report.reading import Reading
from BratsSegmenterLib.scene.case import Case
from BratsSegmenterLib.scene.exams import read_exam_for_files


def set_impression(case: Case, text: str) -> None:
    """The reader's own words on the findings as they are now."""
    case.update_work(impression=_reported_exam(case).with_impression(text).work.impression)


def sign(case: Case, reader: str, date: datetime.date | None = None) -> None:
    """Sign the report as it is now."""
    case.update_work(signature=_reported_exam(case).signed(reader, date).work.signature)


def reading(case: Case) -> Reading:
    """What still holds of both. The panel asks after every brush stroke, so a case with neither costs nothing."""
    work = case.work
    return reading_of(_reported_exam(case)) if work.impression or work.signature else Reading()


def _reported_exam(case: Case) -> Exam:
    return read_exam_for_files(case, with_aligned=False)
