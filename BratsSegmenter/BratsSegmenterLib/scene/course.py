"""Which results of a scene are one patient's course, and the timeline that was last worked out for it."""

import datetime
import hashlib
import json
import uuid
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from bratskit.analysis.treatment import Treatment
from bratskit.base.errors import BratsError
from bratskit.base.records import from_plain, to_plain
from bratskit.exam.exam import Exam
from bratskit.segmentation.changes import mask_digest
from bratskit.timeline.overview import Overview
from BratsSegmenterLib.scene import exams, measuring, names, nodes
from BratsSegmenterLib.scene.case import ANATOMY, ORIGINAL, Case
from BratsSegmenterLib.scene.geometry import grid_of, to_world
from BratsSegmenterLib.scene.patient import patient_of

_COURSE = "Course"
_POSITION = "CoursePosition"
_OVERVIEW = "Overview"
_STAMP = "OverviewStamp"
# The report shows the latest exam beside the one before it, or the one before that where it was cut off.
_PICTURED_EXAMS = 3


def results() -> list[Case]:
    """Every result in the scene."""
    return [Case(node) for node in nodes.nodes_of("vtkMRMLSegmentationNode") if Case.is_one(node)]


def cases_of(case: Case) -> list[Case]:
    """Its course, from the earliest exam on. Exams without a date come last."""
    course = nodes.recall(case.node, _COURSE)
    if not course:
        return [case]
    members = [other for other in results() if nodes.recall(other.node, _COURSE) == course]
    return sorted(members, key=lambda member: (member.date or datetime.date.max, nodes.recall(member.node, _POSITION)))


def require_dates(case: Case) -> None:
    """The order in which exams are opened says nothing, and the wrong one would turn progression into response."""
    cases = cases_of(case)
    if len(cases) > 1 and not cases[-1].date:
        raise BratsError(f"The timeline needs the date of '{cases[-1].node.GetName()}'. Give it on the Follow-up tab.")


def index_of(case: Case, cases: Sequence[Case]) -> int:
    return [other.node for other in cases].index(case.node)


def up_to(case: Case) -> list[Case]:
    """What its report compares: its course, without the exams after it."""
    cases = cases_of(case)
    return cases[: index_of(case, cases) + 1]


def join(cases: Sequence[Case]) -> None:
    """Make these one course, in which each knows the days of treatment that any of them knew."""
    course = uuid.uuid4().hex
    known = treatment_of(cases)
    for position, case in enumerate(cases):
        nodes.remember(case.node, _COURSE, course)
        nodes.remember(case.node, _POSITION, position)
        case.update_work(treatment=replace(known, no_other_surgery=case.work.treatment.no_other_surgery))


def leave(case: Case) -> None:
    nodes.remember(case.node, _COURSE, None)


def treatment_of(cases: Sequence[Case]) -> Treatment:
    return Treatment.gathered(case.work.treatment for case in cases)


def set_date(case: Case, day: datetime.date | None) -> None:
    nodes.remember(case.node, "Date", to_plain(day))
    names.name_case(case, day=day)


def read_exams(cases: Sequence[Case], for_report: bool = False) -> list[Exam]:
    """As their files would have them. Only the exams whose images are looked at bring them."""
    require_dates(cases[0])
    treatment = treatment_of(cases)
    is_after_surgery = [False, *(treatment.has_surgery_between(a.date, b.date) for a, b in pairwise(cases))]
    found = []
    for index, case in enumerate(cases):
        is_pictured = for_report and index >= len(cases) - _PICTURED_EXAMS
        exam = exams.read_exam_for_files(case, with_aligned=is_pictured or is_after_surgery[index])
        found.append(exam if is_pictured else replace(exam, probabilities=None))
    return found


def stamp_of(cases: Sequence[Case]) -> str:
    """A hash of all that their timeline depends on. It survives saving the scene."""
    text = json.dumps(to_plain([_judged_facts(case) for case in cases]))
    # Places drift in their last digits each time that they are stored.
    rounded = json.loads(text, parse_float=lambda number: round(float(number) * 100 + 0.123))
    return hashlib.sha256(json.dumps(rounded).encode()).hexdigest()


def _judged_facts(case: Case) -> list[object]:
    work = case.work
    placement = np.linalg.inv(to_world(case.volume(ORIGINAL))) @ grid_of(case.volume(ANATOMY)).affine
    choices = (work.measuring, measuring.hand_diameters(case), work.treatment, work.reviewed_mask)
    return [mask_digest(case.mask()), placement.tolist(), case.date, patient_of(case.node).idh, choices]


def keep_overview(latest: Case, overview: Overview | None, stamp: str) -> None:
    """With the last exam of the timeline, whose report it belongs to."""
    nodes.remember(latest.node, _OVERVIEW, to_plain(overview))
    nodes.remember(latest.node, _STAMP, stamp)


def last_overview(latest: Case) -> Overview | None:
    """Of the timeline that ends in this exam, even if something has been edited since."""
    stored = nodes.recall(latest.node, _OVERVIEW)
    return from_plain(Overview, stored) if stored and len(up_to(latest)) > 1 else None


def current_overview(latest: Case, stamp: str) -> Overview | None:
    return last_overview(latest) if nodes.recall(latest.node, _STAMP) == stamp else None
