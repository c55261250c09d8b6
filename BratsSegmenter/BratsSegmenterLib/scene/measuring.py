"""Measurements that follow edits: a table of volumes, and RANO diameters as lines that the user may move."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import SimpleITK as sitk
import slicer

from bratskit.analysis.lesions import Lesion
from bratskit.analysis.measurements import MAX_TARGETS, Measurements, measure
from bratskit.base.choices import Plane
from bratskit.base.errors import BratsError
from bratskit.segmentation.volumes import VOLUME_NAMES
from BratsSegmenterLib.scene import nodes
from BratsSegmenterLib.scene.case import Case
from BratsSegmenterLib.scene.geometry import Node, points_of, set_points

_LINE_ROLE = "diameter"
_KINDS = ("long", "perpendicular")
_NEAR_MM = 5


def volume_table(case: Case) -> Node:
    return nodes.child_of(case.node, "volumes", "vtkMRMLTableNode", f"{case.node.GetName()} volumes")


def diameter_lines(case: Case) -> list[Node]:
    lines = (
        case.node.GetNthNodeReference(_LINE_ROLE, i) for i in range(case.node.GetNumberOfNodeReferences(_LINE_ROLE))
    )
    return [line for line in lines if line]


def _local_points(line: Node) -> list[list[float]]:
    return [list(line.GetNthControlPointPosition(i)) for i in range(line.GetNumberOfControlPoints())]


def is_moved_by_hand(line: Node) -> bool:
    placed, now = nodes.recall(line, "Placed"), _local_points(line)
    return len(now) == 2 and not np.allclose(placed, now, atol=0.01)


def _nearest(lesions: list[Lesion], point: np.ndarray) -> int | None:
    """The number of the lesion at or near a point."""
    distances = {
        number: lesion.grid.distances_mm(point)[lesion.labels > 0].min()
        for number, lesion in enumerate(lesions, 1)
        if lesion.grid.with_margin(_NEAR_MM).covers(point)
    }
    return min(distances, key=distances.__getitem__, default=None)


def choose_targets(case: Case, measurements: Measurements, numbers: Iterable[int] | None) -> None:
    """Targets are kept as places, since an edit may renumber the lesions. None goes back to the largest."""
    lesions = None if numbers is None else [measurements.lesions[number - 1] for number in numbers]
    if lesions and len(lesions) > MAX_TARGETS:
        raise BratsError(f"RANO sums at most {MAX_TARGETS} targets.")
    grid = case.grid
    nodes.remember(case.node, "Targets", lesions and [grid.indices(lesion.long.mean(0)).tolist() for lesion in lesions])


def reset_lines(case: Case) -> None:
    for line in diameter_lines(case):
        nodes.remove(line)


def update_measurements(case: Case, mask: sitk.Image) -> Measurements:
    """A line that the user has moved is never moved back, and its length replaces the computed one."""
    found = measure(mask, case.context, plane=nodes.recall(case.node, "Plane", Plane.AXIAL))
    if (chosen := nodes.recall(case.node, "Targets")) is not None:
        numbers = {_nearest(found.lesions, case.grid.points(np.array(index))) for index in chosen}
        found = replace(found, targets=sorted(n for n in numbers if n and found.lesions[n - 1].is_measurable))
    lesions, spare, by_hand = list(found.lesions), [], set()
    for line in diameter_lines(case):
        if not is_moved_by_hand(line):
            spare.append(line)
        elif number := _nearest(lesions, points_of(line).mean(0)):
            kind = nodes.recall(line, "Kind")
            ends: dict[str, Any] = {kind: points_of(line)}
            lesions[number - 1] = replace(lesions[number - 1], **ends)
            by_hand.add((number, kind))
    for number in found.targets:
        for kind in _KINDS:
            if (number, kind) not in by_hand:
                _place(
                    spare.pop(0) if spare else _new_line(case),
                    f"L{number} {kind}",
                    kind,
                    getattr(lesions[number - 1], kind),
                )
    for line in spare:
        nodes.remove(line)
    rows = [(name, found.volumes_ml[key]) for key, name in VOLUME_NAMES.items()] + [("Cavity", found.cavity_ml)] * bool(
        found.cavity_ml
    )
    nodes.fill_table(volume_table(case), ("Region", "Volume (mL)"), (row for row in rows if row[1] is not None))
    return replace(found, lesions=lesions)


def _new_line(case: Case) -> Node:
    line = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLMarkupsLineNode")
    line.CreateDefaultDisplayNodes()
    line.GetDisplayNode().SetSelectedColor(0, 0.86, 1)
    line.GetDisplayNode().SetVisibility3D(False)
    line.SetAndObserveTransformNodeID(case.node.GetTransformNodeID())
    case.node.AddNodeReferenceID(_LINE_ROLE, line.GetID())
    case.file_under_case(line)
    return line


def _place(line: Node, name: str, kind: str, ends: np.ndarray) -> None:
    line.SetName(name)
    if points_of(line).shape != ends.shape or not np.allclose(points_of(line), ends, atol=1e-3):
        set_points(line, ends)
    nodes.remember(line, "Kind", kind)
    nodes.remember(line, "Placed", _local_points(line))
