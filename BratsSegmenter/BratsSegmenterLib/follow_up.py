"""The timeline of the current result's patient.

The worker aligns and judges the exams, so a method that takes `done` returns at once:

    logic.follow_up.open("path/to/patient")  # A folder of result folders.
    logic.worker.wait()
    logic.follow_up.mark(surgery=["2024-01-10"])
    logic.follow_up.update(lambda overview: print(overview.visits[-1].verdict))
    logic.worker.wait()
"""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import slicer

from bratskit.base.choices import Basis
from bratskit.base.errors import BratsError
from bratskit.exam.exam import Exam
from bratskit.timeline.overview import Overview
from bratskit.timeline.resection import ExtentOfResection
from bratskit.timeline.sighting import Head
from bratskit.timeline.timeline import Day, Timeline, as_day, as_days
from BratsSegmenterLib.callbacks import Done, ignore
from BratsSegmenterLib.parameters import Parameters
from BratsSegmenterLib.retry import Retry
from BratsSegmenterLib.scene import cavity, comparison, course, exams, measuring, names, views
from BratsSegmenterLib.scene.case import Case

if TYPE_CHECKING:
    from BratsSegmenterLib.logic import SegmenterLogic


class FollowUp:
    """An exam joins a timeline only once its brain is known to be the same, so two patients are never mixed."""

    def __init__(self, logic: "SegmenterLogic") -> None:
        self._logic = logic
        # A scene that is saved while two exams are compared has its masks hidden, and must get them back.
        self._parameters = Parameters("BratsFollowUp", {"is_comparing": False})

    @property
    def cases(self) -> list[Case]:
        """The current result and the others of its timeline, from the earliest on."""
        return course.cases_of(self._logic.current_case())

    def timeline(self) -> Timeline:
        """The engine's own, for scripts. It is worked out here and now, without the worker."""
        return Timeline(course.read_exams(self.cases, for_report=True))

    def open(self, folder: str | Path, done: Done = ignore, mask: str | None = None) -> None:
        """Open the results in a patient's folder as a timeline of their own. `done` gets the cases."""
        self._logic.retry = Retry(partial(self.open, folder, done), ("mask",))
        self._add_folder([], Path(folder), done, mask)

    def add_folder(self, folder: str | Path, done: Done = ignore, mask: str | None = None) -> None:
        """Open a result, or the results in a folder, into the current timeline."""
        self._logic.retry = Retry(partial(self.add_folder, folder, done), ("mask",))
        self._add_folder(self.cases, Path(folder), done, mask)

    def _add_folder(self, members: list[Case], folder: Path, done: Done, mask: str | None) -> None:
        joined = list(members)

        def open_next(results: list[str]) -> None:
            result = Path(results[0])
            subject = (
                names.folder_subject(result) if result == folder else f"{names.folder_subject(folder)} {result.name}"
            )

            def add(exam: Exam) -> None:
                # The worker reads the next while this one goes into the scene.
                if results[1:]:
                    open_next(results[1:])
                joined.append(exams.add_exam(exam, {}, subject))
                views.show_only(self._logic.case)
                course.join(_present(joined))
                if not results[1:]:
                    self._logic.select(course.cases_of(joined[-1])[-1])
                    done(self.cases)

            self._logic.worker.submit("open_result", add, folder=str(result), mask=mask)

        known = _heads(members)
        self._logic.worker.submit("results_of_one_head", open_next, known=known, folder=str(folder), mask=mask)

    def add(self, other: Case, done: Done = ignore) -> None:
        """Add another result of the scene to the current timeline, with any timeline that it is in."""
        members = self.cases
        if any(member.node is other.node for member in members):
            raise BratsError("That result is in this timeline already.")
        everyone = [*members, *course.cases_of(other)]

        def join(_: None) -> None:
            course.join(_present(everyone))
            done(everyone)

        self._logic.retry = None
        self._logic.worker.submit("require_one_head", join, heads=_heads(everyone))

    def remove(self) -> None:
        """Take the current result out of its timeline. It stays in the scene."""
        case = self._logic.current_case()
        others = [member for member in self.cases if member.node is not case.node]
        course.leave(case)
        if others:
            self._logic.select(others[-1])

    def set_date(self, day: Day | None, case: Case | None = None) -> None:
        """Of the current result, unless another is given."""
        course.set_date(case or self._logic.current_case(), as_day(day) if day else None)

    def mark(
        self,
        surgery: Day | Collection[Day] | None = None,
        radiotherapy_end: Day | Collection[Day] | None = None,
        no_other_surgery: bool | None = None,
        case: Case | None = None,
    ) -> None:
        """As for `Timeline`: what is given replaces what was marked. Every exam of the timeline keeps it."""
        cases = course.cases_of(case) if case else self.cases
        treatment = course.treatment_of(cases)
        if surgery is not None:
            treatment = replace(treatment, surgeries=as_days(surgery))
        if radiotherapy_end is not None:
            treatment = replace(treatment, radiotherapy_ends=as_days(radiotherapy_end))
        if no_other_surgery is not None:
            treatment = replace(treatment, no_other_surgery=no_other_surgery)
        for member in cases:
            member.update_work(treatment=treatment)

    def set_basis(self, basis: Basis | str | None) -> None:
        """For every exam whose sequences allow it. None leaves it to the measurable disease."""
        for case in self.cases:
            exam = exams.read_exam(case, with_aligned=False)
            choices = replace(exam.work.measuring, basis=Basis(basis) if basis else None)
            with suppress(BratsError):
                exam.with_work(measuring=choices).measure()
                measuring.choose(case, choices)

    def update(self, done: Done = ignore, latest: Case | None = None) -> None:
        """Hand the Overview to `done`: at once, if nothing has changed. With `latest`, it ends in that exam."""
        cases = course.up_to(latest) if latest else self.cases
        if len(cases) < 2:
            raise BratsError("Add an earlier exam of this patient first.")
        course.require_dates(cases[0])
        stamp = course.stamp_of(cases)
        if overview := course.current_overview(cases[-1], stamp):
            done(overview)
            return

        def keep(found: Overview) -> None:
            if _present(cases[-1:]):
                course.keep_overview(cases[-1], found, stamp)
                # The reader may have edited in the meantime.
                if len(course.up_to(cases[-1])) > 1:
                    self.update(done, cases[-1])

        self._logic.worker.submit("timeline", keep, exams=course.read_exams(cases))

    def when_current(self, case: Case, then: Callable[[], object]) -> None:
        """Go on once the comparison in a case's report is up to date, which is at once if it has none."""
        if len(course.up_to(case)) > 1:
            self.update(lambda _overview: then(), case)
        else:
            then()

    def compare(self, earlier: Case | None = None, done: Done = ignore) -> None:
        """Show the current result beside the exam before it, or beside another of its timeline."""
        case = self._logic.current_case()

        def show(overview: Overview) -> None:
            cases = course.cases_of(case)
            own = course.index_of(case, cases)
            other = course.index_of(earlier, cases) if earlier else overview.visits[own].previous
            first, second = sorted((own, own + 1 if other is None else other))
            self._parameters["is_comparing"] = True
            comparison.show(cases[first], cases[second], (overview.visits[first], overview.visits[second]))
            done(None)

        self.update(show)

    def stop_comparing(self) -> None:
        """Bring back the current result's own mask, and its four sequences unless the user has chosen other views."""
        if not self._parameters["is_comparing"]:
            return
        self._parameters["is_comparing"] = False
        comparison.clear()
        case = self._logic.case
        views.show_only(case)
        if case and views.is_comparing():
            views.show_case(case)

    def propose_cavity(self, done: Done = ignore) -> None:
        """Outline the current result's cavity, and any blood. `done` gets the ExtentOfResection."""

        def show(case: Case, extent: ExtentOfResection) -> None:
            cavity.show(case, extent)
            done(extent)

        self._with_cavity(show)

    def accept_cavity(self, done: Done = ignore, save_for_undo: Callable[[], object] = lambda: None) -> None:
        """Label them as cavity. `done` gets their volume in mL."""
        self._with_cavity(lambda case, extent: done(cavity.accept(case, extent, save_for_undo)))

    def _with_cavity(self, use: Callable[[Case, ExtentOfResection], object]) -> None:
        case = self._logic.current_case()

        def find(overview: Overview) -> None:
            cases = course.cases_of(case)
            visit = overview.visits[course.index_of(case, cases)]
            if visit.before_surgery is None:
                raise BratsError("A cavity is looked for after surgery. Mark its day, and add an exam from before it.")
            matrix = overview.visits[visit.before_surgery].matrix_to(visit)
            use(case, cavity.find(cases[visit.before_surgery], case, matrix))

        self.update(find)

    def save(self, folder: str | Path, done: Done = ignore, overwrite: bool = False) -> None:
        """Write the files of `bratskit timeline`, and each exam as a result beside them, for `open` to bring back."""
        cases = self.cases
        submit = self._logic.worker.submit

        def save_next(results: list[str], index: int = 0) -> None:
            if len(_present(cases)) < len(cases):
                raise BratsError("An exam was removed from the scene while the timeline was being saved.")
            if index == len(cases):
                read = course.read_exams(cases, for_report=True)
                submit("save_timeline", done, exams=read, folder=str(folder), overwrite=overwrite)
                return
            exam = exams.read_exam_for_files(cases[index])
            go_on = partial(save_next, results, index + 1)
            submit("save_result", lambda _: go_on(), exam=exam, folder=results[index], overwrite=overwrite)

        self._logic.retry = Retry(partial(self.save, folder, done), ("overwrite",))
        place = partial(submit, "exam_folders", save_next, folder=str(folder), count=len(cases), overwrite=overwrite)
        self.when_current(cases[-1], place)


def _present(cases: list[Case]) -> list[Case]:
    return [case for case in cases if slicer.mrmlScene.IsNodePresent(case.node)]


def _heads(cases: list[Case]) -> list[Head]:
    return [Head.of(exams.read_exam_for_files(case, with_aligned=False)) for case in cases]
