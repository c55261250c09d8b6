import numpy as np
import pytest
import slicer

from bratskit.formats.markups import write_line


def test_slicer_reads_an_exported_trajectory_as_a_line_at_the_same_place(tmp_path):
    path = tmp_path / "trajectory.mrk.json"
    write_line(np.array([30.0, -40.0, 50.0]), np.array([10.5, 20.0, 5.0]), (0, 255, 255), path)
    line = slicer.mrmlScene.GetNodeByID(slicer.modules.markups.logic().LoadMarkups(str(path)))
    assert line.IsA("vtkMRMLMarkupsLineNode")
    assert [line.GetNthControlPointLabel(index) for index in range(2)] == ["Entry", "Target"]
    assert slicer.util.arrayFromMarkupsControlPoints(line, world=True).tolist() == [[-30, 40, 50], [-10.5, -20, 5]]
    assert line.GetLineLengthWorld() == pytest.approx(np.linalg.norm([19.5, 60, 45]))
    assert line.GetDisplayNode().GetSelectedColor() == (0, 1, 1)
