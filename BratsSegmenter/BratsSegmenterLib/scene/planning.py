"""The 3D scene for planning."""

import SimpleITK as sitk

from bratskit.analysis import planning
from bratskit.analysis.focus import tumor_focus
from bratskit.exam.exam import Exam
from bratskit.segmentation.changes import mask_digest
from bratskit.segmentation.labels import Label
from BratsSegmenterLib.scene import nodes, segments, views
from BratsSegmenterLib.scene.case import IS_DERIVED, Case
from BratsSegmenterLib.scene.geometry import Node, image_of

SURROUNDINGS = "surroundings"
# Colour, and opacity in 3D.
_LOOKS = {"Scalp": ((0.95, 0.78, 0.65), 0.12), "Brain": ((0.85, 0.82, 0.8), 0.18), "Margin": ((0.2, 0.6, 1.0), 0.25)}
_TUMOR_OPACITY = {Label.EDEMA: 0.35, Label.ENHANCING: 0.85}


def build_scene(case: Case, exam: Exam) -> Node:
    """The tumor inside a translucent brain, the scalp where the scan has one, and the margin if one is planned."""
    mask = exam.labels
    head = case.input(case.reference)
    parts = {"Brain": exam.anatomy}
    if exam.work.margin:
        parts["Margin"] = exam.margin_mask()
    if head and exam.run.skull_removed:
        parts["Scalp"] = planning.scalp_of(image_of(head))
    nodes.remove(case.node.GetNodeReference(SURROUNDINGS))
    node = nodes.child_of(case.node, SURROUNDINGS, "vtkMRMLSegmentationNode", f"{case.node.GetName()} surroundings")
    node.SetAndObserveTransformNodeID(case.node.GetTransformNodeID())
    node.CreateDefaultDisplayNodes()
    nodes.remember(node, IS_DERIVED, True)
    nodes.remember(node, "MaskDigest", mask_digest(mask) if exam.work.margin else None)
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
