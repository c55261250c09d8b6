"""An earlier exam, aligned, beside a later one and the map of their difference, in three linked views."""

from collections.abc import Sequence as Several

import numpy as np
import SimpleITK as sitk
import slicer

from bratskit.segmentation.labels import labels_in
from bratskit.spatial.geometry import moved_image
from bratskit.spatial.points import moved_points
from bratskit.study.sequences import Sequence
from bratskit.timeline.change_map import COLOURS, change_map, mapped_region, shared_sequence
from bratskit.timeline.overview import VisitOverview
from BratsSegmenterLib.scene import nodes, segments, views
from BratsSegmenterLib.scene.case import ANATOMY, IS_DERIVED, ORIGINAL, Case
from BratsSegmenterLib.scene.geometry import Node, add_volume, to_world

_IS_COMPARISON = "Comparison"
_CHANGE_OPACITY = 0.6


def show(earlier: Case, later: Case, visits: Several[VisitOverview]) -> None:
    """`visits` are those of the two. Copies are shown, so that no result moves, and none is saved with the scene."""
    first, second = visits
    later_to_world = to_world(later.volume(ORIGINAL))
    matrix = later_to_world @ first.matrix_to(second) @ np.linalg.inv(to_world(earlier.volume(ORIGINAL)))
    shared = [s for s in Sequence if all(case.node.GetNodeReference(s.value) for case in (earlier, later))]
    sequence = shared_sequence(shared, second.basis)
    role = sequence.value if sequence else ANATOMY
    clear()
    images = (moved_image(earlier.image(role), matrix), later.image(role))
    names = [f"{case.volume(role).GetName()}, compared" for case in (earlier, later)]
    first_volume, second_volume = _alike_in_brightness(images, names)
    views.show_comparison((first_volume, second_volume, second_volume), (first.name, second.name, "Change"))

    before = moved_image(earlier.mask(), matrix)
    after = later.mask()
    earlier_view, later_view, change_view = views.COMPARISON_VIEWS
    for mask, view in ((before, earlier_view), (after, later_view)):
        outline = _segmentation(view, opacity=0)
        segments.add_segments(outline, mask, labels_in(sitk.GetArrayViewFromImage(mask)))
    changes = change_map(before, after, mapped_region(second.basis))
    tints = _segmentation(change_view, _CHANGE_OPACITY)
    for change, colour in COLOURS.items():
        shares = tuple(channel / 255 for channel in colour)
        segments.add_mask_segment(tints, change.name.capitalize(), changes == change.value, shares)
    views.jump_to(moved_points(second.focus, later_to_world))


def copies() -> list[Node]:
    """The nodes that the comparison has made."""
    return [node for node in nodes.nodes_of("vtkMRMLDisplayableNode") if nodes.recall(node, _IS_COMPARISON)]


def clear() -> None:
    for node in copies():
        nodes.remove(node)


def _alike_in_brightness(images: Several[sitk.Image], names: Several[str]) -> list[Node]:
    """Normal brain is the same grey in both. Slicer's own window would follow the tumor, and hide its change."""
    samples = [sitk.GetArrayViewFromImage(image)[::3, ::3, ::3] for image in images]
    levels = [np.quantile(sample[sample != 0], [0.5, 0.999]) for sample in samples]
    white = max(brightest / median for median, brightest in levels)
    volumes = []
    for image, name, (median, _) in zip(images, names, levels, strict=True):
        volume = add_volume(image, name)
        _mark_temporary(volume)
        volume.GetDisplayNode().SetAutoWindowLevel(False)
        volume.GetDisplayNode().SetWindowLevelMinMax(0, white * median)
        volumes.append(volume)
    return volumes


def _segmentation(view_name: str, opacity: float) -> Node:
    """One that shows in a single view."""
    node = slicer.vtkMRMLSegmentationNode()
    node.SetName(view_name)
    node.SetHideFromEditors(True)
    slicer.mrmlScene.AddNode(node)
    node.CreateDefaultDisplayNodes()
    _mark_temporary(node)
    node.GetDisplayNode().SetOpacity2DFill(opacity)
    if view := slicer.mrmlScene.GetSingletonNode(view_name, "vtkMRMLSliceNode"):
        node.GetDisplayNode().AddViewNodeID(view.GetID())
    return node


def _mark_temporary(node: Node) -> None:
    nodes.remember(node, _IS_COMPARISON, True)
    nodes.remember(node, IS_DERIVED, True)
    node.SetSaveWithScene(False)
    node.GetDisplayNode().SetSaveWithScene(False)
