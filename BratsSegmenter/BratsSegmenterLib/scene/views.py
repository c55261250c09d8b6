"""Arranging and moving the slice views."""

import numpy as np
import slicer

from bratskit.analysis.focus import tumor_focus
from bratskit.study.sequences import Sequence
from BratsSegmenterLib.scene.case import Case
from BratsSegmenterLib.scene.geometry import Node, to_ras
from BratsSegmenterLib.scene.nodes import nodes_of

LAYOUT_ID = 2018
_ROWS = ((Sequence.FLAIR, Sequence.T2), (Sequence.T1, Sequence.T1CE))
_VIEW_GROUP = 18
_FIELD_OF_VIEW_MM = 220
_STANDARD_VIEWS = ("Red", "Yellow", "Green")


def view_name(sequence: Sequence) -> str:
    return f"Brats{sequence.display_name}"


def register_layout() -> Node:
    def view(sequence: Sequence) -> str:
        properties = {
            "orientation": "Axial",
            "viewlabel": sequence.display_name,
            "viewcolor": "#8c8c8c",
            "viewgroup": _VIEW_GROUP,
        }
        inner = "".join(
            f'<property name="{name}" action="default">{value}</property>' for name, value in properties.items()
        )
        return f'<item><view class="vtkMRMLSliceNode" singletontag="{view_name(sequence)}">{inner}</view></item>'

    layout = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLLayoutNode") or slicer.mrmlScene.AddNewNodeByClass(
        "vtkMRMLLayoutNode"
    )
    if not layout.IsLayoutDescription(LAYOUT_ID):
        rows = "".join(f'<item><layout type="horizontal">{"".join(map(view, row))}</layout></item>' for row in _ROWS)
        layout.AddLayoutDescription(LAYOUT_ID, f'<layout type="vertical">{rows}</layout>')
    return layout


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


def show_case(case: Case) -> None:
    """The four sequences in linked views, centred on the tumor, under this case's mask alone."""
    for node in filter(Case.is_one, nodes_of("vtkMRMLSegmentationNode")):
        node.SetDisplayVisibility(node is case.node)
    register_layout().SetViewArrangement(LAYOUT_ID)
    for sequence in Sequence:
        _show(view_name(sequence), case.shown_volume(sequence), is_linked=True)
    jump_to(tumor_focus(case.mask()))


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
