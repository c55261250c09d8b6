"""Small things that every kind of node of ours needs."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import slicer
import vtk

from BratsSegmenterLib.scene.geometry import Node


def attribute_name(key: str) -> str:
    return f"Brats.{key}"


def recall(node: Node, key: str, default: Any = None) -> Any:
    """Plain data that is saved with the scene."""
    text = node.GetAttribute(attribute_name(key))
    return json.loads(text) if text else default


def remember(node: Node, key: str, value: Any) -> None:
    node.SetAttribute(attribute_name(key), json.dumps(value))


def nodes_of(kind: str) -> list[Node]:
    return [slicer.mrmlScene.GetNthNodeByClass(i, kind) for i in range(slicer.mrmlScene.GetNumberOfNodesByClass(kind))]


def referenced(owner: Node, role: str) -> list[Node]:
    """All the nodes that the owner refers to in one role."""
    found = (owner.GetNthNodeReference(role, index) for index in range(owner.GetNumberOfNodeReferences(role)))
    return [node for node in found if node]


def singleton(kind: str, tag: str) -> Node:
    node = slicer.mrmlScene.GetSingletonNode(tag, kind)
    if not node:
        node = getattr(slicer, kind)()
        node.SetSingletonTag(tag)
        node.SetName(tag)
        node.SetAttribute("ModuleName", tag)
        node = slicer.mrmlScene.AddNode(node)
    return node


def child_of(owner: Node, role: str, kind: str, name: str) -> Node:
    """The node that the owner refers to in a role, made if there is none."""
    if not owner.GetNodeReference(role):
        owner.SetNodeReferenceID(role, slicer.mrmlScene.AddNewNodeByClass(kind, name).GetID())
    return owner.GetNodeReference(role)


def remove(node: Node | None) -> None:
    if not node:
        return
    helpers = [node.GetDisplayNode(), node.GetStorageNode()]
    for doomed in (node, *helpers):
        if doomed and slicer.mrmlScene.IsNodePresent(doomed):
            slicer.mrmlScene.RemoveNode(doomed)


def fill_table(table: Node, header: Sequence[str], rows: Iterable[tuple[str, float | None]]) -> None:
    """A column of names and a column of numbers."""
    names, numbers, content = vtk.vtkStringArray(), vtk.vtkDoubleArray(), vtk.vtkTable()
    for name, number in rows:
        names.InsertNextValue(name)
        numbers.InsertNextValue(float("nan") if number is None else number)
    for column, title in zip((names, numbers), header, strict=True):
        column.SetName(title)
        content.AddColumn(column)
    table.SetAndObserveTable(content)
    table.SetUseColumnTitleAsColumnHeader(True)
    table.SetLocked(True)


def start_placing(markup: Node) -> None:
    """The user's next clicks in a view place this markup's points."""
    selection = slicer.mrmlScene.GetSingletonNode("Singleton", "vtkMRMLSelectionNode")
    selection.SetReferenceActivePlaceNodeClassName(markup.GetClassName())
    selection.SetActivePlaceNodeID(markup.GetID())
    interaction = slicer.mrmlScene.GetSingletonNode("Singleton", "vtkMRMLInteractionNode")
    interaction.SetPlaceModePersistence(0)
    interaction.SetCurrentInteractionMode(interaction.Place)


def is_placing() -> bool:
    interaction = slicer.mrmlScene.GetSingletonNode("Singleton", "vtkMRMLInteractionNode")
    return bool(interaction and interaction.GetCurrentInteractionMode() == interaction.Place)


def stop_placing(markup: Node) -> None:
    """Remove a markup that waited for clicks, so that the next click places nothing."""
    remove(markup)
    if interaction := slicer.mrmlScene.GetSingletonNode("Singleton", "vtkMRMLInteractionNode"):
        interaction.SetCurrentInteractionMode(interaction.ViewTransform)
