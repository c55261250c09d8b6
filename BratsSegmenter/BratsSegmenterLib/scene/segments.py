"""Reading and writing a segmentation node as one label image."""

from collections.abc import Iterable, Mapping

import numpy as np
import SimpleITK as sitk
import slicer
import vtk

from bratskit.analysis.corrections import Edit
from bratskit.segmentation.labels import PAINT_ORDER, Label, label_of_segment, labels_in
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, labels_on
from BratsSegmenterLib.scene.geometry import Node, labelmap_of, voxels_of

TERMINOLOGY_TAG = "TerminologyEntry"
_LABELMAP = slicer.vtkSegmentationConverter.GetSegmentationBinaryLabelmapRepresentationName()


def segment_tag(segment: Node, name: str) -> str:
    segment.GetTag(name, value := vtk.reference(""))
    return str(value)


def labels_by_segment(node: Node) -> dict[str, Label]:
    """The segments that are ours, by their IDs."""
    segments = {key: node.GetSegmentation().GetSegment(key) for key in node.GetSegmentation().GetSegmentIDs()}
    found = {key: label_of_segment(key, s.GetName(), segment_tag(s, TERMINOLOGY_TAG)) for key, s in segments.items()}
    return {key: label for key, label in found.items() if label}


def _new_segment(label: Label) -> Node:
    segment = slicer.vtkSegment()
    segment.SetName(label.display_name)
    segment.SetColor(*(part / 255 for part in label.colour))
    segment.SetTag(TERMINOLOGY_TAG, label.terminology_entry)
    return segment


def add_segments(node: Node, mask: sitk.Image, labels: Iterable[Label]) -> None:
    """All in one shared layer, where painting one takes the voxel from the others."""
    voxels = sitk.GetArrayViewFromImage(mask)
    box = boxes.bounding_box(voxels) or boxes.whole((1, 1, 1))
    labelmap = labelmap_of(voxels[box], Grid.of(mask), tuple(side.start for side in box), node)
    for label in sorted({*labels, *labels_in(voxels[box])}):
        segment = _new_segment(label)
        segment.SetLabelValue(label.value)
        segment.AddRepresentation(_LABELMAP, labelmap)
        node.GetSegmentation().AddSegment(segment, label.key)


def segment_voxels(node: Node, segment_id: str) -> tuple[np.ndarray, Grid] | None:
    """One segment as a boolean array on its own grid, or None if it has no voxels."""
    if not node.GetSegmentation().ContainsRepresentation(_LABELMAP):
        node.CreateBinaryLabelmapRepresentation()
    segment = node.GetSegmentation().GetSegment(segment_id)
    layer = segment and voxels_of(segment.GetRepresentation(_LABELMAP), node)
    return (layer[0] == segment.GetLabelValue(), layer[1]) if layer else None


def read_mask(node: Node, grid: Grid, labels: Mapping[str, Label] | None = None) -> sitk.Image:
    mask = np.zeros(grid.shape, np.uint8)
    labels = labels_by_segment(node) if labels is None else labels
    for segment_id in sorted(labels, key=lambda key: PAINT_ORDER.index(labels[key])):
        if found := segment_voxels(node, segment_id):
            inside, own_grid = found
            if not (box := grid.box_of(own_grid)):
                box, inside = (
                    boxes.whole(grid.shape),
                    sitk.GetArrayFromImage(labels_on(own_grid.image(inside), grid)) > 0,
                )
            mask[box][inside] = labels[segment_id]
    return grid.image(mask)


def write_edit(node: Node, mask: sitk.Image, edit: Edit) -> None:
    """Change only the voxels in which the edit differs from the mask as it was read."""
    before, logic = sitk.GetArrayViewFromImage(mask)[edit.box], slicer.vtkSlicerSegmentationsModuleLogic
    changed, corner = before != edit.labels, tuple(side.start for side in edit.box)

    def paint(segment_id: str, voxels: np.ndarray, mode: int) -> None:
        labelmap = labelmap_of(voxels, Grid.of(mask), corner, node)
        logic.SetBinaryLabelmapToSegment(
            labelmap, node, segment_id, mode, labelmap.GetExtent(), False, list(labels_by_segment(node))
        )

    # Erasing from every segment also clears any that the user had made overlap.
    for segment_id in labels_by_segment(node):
        paint(segment_id, ~changed * np.uint8(255), logic.MODE_MERGE_MIN)
    for label in labels_in(edit.labels[changed]):
        if label not in labels_by_segment(node).values():
            node.GetSegmentation().AddSegment(
                _new_segment(label), node.GetSegmentation().GenerateUniqueSegmentID(label.key)
            )
        segment_id = next(key for key, own in labels_by_segment(node).items() if own is label)
        paint(segment_id, changed & (edit.labels == label), logic.MODE_MERGE_MASK)


def add_mask_segment(node: Node, name: str, mask: sitk.Image, colour: tuple[float, ...]) -> None:
    segment = slicer.vtkSegment()
    segment.SetName(name)
    segment.SetColor(*colour)
    segment.AddRepresentation(
        _LABELMAP, labelmap_of(sitk.GetArrayViewFromImage(mask) > 0, Grid.of(mask), (0, 0, 0), node)
    )
    node.GetSegmentation().AddSegment(segment, name)
