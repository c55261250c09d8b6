from dataclasses import replace

import numpy as np
import SimpleITK as sitk
import slicer

import bratskit
from bratskit.analysis.corrections import Edit
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, labels_on
from BratsSegmenterLib.scene import segments
from Testing.slicer_modules.user import choose, click, click_in_view
from Testing.support.studies import array, deepest_point


def test_a_click_and_a_scribble_mend_as_python_does_and_can_be_undone(app, exam, tmp_path):
    labels = sitk.ChangeLabel(exam.labels, {2: 0})
    lacking = replace(exam, labels=labels, original=labels)
    bratskit.save_result(lacking, tmp_path)
    widget = app.select("BratsSegmenter")
    click(widget, widget.segment.ui.openResultButton, pick=tmp_path)
    widget.ui.tabs.setCurrentWidget(widget.ui.correctTab)
    ui = widget.correct.ui
    point = deepest_point(exam.labels == 2)

    def shows(expected):
        return np.array_equal(array(widget.logic.case.mask()), array(labels_on(expected, widget.logic.case.grid)))

    choose(widget, ui.labelCombo, "edema")
    click(widget, ui.mendButton)
    click_in_view(widget, point)
    once = lacking.correct(point, "edema")
    assert widget.status.messageLabel.text.startswith("Changed")
    assert shows(once.labels)

    choose(widget, ui.labelCombo, "none")
    click_in_view(widget, point)
    assert shows(once.correct(point, None).labels)
    for _ in range(2):
        click(widget, ui.undoButton)
    assert shows(labels)

    scribble = [point, point + np.array([0, 0, 3])]
    choose(widget, ui.labelCombo, "edema")
    click(widget, ui.scribbleButton)
    click_in_view(widget, *scribble)
    assert shows(lacking.correct(scribble, "edema").labels)


def test_an_edit_clears_overlapping_segments_and_rebuilds_only_their_surfaces(app):
    voxels = np.zeros((12, 12, 12), np.uint8)
    voxels[1:4, 1:11, 1:11] = bratskit.Label.NECROSIS
    voxels[6:11, 1:11, 1:11] = bratskit.Label.EDEMA
    grid = Grid(voxels.shape, np.eye(4))
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode")
    segments.add_segments(node, grid.image(voxels), ())
    segments.add_mask_segment(node, "Enhancing tumor", grid.image(voxels == bratskit.Label.EDEMA), (1, 1, 0))
    node.CreateClosedSurfaceRepresentation()
    surface_time = node.GetClosedSurfaceInternalRepresentation("necrosis").GetMTime()
    mask = segments.read_mask(node, grid)
    wanted = array(mask).copy()
    wanted[8:] = 0

    segments.write_edit(node, mask, Edit(boxes.whole(grid.shape), wanted))
    assert np.array_equal(array(segments.read_mask(node, grid)), wanted)
    assert node.GetClosedSurfaceInternalRepresentation("necrosis").GetMTime() == surface_time
