"""Any number of exams of one patient. The command line, Slicer and Python all get their verdicts from here."""

import datetime
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import SimpleITK as sitk

from bratskit.analysis.treatment import Treatment
from bratskit.base.choices import Basis, Estimator, Plane
from bratskit.base.errors import BratsError, Choice
from bratskit.exam.exam import Exam
from bratskit.study.study import Location
from bratskit.timeline.baselines import Start
from bratskit.timeline.cavity import without_blood
from bratskit.timeline.change_map import change_between
from bratskit.timeline.quantities import day_in_words
from bratskit.timeline.resection import ExtentOfResection, extent_of_resection, may_hold_blood
from bratskit.timeline.sighting import sightings_of
from bratskit.timeline.visits import Visit, visits_of

if TYPE_CHECKING:
    from bratskit.report.course import Course
    from bratskit.report.report import Report

Day = datetime.date | str
_GIVE_DATES = Choice("dates", "give each exam's date")


class Timeline:
    """A patient's course: numbered lesions, growth, and a RANO 2.0 verdict for each exam.

    What is given here takes the place of what the exams hold. `exams` then has it, ready to be saved.

    Args:
        exams: In any order if all are dated, and otherwise from the earliest to the latest.
        dates: One for each exam, as a date or as YYYY-MM-DD. None keeps an exam's own.
        surgery: The days of resections. The first exam after one is a new baseline.
        radiotherapy_end: The last days of radiotherapy. The first exam after one is a new baseline.
        no_other_surgery: Judge a tumor even where it looks resected.
        basis: `enhancing`, `flair` or `both`. By default the reader's, or else that of the measurable disease.
        plane: Of the diameters. By default the reader's, or else axial.
        images_of: Reads the exam at a position of `exams` again with its aligned images, which few are needed for.

    Attributes:
        visits: The exams from the earliest to the latest, each with its lesions, verdict and growth.
        order: For each visit, its position among the exams as they were given.
        had_blood: The indices of the visits after surgery in which blood was taken out of the enhancing tumor.

    Example:
        >>> checked = exam.marked_reviewed()
        >>> timeline = bratskit.Timeline([checked, checked], dates=["2024-01-08", "2024-04-02"])
        >>> [visit.verdict.title for visit in timeline.visits]
        ['Baseline', 'Stable disease']
    """

    def __init__(
        self,
        exams: Iterable[Exam],
        *,
        dates: Sequence[Day | None] | None = None,
        surgery: Day | Collection[Day] | None = None,
        radiotherapy_end: Day | Collection[Day] | None = None,
        no_other_surgery: bool | None = None,
        basis: Basis | str | None = None,
        plane: Plane | str | None = None,
        images_of: Callable[[int], Exam] | None = None,
    ) -> None:
        given = _dated(list(exams), dates)
        stored = Treatment.gathered(exam.work.treatment for exam in given)
        self.treatment = Treatment(
            surgeries=stored.surgeries if surgery is None else as_days(surgery),
            radiotherapy_ends=stored.radiotherapy_ends if radiotherapy_end is None else as_days(radiotherapy_end),
            no_other_surgery=stored.no_other_surgery if no_other_surgery is None else no_other_surgery,
        )
        self.order = _order(given, self.treatment)
        self.exams = [
            given[position].with_work(treatment=self.treatment).with_choices(basis=basis, plane=plane)
            for position in self.order
        ]
        choices = [exam.work.measuring for exam in self.exams]
        self.plane = next((chosen.plane for chosen in choices if chosen.plane is not Plane.AXIAL), Plane.AXIAL)
        chosen_basis = next((chosen.basis for chosen in choices if chosen.basis), None)
        self._images_of = cache(images_of) if images_of else None
        measured = [self._as_measured(index) for index in range(len(self.exams))]
        self.had_blood = {index for index, exam in enumerate(measured) if exam.labels is not self.exams[index].labels}
        self.visits = visits_of(sightings_of(measured, self.plane), self.treatment, chosen_basis)

    def _as_measured(self, index: int) -> Exam:
        """Blood that counted as a lesion after surgery would pass for a response as it fades."""
        exam = self.exams[index]
        before = self.exams[index - 1]
        if index and self.treatment.has_surgery_between(before.date, exam.date) and may_hold_blood(before, exam):
            return without_blood(self._with_images(exam, index))
        return exam

    @property
    def latest(self) -> Visit:
        return self.visits[-1]

    @property
    def previous(self) -> Visit | None:
        """What the latest exam is shown beside."""
        return self.previous_of(self.latest)

    def previous_of(self, later: Visit) -> Visit | None:
        """The last exam before it that shows all of the disease, or else simply the one before."""
        earlier = self.visits[: later.index][::-1]
        return next((visit for visit in earlier if not visit.standing.gap), earlier[0] if earlier else None)

    @property
    def nadir(self) -> Visit | None:
        """What the latest exam's progression is judged against."""
        return None if self.latest.nadir is None else self.visits[self.latest.nadir]

    def with_images(self, visit: Visit) -> Exam:
        """A visit's exam, with its aligned images if they were kept."""
        return self._with_images(visit.exam, visit.index)

    def _with_images(self, exam: Exam, index: int) -> Exam:
        if exam.sequences or not self._images_of:
            return exam
        loaded = self._images_of(self.order[index])
        return replace(exam, sequences=loaded.sequences, brain=loaded.brain)

    def latest_exam(self) -> Exam:
        """With its images, and with the plane, basis and targets that it was judged by."""
        return self.with_images(self.latest).with_work(measuring=self.latest.as_judged().work.measuring)

    def change_map(self, earlier: int = -2, later: int = -1) -> sitk.Image:
        """What grew (1), shrank (2) and stayed (3) between two visits, around the lesions on the later one's grid."""
        return change_between(self.visits[earlier], self.visits[later])

    @cached_property
    def resections(self) -> dict[int, ExtentOfResection]:
        """What each marked surgery left, by the index of the first visit after it."""
        found = {}
        for before, after in pairwise(self.visits):
            # Of a scan on the day itself, only a later one says which side of the surgery it lay on.
            is_open = after.exam.date in self.treatment.surgeries and after is not self.latest
            if after.standing.start is Start.SURGERY and not is_open:
                matrix = before.sighting.matrix_to(after.sighting)
                with_blood = self._with_images(self.exams[after.index], after.index)
                found[after.index] = extent_of_resection(before.exam, with_blood, matrix)
        return found

    def as_json(self) -> dict[str, Any]:
        """Plain data, as `bratskit timeline` writes it."""
        from bratskit.timeline.records import timeline_record

        return timeline_record(self)

    def course(self) -> "Course":
        """What the timeline adds to the report of its latest exam."""
        from bratskit.timeline.reporting import course_of

        return course_of(self)

    def report(
        self,
        label: str = "",
        estimator: Estimator | Location | None = None,
        *,
        identity: bool = False,
        dicom: Location | None = None,
    ) -> "Report":
        """The latest exam's report, with the comparison in it. The options are those of `Exam.report`."""
        from bratskit.exam.reporting import report_of

        return report_of(self.latest_exam(), label, estimator, course=self.course(), identity=identity, dicom=dicom)

    def signed(self, reader: str, date: datetime.date | None = None, impression: str | None = None) -> "Timeline":
        """The timeline with its report signed, today by default, and with the reader's impression if one is given."""
        from bratskit.exam.signing import signed, with_impression
        from bratskit.timeline.reporting import course_in_words

        course = course_in_words(self)
        exam = self.latest_exam()
        if impression is not None:
            exam = with_impression(exam, impression, course)
        work = signed(exam, reader, date, course).work
        latest = self.exams[-1].with_work(impression=work.impression, signature=work.signature)
        exams = [*self.exams[:-1], latest]
        return Timeline(exams, images_of=lambda index: self._with_images(exams[index], index))


def as_day(day: Day) -> datetime.date:
    """Only ISO dates are read, since 03/04/2024 is a different day on each side of the Atlantic."""
    try:
        return datetime.date.fromisoformat(str(day).strip().partition(" ")[0])
    except ValueError:
        raise BratsError(f"'{day}' is not a date of the form YYYY-MM-DD.") from None


def as_days(given: Day | Collection[Day]) -> tuple[datetime.date, ...]:
    each = [given] if isinstance(given, datetime.date | str) else given
    return tuple(sorted(set(map(as_day, each))))


def _dated(exams: list[Exam], dates: Sequence[Day | None] | None) -> list[Exam]:
    if not exams:
        raise BratsError("A timeline needs at least one exam.")
    if dates is None:
        return exams
    if len(dates) != len(exams):
        raise BratsError(f"There are {len(exams)} exams and {len(dates)} dates. Each exam needs one.")
    return [replace(exam, date=as_day(day)) if day else exam for exam, day in zip(exams, dates, strict=True)]


def _order(exams: Sequence[Exam], treatment: Treatment) -> list[int]:
    days = [exam.date for exam in exams if exam.date]
    if len(days) == len(exams):
        return sorted(range(len(exams)), key=days.__getitem__)
    undated = next(number for number, exam in enumerate(exams, 1) if not exam.date)
    if treatment.surgeries or treatment.radiotherapy_ends:
        raise BratsError(f"Exam {undated} has no date, so it cannot be placed before or after treatment.", _GIVE_DATES)
    for earlier, later in pairwise(days):
        if earlier > later:
            misplaced = f"{day_in_words(earlier)} is given before {day_in_words(later)}"
            raise BratsError(f"Exam {undated} has no date, so the order must be right, but {misplaced}.", _GIVE_DATES)
    return list(range(len(exams)))
