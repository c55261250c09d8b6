"""Reading and writing a segmentation node as one label image, and the segments beside it."""

from collections.abc import Iterable, Mapping

import numpy as np
import SimpleITK as sitk
import slicer
import vtk

from bratskit.analysis.corrections import Edit
from bratskit.segmentation import naming
from bratskit.segmentation.labels import Label, labels_in, terminology_entry
from bratskit.segmentation.segment_names import SegmentHeader, label_of_name, recognise
from bratskit.segmentation.segments import ExtraSegment, Piece, painted
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, labels_on
from BratsSegmenterLib.scene.geometry import Node, labelmap_of, voxels_of

TERMINOLOGY_TAG = "TerminologyEntry"
_LABELMAP = slicer.vtkSegmentationConverter.GetSegmentationBinaryLabelmapRepresentationName()
_OUR_NAMES_FOR_LABEL_1 = (naming.NECROSIS.name, naming.NON_ENHANCING.name, naming.BOTH.name)


def headers(node: Node) -> list[SegmentHeader]:
    found = []
    for segment_id in node.GetSegmentation().GetSegmentIDs():
        segment = node.GetSegmentation().GetSegment(segment_id)
        segment.GetTag(TERMINOLOGY_TAG, terminology := vtk.reference(""))
        found.append(SegmentHeader(segment_id, segment.GetName() or "", str(terminology)))
    return found


def labels_by_segment(node: Node) -> dict[str, Label]:
    """The segments that are parts of the tumor, by their IDs."""
    return recognise(headers(node))


def counted_under_other_names(node: Node) -> dict[str, Label]:
    """Parts of the tumor whose names do not say so, by those names."""
    labels = labels_by_segment(node)
    counted = [header for header in headers(node) if header.id in labels]
    return {header.name: labels[header.id] for header in counted if not label_of_name(header.name)}


def _new_segment(name: str, colour: Iterable[float], terminology: str = "") -> Node:
    segment = slicer.vtkSegment()
    segment.SetName(name)
    segment.SetColor(*colour)
    if terminology:
        segment.SetTag(TERMINOLOGY_TAG, terminology)
    return segment


def _segment_of(label: Label) -> Node:
    return _new_segment(label.display_name, np.divide(label.colour, 255), terminology_entry(label.code))


def _cropped_labelmap(mask: sitk.Image, node: Node) -> Node:
    voxels = sitk.GetArrayViewFromImage(mask)
    box = boxes.bounding_box(voxels) or boxes.whole((1, 1, 1))
    return labelmap_of(voxels[box], Grid.of(mask), tuple(side.start for side in box), node)


def add_segments(node: Node, mask: sitk.Image, labels: Iterable[Label]) -> None:
    """All in one shared layer, where painting one takes the voxel from the others."""
    labelmap = _cropped_labelmap(mask, node)
    for label in sorted({*labels, *labels_in(sitk.GetArrayViewFromImage(mask))}):
        segment = _segment_of(label)
        segment.SetLabelValue(label.value)
        segment.AddRepresentation(_LABELMAP, labelmap)
        node.GetSegmentation().AddSegment(segment, label.key)
    update_names(node, mask)


def update_names(node: Node, mask: sitk.Image) -> None:
    """Label 1 is called necrosis only while enhancement surrounds it. A name of the reader's own stays."""
    name, code = naming.namings(mask)[Label.NECROSIS]
    for header in headers(node):
        if header.name in _OUR_NAMES_FOR_LABEL_1 and header.name != name:
            segment = node.GetSegmentation().GetSegment(header.id)
            segment.SetName(name)
            segment.SetTag(TERMINOLOGY_TAG, terminology_entry(code))


def add_mask_segment(node: Node, name: str, mask: sitk.Image, colour: tuple[float, ...]) -> None:
    """A segment in a layer of its own, whose ID is its name."""
    segment = _new_segment(name, colour)
    segment.AddRepresentation(_LABELMAP, _cropped_labelmap(mask != 0, node))
    node.GetSegmentation().AddSegment(segment, name)


def add_extra_segment(node: Node, extra: ExtraSegment, grid: Grid) -> str:
    """Returns its ID, which is the one that it had unless that is taken."""
    segment = _new_segment(extra.header.name, extra.colour, extra.header.terminology)
    segment.AddRepresentation(_LABELMAP, _cropped_labelmap(labels_on(extra.mask, grid), node))
    segment_id = node.GetSegmentation().GenerateUniqueSegmentID(extra.header.id)
    node.GetSegmentation().AddSegment(segment, segment_id)
    return str(segment_id)


def segment_voxels(node: Node, segment_id: str) -> Piece | None:
    """One segment as a boolean array on its own grid, or None if it has no voxels."""
    if not node.GetSegmentation().ContainsRepresentation(_LABELMAP):
        node.CreateBinaryLabelmapRepresentation()
    segment = node.GetSegmentation().GetSegment(segment_id)
    layer = segment and voxels_of(segment.GetRepresentation(_LABELMAP), node)
    return (layer[0] == segment.GetLabelValue(), layer[1]) if layer else None


def read_mask(node: Node, grid: Grid, labels: Mapping[str, Label] | None = None) -> sitk.Image:
    labels = labels_by_segment(node) if labels is None else labels
    pieces = {segment_id: piece for segment_id in labels if (piece := segment_voxels(node, segment_id))}
    return painted(pieces, labels, grid)


def read_extra_segments(node: Node, grid: Grid) -> tuple[ExtraSegment, ...]:
    labels = labels_by_segment(node)
    nothing = np.zeros((1, 1, 1), bool), grid.cropped(boxes.whole((1, 1, 1)))
    extras = []
    for header in headers(node):
        if header.id not in labels:
            colour = node.GetSegmentation().GetSegment(header.id).GetColor()
            extras.append(ExtraSegment.of(header, colour, segment_voxels(node, header.id) or nothing))
    return tuple(extras)


def write_edit(node: Node, mask: sitk.Image, edit: Edit) -> None:
    """Change only the voxels in which the edit differs from the mask as it was read."""
    logic = slicer.vtkSlicerSegmentationsModuleLogic
    changed = sitk.GetArrayViewFromImage(mask)[edit.box] != edit.labels
    corner = tuple(side.start for side in edit.box)

    def paint(segment_id: str, voxels: np.ndarray, mode: int) -> None:
        labelmap = labelmap_of(voxels, Grid.of(mask), corner, node)
        overwritten = list(labels_by_segment(node))
        logic.SetBinaryLabelmapToSegment(labelmap, node, segment_id, mode, labelmap.GetExtent(), False, overwritten)

    # Each is asked by itself, since the user may have made them overlap. Erasing rebuilds a segment's 3D surface.
    for segment_id, label in labels_by_segment(node).items():
        held = read_mask(node, Grid.of(mask).cropped(edit.box), {segment_id: label})
        if sitk.GetArrayViewFromImage(held)[changed].any():
            paint(segment_id, np.where(changed, 0, 255), logic.MODE_MERGE_MIN)
    for label in labels_in(edit.labels[changed]):
        if label not in labels_by_segment(node).values():
            segment_id = node.GetSegmentation().GenerateUniqueSegmentID(label.key)
            node.GetSegmentation().AddSegment(_segment_of(label), segment_id)
        segment_id = next(key for key, own in labels_by_segment(node).items() if own is label)
        paint(segment_id, changed & (edit.labels == label), logic.MODE_MERGE_MASK)
