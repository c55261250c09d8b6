"""A case's trajectory: a line whose first point is the entry and whose second is the target."""

import hashlib
import json
from dataclasses import replace

import numpy as np

from bratskit.analysis.plan import UNPLACED, Plan
from bratskit.anatomy.trajectory import Assessment
from bratskit.base.errors import BratsError
from bratskit.base.records import to_plain
from bratskit.exam.exam import Exam
from bratskit.formats import json_with_images
from bratskit.segmentation.changes import mask_digest
from bratskit.spatial.points import Point, as_point
from BratsSegmenterLib.scene import nodes
from BratsSegmenterLib.scene.case import Case
from BratsSegmenterLib.scene.geometry import Node, points_of, set_points
from BratsSegmenterLib.scene.obstacles import SceneStructure, add_structure, structures

_ROLE = "trajectory"


class Trajectory:
    def __init__(self, case: Case) -> None:
        self._case = case

    @property
    def line(self) -> Node | None:
        return self._case.node.GetNodeReference(_ROLE)

    @property
    def radius_mm(self) -> float:
        return nodes.recall(self._case.node, "Radius", Plan.radius_mm)

    def set_radius(self, radius_mm: float) -> None:
        nodes.remember(self._case.node, "Radius", radius_mm)

    def start_placing(self) -> Node:
        line = self._empty_line()
        nodes.start_placing(line)
        return line

    def ends(self) -> np.ndarray:
        if not self.line or len(points_of(self.line)) != 2:
            raise BratsError("Place the entry and the target first.")
        return points_of(self.line)

    def planned(self) -> Plan | None:
        """None until both ends are placed."""
        if not self.line or len(points_of(self.line)) != 2:
            return None
        entry, target = map(as_point, self.ends())
        return replace(self.unplaced(), entry=entry, target=target)

    def unplaced(self) -> Plan:
        """The instrument and the structures to avoid, without the ends."""
        avoided = [structure for structure in structures() if structure.is_avoided(self._case)]
        own = tuple(structure.segment_id for structure in avoided if structure.node is self._case.node)
        others = tuple(structure.as_structure() for structure in avoided if structure.node is not self._case.node)
        return replace(UNPLACED, radius_mm=self.radius_mm, avoid=others, avoided_segments=own)

    def place(self, entry: Point, target: Point) -> None:
        set_points(self._empty_line(), np.array([entry, target]))

    def restore(self, plan: Plan) -> None:
        self.place(plan.entry, plan.target)
        self.set_radius(plan.radius_mm)
        for structure in plan.avoid:
            add_structure(structure).set_avoided(self._case, True)
        for segment_id in plan.avoided_segments:
            SceneStructure(self._case.node, segment_id).set_avoided(self._case, True)
        nodes.remember(self.line, "Plan", {})

    def keep(self, assessment: Assessment, exam: Exam) -> None:
        """Store the assessment of this exam with the scene."""
        nodes.remember(self.line, "Plan", assessment.as_json())
        nodes.remember(self.line, "Fingerprint", _fingerprint(exam))

    @property
    def assessment(self) -> Assessment | None:
        """The last one."""
        last = self.line and nodes.recall(self.line, "Plan")
        return Assessment.from_json(last) if last else None

    @property
    def is_just_opened(self) -> bool:
        """Whether it came from a folder or an older scene, and has not been assessed since."""
        return (
            bool(self.line)
            and nodes.recall(self.line, "Plan") is not None
            and not nodes.recall(self.line, "Fingerprint")
        )

    def mark_stale(self) -> None:
        nodes.remember(self.line, "Fingerprint", "of no exam")

    def is_stale(self, exam: Exam) -> bool:
        fingerprint = self.line and nodes.recall(self.line, "Fingerprint")
        return bool(fingerprint) and fingerprint != _fingerprint(exam)

    def _empty_line(self) -> Node:
        line = nodes.child_of(self._case.node, _ROLE, "vtkMRMLMarkupsLineNode", "Trajectory")
        line.SetAndObserveTransformNodeID(self._case.node.GetTransformNodeID())
        line.CreateDefaultDisplayNodes()
        line.RemoveAllControlPoints()
        return line


def _fingerprint(exam: Exam) -> str:
    """Of all that an assessment rests on. Numbers are rounded, since saving a scene may change their last digits."""
    plan = exam.work.plan
    avoided = [extra.mask for extra in exam.work.extra_segments if plan and extra.header.id in plan.avoided_segments]

    def digest(array: np.ndarray) -> str:
        return hashlib.sha256((array.round(1) + 0).tobytes()).hexdigest()

    text = json_with_images.dumps([mask_digest(exam.labels), to_plain(plan), avoided], digest)
    rounded = json.loads(text, parse_float=lambda number: round(float(number), 2) + 0)
    return hashlib.sha256(repr(rounded).encode()).hexdigest()
