"""Arranging and moving the slice views."""

from collections.abc import Iterable, Mapping

import numpy as np
import slicer

from bratskit.analysis.focus import tumor_focus
from bratskit.study.sequences import Sequence
from BratsSegmenterLib.scene.case import Case
from BratsSegmenterLib.scene.geometry import Node, to_ras
from BratsSegmenterLib.scene.nodes import nodes_of

LAYOUT_ID = 2018
COMPARISON_LAYOUT_ID = 2019
COMPARISON_VIEWS = ("BratsEarlier", "BratsLater", "BratsChange")
_ROWS = ((Sequence.FLAIR, Sequence.T2), (Sequence.T1, Sequence.T1CE))
_FIELD_OF_VIEW_MM = 220
_STANDARD_VIEWS = ("Red", "Yellow", "Green")


def view_name(sequence: Sequence) -> str:
    return f"Brats{sequence.display_name}"


def register_layout() -> Node:
    layout = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLLayoutNode") or slicer.mrmlScene.AddNewNodeByClass(
        "vtkMRMLLayoutNode"
    )
    layouts = {
        LAYOUT_ID: [{view_name(sequence): sequence.display_name for sequence in row} for row in _ROWS],
        COMPARISON_LAYOUT_ID: [{name: name.removeprefix("Brats") for name in COMPARISON_VIEWS}],
    }
    for layout_id, rows in layouts.items():
        if not layout.IsLayoutDescription(layout_id):
            layout.AddLayoutDescription(layout_id, _description(rows, view_group=layout_id % 100))
    return layout


def _description(rows: list[dict[str, str]], view_group: int) -> str:
    """Each row has the labels of its views, by their names. Views are linked within their group."""

    def view(name: str, label: str) -> str:
        properties = {"orientation": "Axial", "viewlabel": label, "viewcolor": "#8c8c8c", "viewgroup": view_group}
        inner = "".join(f'<property name="{key}" action="default">{properties[key]}</property>' for key in properties)
        return f'<item><view class="vtkMRMLSliceNode" singletontag="{name}">{inner}</view></item>'

    views = ["".join(map(view, row, row.values())) for row in rows]
    items = "".join(f'<item><layout type="horizontal">{row}</layout></item>' for row in views)
    return f'<layout type="vertical">{items}</layout>'


def _show(name: str, volume: Node | None, is_linked: bool) -> None:
    """Without a main window there are no views, and nothing happens."""
    layers, view = (
        slicer.mrmlScene.GetSingletonNode(name, kind) for kind in ("vtkMRMLSliceCompositeNode", "vtkMRMLSliceNode")
    )
    if layers and view:
        layers.SetBackgroundVolumeID(volume and volume.GetID())
        layers.SetLinkedControl(is_linked)
        layers.SetHotLinkedControl(is_linked)
        width, height, depth = view.GetFieldOfView()
        zoom = _FIELD_OF_VIEW_MM / min(width, height)
        view.SetFieldOfView(width * zoom, height * zoom, depth)


def show_only(case: Case | None) -> None:
    """No other result's mask, lines or surroundings may lie over this one's images."""
    for node in filter(Case.is_one, nodes_of("vtkMRMLSegmentationNode")):
        for drawn in (node, *Case(node).own_nodes()):
            if drawn.IsA("vtkMRMLSegmentationNode") or drawn.IsA("vtkMRMLMarkupsNode"):
                drawn.SetDisplayVisibility(case is not None and node is case.node)


def show_sequences(volumes: Mapping[Sequence, Node | None]) -> None:
    register_layout().SetViewArrangement(LAYOUT_ID)
    for sequence in Sequence:
        _show(view_name(sequence), volumes.get(sequence), is_linked=True)


def show_case(case: Case) -> None:
    """The four sequences in linked views, centred on the tumor, under this case's mask alone."""
    show_only(case)
    show_sequences({sequence: case.shown_volume(sequence) for sequence in Sequence})
    jump_to(tumor_focus(case.mask()))


def show_comparison(volumes: Iterable[Node], labels: Iterable[str]) -> None:
    """The three linked views of an earlier exam, a later one and their difference, under no result's own mask."""
    show_only(None)
    register_layout().SetViewArrangement(COMPARISON_LAYOUT_ID)
    for name, volume, label in zip(COMPARISON_VIEWS, volumes, labels, strict=True):
        _show(name, volume, is_linked=True)
        if view := slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceNode"):
            view.SetLayoutLabel(label)


def is_comparing() -> bool:
    return bool(register_layout().GetViewArrangement() == COMPARISON_LAYOUT_ID)


def show_in_3d(case: Case, focus: np.ndarray) -> None:
    layout = register_layout()
    layout.SetViewArrangement(layout.SlicerLayoutFourUpView)
    for name in _STANDARD_VIEWS:
        _show(name, case.shown_volume(case.reference), is_linked=False)
    jump_to(focus)
    for view in nodes_of("vtkMRMLViewNode"):
        view.SetBoxVisible(False)
    for camera in nodes_of("vtkMRMLCameraNode"):
        outward = np.subtract(camera.GetPosition(), camera.GetFocalPoint())
        camera.SetFocalPoint(*to_ras(focus))
        camera.SetPosition(*to_ras(focus) + outward)
        camera.ResetClippingRange()


def jump_to(point: np.ndarray) -> None:
    for view in nodes_of("vtkMRMLSliceNode"):
        view.JumpSliceByCentering(*to_ras(point))


def overlay(volume: Node | None) -> None:
    for layers in nodes_of("vtkMRMLSliceCompositeNode"):
        layers.SetForegroundVolumeID(volume and volume.GetID())
        layers.SetForegroundOpacity(0.7)


def follow(entry: np.ndarray, target: np.ndarray, share: float) -> None:
    """Red looks down the trajectory, a share of the way along it; yellow and green each hold the whole of it."""
    along = to_ras(target - entry) / np.linalg.norm(target - entry)
    sideways = np.cross(along, np.eye(3)[np.abs(along).argmin()])
    sideways /= np.linalg.norm(sideways)
    third = np.cross(along, sideways)
    for name, (normal, across) in zip(
        _STANDARD_VIEWS, ((along, sideways), (sideways, third), (third, -sideways)), strict=True
    ):
        if view := slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceNode"):
            view.SetSliceToRASByNTP(*normal, *across, *to_ras(entry + share * (target - entry)), 0)


def stop_following() -> None:
    for name in _STANDARD_VIEWS:
        if view := slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceNode"):
            view.SetOrientationToDefault()
