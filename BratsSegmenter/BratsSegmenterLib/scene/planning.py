"""The 3D scene for planning: a second segmentation node, with a segment for each thing around the tumor."""

from typing import NamedTuple

import numpy as np
import SimpleITK as sitk

from bratskit.analysis.focus import tumor_focus
from bratskit.anatomy.brain_map import BrainMap, Tissue
from bratskit.anatomy.names import AtlasStructure
from bratskit.anatomy.surfaces import cortex_to_show, structure_to_show, vessels_to_show
from bratskit.exam.exam import Exam
from bratskit.segmentation.changes import mask_digest
from bratskit.segmentation.labels import Label
from BratsSegmenterLib.scene import nodes, segments, views
from BratsSegmenterLib.scene.case import IS_DERIVED, Case
from BratsSegmenterLib.scene.geometry import Node

SURROUNDINGS = "surroundings"
CORTEX = "Brain"
MARGIN = "Margin"


class _Look(NamedTuple):
    colour: tuple[float, ...]
    opacity_3d: float
    is_outlined_in_slices: bool
    starts_on: bool = True


_LOOKS = {
    "Scalp": _Look((0.95, 0.78, 0.65), 0.12, False),
    CORTEX: _Look((0.9, 0.8, 0.76), 0.35, False),
    "Ventricles": _Look((0.25, 0.8, 0.95), 1.0, True),
    "Vessels": _Look((0.2, 0.3, 0.85), 1.0, True),
    "Enhancing dura": _Look((0.5, 0.55, 0.8), 0.6, True, starts_on=False),
    MARGIN: _Look((1.0, 0.55, 0.9), 0.25, True),
}
_STRUCTURE_OPACITY = 0.7
_TUMOR_OPACITY = {Label.EDEMA: 0.35, Label.ENHANCING: 0.85}


def build_scene(case: Case, exam: Exam, brain_map: BrainMap) -> Node:
    """The patient's own cortex, ventricles, vessels and scalp. What was on show from the atlas is fitted anew."""
    node = _surroundings(case)
    parts = {
        "Scalp": brain_map.scalp,
        CORTEX: cortex_to_show(brain_map, exam.labels),
        "Ventricles": brain_map.mask(Tissue.VENTRICLES),
        "Vessels": vessels_to_show(brain_map),
        "Enhancing dura": brain_map.mask(Tissue.DURA),
    }
    for name, mask in parts.items():
        _put(node, name, mask, _LOOKS[name])
    made = switches(case)
    for structure in AtlasStructure:
        if brain_map.atlas and made.get(segment_id_of(structure)):
            add_structure(case, brain_map, structure)
        elif segment_id_of(structure) in made:
            node.GetSegmentation().RemoveSegment(segment_id_of(structure))

    for segment_id, label in segments.labels_by_segment(case.node).items():
        case.node.GetDisplayNode().SetSegmentOpacity3D(segment_id, _TUMOR_OPACITY.get(label, 1))
    node.CreateClosedSurfaceRepresentation()
    case.node.CreateClosedSurfaceRepresentation()
    views.show_in_3d(case, tumor_focus(exam.labels))
    return node


def set_margin(case: Case, exam: Exam) -> None:
    """Make the exam's margin, or its lack of one, the case's."""
    mask = exam.margin_mask() if exam.work.margin else None
    node = _surroundings(case)
    _put(node, MARGIN, mask, _LOOKS[MARGIN])
    nodes.remember(node, "MaskDigest", mask_digest(exam.labels) if exam.work.margin else None)
    case.update_work(margin=exam.work.margin)


def margin_is_stale(case: Case, mask: sitk.Image) -> bool:
    node = case.node.GetNodeReference(SURROUNDINGS)
    digest = node and nodes.recall(node, "MaskDigest")
    return bool(digest) and digest != mask_digest(mask)


def segment_id_of(structure: AtlasStructure) -> str:
    """It is also the segment's name, so that wherever it is listed it says where it comes from."""
    return f"{structure.display_name[0].upper()}{structure.display_name[1:]} (atlas)"


def add_structure(case: Case, brain_map: BrainMap, structure: AtlasStructure) -> Node:
    mask = structure_to_show(brain_map, structure)
    node = _surroundings(case)
    _put(node, segment_id_of(structure), mask, _Look(tuple(np.divide(structure.colour, 255)), _STRUCTURE_OPACITY, True))
    switch(case, segment_id_of(structure), True)
    node.CreateClosedSurfaceRepresentation()
    return node


def switches(case: Case) -> dict[str, bool]:
    """Whether each segment that has been made is on show."""
    node = case.node.GetNodeReference(SURROUNDINGS)
    segment_ids = node.GetSegmentation().GetSegmentIDs() if node else ()
    return {segment_id: node.GetDisplayNode().GetSegmentVisibility(segment_id) for segment_id in segment_ids}


def switch(case: Case, segment_id: str, is_on: bool) -> None:
    _surroundings(case).GetDisplayNode().SetSegmentVisibility(segment_id, is_on)


def cortex_opacity(case: Case) -> float:
    if CORTEX not in switches(case):
        return _LOOKS[CORTEX].opacity_3d
    return _surroundings(case).GetDisplayNode().GetSegmentOpacity3D(CORTEX)


def set_cortex_opacity(case: Case, opacity: float) -> None:
    _surroundings(case).GetDisplayNode().SetSegmentOpacity3D(CORTEX, opacity)


def _surroundings(case: Case) -> Node:
    if node := case.node.GetNodeReference(SURROUNDINGS):
        return node
    node = nodes.child_of(case.node, SURROUNDINGS, "vtkMRMLSegmentationNode", f"{case.node.GetName()} surroundings")
    node.SetAndObserveTransformNodeID(case.node.GetTransformNodeID())
    node.CreateDefaultDisplayNodes()
    nodes.remember(node, IS_DERIVED, True)
    # Slicer's usual smoothing takes seconds on a cortex, and melts the vessels.
    node.GetSegmentation().SetConversionParameter("Conversion method", "1")
    node.GetSegmentation().SetConversionParameter("SurfaceNets smoothing", "1")
    node.GetSegmentation().SetConversionParameter("Smoothing factor", "0.4")
    return node


def _put(node: Node, name: str, mask: sitk.Image | None, look: _Look) -> None:
    """Replace a segment, or remove it if there is nothing to show. The user's switch and opacity stay."""
    display = node.GetDisplayNode()
    is_on = look.starts_on
    opacity = look.opacity_3d
    if node.GetSegmentation().GetSegment(name):
        is_on = display.GetSegmentVisibility(name)
        opacity = display.GetSegmentOpacity3D(name)
        node.GetSegmentation().RemoveSegment(name)
    if mask is None or not sitk.GetArrayViewFromImage(mask).any():
        return
    segments.add_mask_segment(node, name, mask, look.colour)
    display.SetSegmentVisibility(name, is_on)
    display.SetSegmentOpacity3D(name, opacity)
    display.SetSegmentVisibility2DFill(name, False)
    display.SetSegmentVisibility2DOutline(name, look.is_outlined_in_slices)
