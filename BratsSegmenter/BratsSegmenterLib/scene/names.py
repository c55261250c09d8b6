"""Naming a result after its patient and its date, so that two are told apart at a glance."""

import datetime
import os
import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path

import slicer

from bratskit.study.names import read_name
from bratskit.timeline.quantities import day_in_words
from BratsSegmenterLib.scene import nodes
from BratsSegmenterLib.scene.case import Case
from BratsSegmenterLib.scene.geometry import Node

SUBJECT = "Subject"
_GIVEN_NAME = "GivenName"
_LAST_WORD = re.compile(r"[\W_]*[^\W_]*$")


def numbered_subject(age_years: float | None) -> str:
    """For a study with no name of the user's. A PACS names its folders after the patient, so those are not used."""
    known = [nodes.recall(node, SUBJECT, "") for node in nodes.nodes_of("vtkMRMLDisplayableNode")]
    taken = {subject.partition(" (")[0] for subject in known}
    name = next(name for number in count(1) if (name := f"Study {number}") not in taken)
    return f"{name} ({age_years:.0f} y)" if age_years else name


def folder_subject(location: str | Path) -> str:
    """The name of a folder or zip, or of the folder that another file lies in."""
    path = Path(location).resolve()
    return path.parent.name if path.is_file() and path.suffix != ".zip" else path.name.removesuffix(".zip")


def subject_of(volumes: Iterable[Node]) -> str | None:
    """What the volumes were loaded as, or else the words that all of their names begin with."""
    each = list(volumes)
    if loaded_as := next(filter(None, (nodes.recall(volume, SUBJECT) for volume in each)), None):
        return str(loaded_as)
    shared = os.path.commonprefix([volume.GetName() for volume in each])  # noqa: RUF071 (these are no paths)
    stem = _LAST_WORD.sub("", shared, count=1)
    # Slicer's DICOM module begins each name with the series' number.
    is_telling = len(stem) > 2 and not read_name(stem).weighting
    return stem if is_telling else None


def name_case(case: Case, subject: str | None = None, day: datetime.date | None = None) -> None:
    """Name it, or name it again for a new date, with the nodes that bear its name. A name of the user's stays."""
    node = case.node
    if subject:
        nodes.remember(node, SUBJECT, subject)
    elif node.GetName() != nodes.recall(node, _GIVEN_NAME):
        return
    old = node.GetName()
    wanted = nodes.recall(node, SUBJECT) + (f", {day_in_words(day)}" if day else "")
    taken = {other.GetName() for other in nodes.nodes_of("vtkMRMLSegmentationNode") if other is not node}
    candidates = (f"{wanted} ({number})" if number > 1 else wanted for number in count(1))
    new = next(name for name in candidates if name not in taken)
    node.SetName(new)
    nodes.remember(node, _GIVEN_NAME, new)
    for own in case.own_nodes():
        if own.GetName().startswith(f"{old} "):
            own.SetName(new + own.GetName().removeprefix(old))
    tree = slicer.mrmlScene.GetSubjectHierarchyNode()
    if folder := tree.GetItemChildWithName(tree.GetSceneItemID(), f"{old} data"):
        tree.SetItemName(folder, f"{new} data")
