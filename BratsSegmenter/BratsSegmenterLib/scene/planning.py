"""The 3D scene for planning, and the trajectory through it."""

import hashlib
from pathlib import Path
from typing import Any

import SimpleITK as sitk

from bratskit.analysis import planning
from bratskit.analysis.focus import tumor_focus
from bratskit.base.errors import BratsError
from bratskit.base.files import staged_file, write_json
from bratskit.segmentation.labels import Label, Region
from bratskit.segmentation.stored import BRAIN_MASK, mask_digest
from BratsSegmenterLib.scene import nodes, segments, views
from BratsSegmenterLib.scene.case import ANATOMY, IS_DERIVED, Case
from BratsSegmenterLib.scene.geometry import Node, image_of, points_of
from BratsSegmenterLib.scene.obstacles import structures

SURROUNDINGS = "surroundings"
# Colour, and opacity in 3D.
_LOOKS = {"Scalp": ((0.95, 0.78, 0.65), 0.12), "Brain": ((0.85, 0.82, 0.8), 0.18), "Margin": ((0.2, 0.6, 1.0), 0.25)}
_TUMOR_OPACITY = {Label.EDEMA: 0.35, Label.ENHANCING: 0.85}


def build_scene(case: Case, region: Region, margin_mm: float) -> Node:
    """The tumor inside a translucent brain, the scalp where the scan has one, and a margin unless its width is 0."""
    mask, head = case.mask(), case.input(case.reference)
    parts = {"Brain": case.image(ANATOMY)}
    if margin_mm:
        brain = case.image(BRAIN_MASK if case.node.GetNodeReference(BRAIN_MASK) else ANATOMY)
        parts["Margin"] = planning.margin_around(mask, region, margin_mm, brain)
    if head and case.summary["skull_removed"]:
        parts["Scalp"] = planning.scalp_of(image_of(head))
    nodes.remove(case.node.GetNodeReference(SURROUNDINGS))
    node = nodes.child_of(case.node, SURROUNDINGS, "vtkMRMLSegmentationNode", f"{case.node.GetName()} surroundings")
    node.SetAndObserveTransformNodeID(case.node.GetTransformNodeID())
    node.CreateDefaultDisplayNodes()
    nodes.remember(node, IS_DERIVED, True)
    nodes.remember(node, "MaskDigest", mask_digest(mask) if margin_mm else None)
    for name, part in parts.items():
        segments.add_mask_segment(node, name, part, _LOOKS[name][0])
        node.GetDisplayNode().SetSegmentOpacity3D(name, _LOOKS[name][1])
        node.GetDisplayNode().SetSegmentVisibility2DFill(name, False)
        node.GetDisplayNode().SetSegmentVisibility2DOutline(name, name == "Margin")
    for segment_id, label in segments.labels_by_segment(case.node).items():
        case.node.GetDisplayNode().SetSegmentOpacity3D(segment_id, _TUMOR_OPACITY.get(label, 1))
    node.CreateClosedSurfaceRepresentation()
    case.node.CreateClosedSurfaceRepresentation()
    views.show_in_3d(case, tumor_focus(mask))
    return node


def margin_is_stale(case: Case, mask: sitk.Image) -> bool:
    node = case.node.GetNodeReference(SURROUNDINGS)
    digest = node and nodes.recall(node, "MaskDigest")
    return bool(digest) and digest != mask_digest(mask)


class Trajectory:
    """A line whose first point is the entry and whose second is the target."""

    def __init__(self, case: Case) -> None:
        self._case = case

    @property
    def line(self) -> Node | None:
        return self._case.node.GetNodeReference("trajectory")

    def start_placing(self) -> Node:
        line = nodes.child_of(self._case.node, "trajectory", "vtkMRMLMarkupsLineNode", "Trajectory")
        line.SetAndObserveTransformNodeID(self._case.node.GetTransformNodeID())
        line.CreateDefaultDisplayNodes()
        line.RemoveAllControlPoints()
        nodes.start_placing(line)
        return line

    def ends(self) -> Any:
        if not self.line or len(points_of(self.line)) != 2:
            raise BratsError("Place the entry and the target first.")
        return points_of(self.line)

    def _fingerprint(self, mask: sitk.Image, radius_mm: float) -> str:
        avoided = [(structure.name, structure.digest()) for structure in structures() if structure.is_avoided]
        facts = mask_digest(mask), (points_of(self.line).round(2) + 0).tolist(), radius_mm, avoided
        return hashlib.sha256(repr(facts).encode()).hexdigest()

    def assess(self, radius_mm: float) -> dict[str, Any]:
        mask, (entry, target), avoid = self._case.mask(), self.ends(), {}
        for number, structure in enumerate((s for s in structures() if s.is_avoided), 1):
            avoid[f"{structure.name} ({number})" if structure.name in avoid else structure.name] = structure.obstacle()
        plan = planning.trajectory(mask, entry, target, radius_mm, avoid)
        nodes.remember(self.line, "Plan", plan)
        nodes.remember(self.line, "Fingerprint", self._fingerprint(mask, radius_mm))
        return plan

    @property
    def plan(self) -> dict[str, Any] | None:
        """The last assessment."""
        return self.line and nodes.recall(self.line, "Plan")

    def is_stale(self, mask: sitk.Image, radius_mm: float) -> bool:
        return bool(self.plan) and nodes.recall(self.line, "Fingerprint") != self._fingerprint(mask, radius_mm)

    def export(self, path: Path, radius_mm: float) -> None:
        """Assesses it again first, so that a stale plan is never written."""
        plan = self.assess(radius_mm)
        with staged_file(path) as staged:
            write_json(staged, plan)
