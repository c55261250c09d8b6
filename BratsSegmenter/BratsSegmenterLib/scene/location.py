"""A case's last location, in words, kept with the scene."""

from bratskit.anatomy.location import TumorLocation
from bratskit.exam.exam import Exam
from bratskit.segmentation.changes import mask_digest
from BratsSegmenterLib.scene import nodes
from BratsSegmenterLib.scene.case import Case


def keep(case: Case, location: TumorLocation, exam: Exam) -> None:
    nodes.remember(case.node, "Location", location.describe())
    nodes.remember(case.node, "LocatedMask", mask_digest(exam.labels))


def forget(case: Case) -> None:
    nodes.remember(case.node, "Location", [])


def lines(case: Case) -> list[str]:
    return nodes.recall(case.node, "Location", [])


def is_stale(case: Case, exam: Exam) -> bool:
    return bool(lines(case)) and nodes.recall(case.node, "LocatedMask") != mask_digest(exam.labels)
