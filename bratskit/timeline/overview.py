"""A timeline as a small record: all that a panel shows of it, and all that a signature covers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bratskit.analysis.measuring_choices import MeasuringChoices
from bratskit.base.choices import Basis
from bratskit.exam.exam import Exam
from bratskit.report.blocks import Table
from bratskit.report.course import Course
from bratskit.spatial.points import Point, as_point
from bratskit.timeline import wording
from bratskit.timeline.baselines import RESECTIONS
from bratskit.timeline.cavity import without_blood
from bratskit.timeline.change_map import places_to_show
from bratskit.timeline.chart import timeline_svg
from bratskit.timeline.verdicts import KIND_NAMES
from bratskit.timeline.visits import Visit

if TYPE_CHECKING:
    from bratskit.timeline.timeline import Timeline


@dataclass(frozen=True)
class VisitOverview:
    """One exam. It refers to others by their indices.

    Attributes:
        cells: Its name, verdict, volume, sum of products and growth a month.
        after_surgery: The figures of the resection and the notes on them, if it is the first exam after one.
        to_common: The rows of the matrix that takes its points to the first exam's.
        focus: Where to look on it.
        before_surgery: The last exam before the latest resection that precedes this one.
    """

    name: str
    cells: tuple[str, ...]
    verdict: str
    findings: tuple[str, ...]
    after_surgery: tuple[str, ...]
    basis: Basis
    to_common: tuple[tuple[float, ...], ...]
    focus: Point
    previous: int | None
    before_surgery: int | None

    def matrix_to(self, other: "VisitOverview") -> np.ndarray:
        """Takes this exam's points to the other's."""
        return np.linalg.inv(other.to_common) @ self.to_common


@dataclass(frozen=True)
class Overview:
    """`course`, `choices` and `had_blood` are those of the latest exam's report. The course has its words alone."""

    visits: tuple[VisitOverview, ...]
    lesions: Table
    chart_svg: str
    notes: tuple[str, ...]
    course: Course
    choices: MeasuringChoices
    had_blood: bool

    def as_reported(self, latest: Exam) -> Exam:
        """What `Timeline.latest_exam` gives. The exam needs its images if it `had_blood`."""
        return (without_blood(latest) if self.had_blood else latest).with_work(measuring=self.choices)


def overview_of(timeline: "Timeline") -> Overview:
    from bratskit.timeline.reporting import course_in_words

    return Overview(
        visits=tuple(_visit_overview(timeline, visit) for visit in timeline.visits),
        lesions=wording.lesion_table(timeline.visits),
        chart_svg=timeline_svg(timeline),
        notes=tuple(wording.notes_on(timeline)),
        course=course_in_words(timeline),
        choices=timeline.latest.as_judged().work.measuring,
        had_blood=timeline.latest.index in timeline.had_blood,
    )


def _visit_overview(timeline: "Timeline", visit: Visit) -> VisitOverview:
    previous = timeline.previous_of(visit)
    resection = timeline.resections.get(visit.index)
    figures = resection.findings() if resection else []
    first_after = [other for other in timeline.visits[: visit.index + 1] if other.standing.start in RESECTIONS]
    return VisitOverview(
        name=visit.name,
        cells=_cells(timeline, visit),
        verdict=str(visit.verdict),
        findings=tuple(line for line in wording.findings_of(timeline, visit) if line not in figures),
        after_surgery=(*figures, *resection.notes) if resection else (),
        basis=visit.basis,
        to_common=tuple(map(tuple, visit.sighting.to_common.tolist())),
        focus=as_point(places_to_show(previous or visit, visit)[0]),
        previous=previous.index if previous else None,
        before_surgery=first_after[-1].index - 1 if first_after else None,
    )


def _cells(timeline: "Timeline", visit: Visit) -> tuple[str, ...]:
    """A mixed tumor has a line for each kind. The kind is named wherever it is not enhancing throughout."""
    kinds = visit.basis.kinds
    is_named = any(other.basis is not Basis.ENHANCING for other in timeline.visits)
    volumes = [wording.volume_cell(visit, kind) + (f" {KIND_NAMES[kind]}" if is_named else "") for kind in kinds]
    products = [wording.products_cell(visit, kind) for kind in kinds]
    sizes = ("\n".join(volumes), "\n".join(products), wording.growth_cell(visit))
    return (wording.name_cell(timeline, visit), visit.verdict.title, *sizes)
