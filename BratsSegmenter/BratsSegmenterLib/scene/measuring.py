"""Measurements that follow edits: a table of volumes, and RANO diameters as lines that the user may move."""

from dataclasses import replace

import numpy as np
import slicer

from bratskit.analysis.measurements import Measurements
from bratskit.analysis.measuring_choices import HandDiameter, MeasuringChoices
from bratskit.base.choices import Basis, DiameterKind, Plane
from bratskit.report.wording import volume_headings
from bratskit.spatial.geometry import plane_axes
from bratskit.spatial.points import as_point
from BratsSegmenterLib.scene import nodes
from BratsSegmenterLib.scene.case import Case
from BratsSegmenterLib.scene.geometry import Node, points_of, set_points

_LINE_ROLE = "diameter"
# Of the screen. Slicer's usual handles hide the border that they are to be set on.
_HANDLE_PERCENT = 1.5


def volume_table(case: Case) -> Node:
    return nodes.child_of(case.node, "volumes", "vtkMRMLTableNode", f"{case.node.GetName()} volumes")


def diameter_lines(case: Case) -> list[Node]:
    return nodes.referenced(case.node, _LINE_ROLE)


def hand_diameters(case: Case) -> tuple[HandDiameter, ...]:
    return tuple(_as_diameter(line) for line in diameter_lines(case) if _is_moved_by_hand(line))


def add_hand_diameter(case: Case, diameter: HandDiameter) -> None:
    line = _new_line(case)
    line.SetName(f"{diameter.kind}, by hand")
    _place(line, diameter)


def choose(case: Case, choices: MeasuringChoices) -> None:
    """Keep the plane, the basis and the targets. The diameters are kept as their lines."""
    case.update_work(measuring=replace(choices, diameters=()))


def reset(case: Case) -> None:
    """Back to the computed diameters and the largest lesions."""
    for line in diameter_lines(case):
        nodes.remove(line)
    choose(case, replace(case.work.measuring, targets=None, flair_targets=None))


def show_measurements(case: Case, found: Measurements) -> None:
    """Fill the table, and draw each target's diameters. A line that the user has moved is never moved back."""
    spare = []
    for line in diameter_lines(case):
        if _is_moved_by_hand(line):
            diameter = _as_diameter(line)
            line.SetDisplayVisibility(diameter.plane is found.plane and diameter.basis in found.basis.kinds)
            _label(line, "by hand: ")
        else:
            spare.append(line)
    for number in found.drawn:
        lesion = found.lesions[number - 1]
        for kind in DiameterKind:
            if kind not in lesion.set_by_hand:
                line = spare.pop(0) if spare else _new_line(case)
                line.SetName(f"L{number} {kind}")
                start, end = map(as_point, lesion.diameter(kind))
                _place(line, HandDiameter(kind, (start, end), found.plane, lesion.basis))
                nodes.remember(line, "Placed", _local_points(line))
                _label(line, f"{number}: ")
    for line in spare:
        nodes.remove(line)
    _fill_table(case, found)


def _label(line: Node, prefix: str) -> None:
    """At the upper right end. Slicer's own stand at the middle, where those of two diameters cover each other."""
    right, down, _normal = plane_axes(Plane(nodes.recall(line, "Plane"))).T
    labelled = int(np.argmax(points_of(line) @ (right - down)))
    line.SetNthControlPointLabel(labelled, f"{prefix}{line.GetLineLengthWorld():.1f} mm")
    line.SetNthControlPointLabel(1 - labelled, "")
    display = line.GetDisplayNode()
    display.SetPropertiesLabelVisibility(False)
    display.SetPointLabelsVisibility(True)


def _fill_table(case: Case, found: Measurements) -> None:
    rows = [(volume_headings(found)[key], ml) for key, ml in found.volumes_ml.items() if ml is not None]
    if found.cavity_ml:
        rows.append(("Cavity", found.cavity_ml))
    heading = "At least (mL)" if found.context.is_cut_off else "Volume (mL)"
    nodes.fill_table(volume_table(case), ("Region", heading), [(name, _as_read(ml)) for name, ml in rows])


def _as_read(volume_ml: float) -> float:
    """No mask is more exact than this."""
    return round(volume_ml, 2 if volume_ml < 1 else 1)


def _local_points(line: Node) -> list[list[float]]:
    return [list(line.GetNthControlPointPosition(index)) for index in range(line.GetNumberOfControlPoints())]


def _is_moved_by_hand(line: Node) -> bool:
    """`Placed` is where the computed diameter was put. A line that a result folder brought has no such place."""
    placed = nodes.recall(line, "Placed")
    return len(points_of(line)) == 2 and not (placed and np.allclose(placed, _local_points(line), atol=0.01))


def _as_diameter(line: Node) -> HandDiameter:
    start, end = map(as_point, points_of(line))
    kind = DiameterKind(nodes.recall(line, "Kind"))
    return HandDiameter(kind, (start, end), Plane(nodes.recall(line, "Plane")), Basis(nodes.recall(line, "Basis")))


def _new_line(case: Case) -> Node:
    line = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLMarkupsLineNode")
    line.CreateDefaultDisplayNodes()
    line.GetDisplayNode().SetSelectedColor(0, 0.86, 1)
    line.GetDisplayNode().SetVisibility3D(False)
    line.GetDisplayNode().SetGlyphScale(_HANDLE_PERCENT)
    line.SetAndObserveTransformNodeID(case.node.GetTransformNodeID())
    case.node.AddNodeReferenceID(_LINE_ROLE, line.GetID())
    case.file_under_case(line)
    return line


def _place(line: Node, diameter: HandDiameter) -> None:
    ends = np.array(diameter.ends)
    if points_of(line).shape != ends.shape or not np.allclose(points_of(line), ends, atol=1e-3):
        set_points(line, ends)
    nodes.remember(line, "Kind", diameter.kind)
    nodes.remember(line, "Plane", diameter.plane)
    nodes.remember(line, "Basis", diameter.basis)
