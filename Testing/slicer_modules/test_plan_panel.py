import json

import numpy as np
import pytest
import slicer

from bratskit.anatomy.brain_map import ATLAS_NOTE
from bratskit.spatial.geometry import flip_ras_lps
from BratsSegmenterLib.scene import planning, segments
from BratsSegmenterLib.scene.geometry import points_of
from Testing.slicer_modules.user import choose, click, settle, tick
from Testing.support.studies import command


@pytest.fixture
def widget(app, saved_result):
    widget = app.select("BratsSegmenter")
    click(widget, widget.segment.ui.openResultButton, pick=saved_result)
    return widget


def test_from_a_location_to_a_biopsy_that_the_surgeon_moves(widget, saved_result):
    ui = widget.plan.ui
    assert ATLAS_NOTE in ui.noteLabel.text
    click(widget, ui.locateButton)
    location = json.loads(command("locate", saved_result, "--json").stdout)
    assert (location["side"], ui.locationLabel.text) == ("left", location["summary"])
    assert ui.locationNoteLabel.isVisibleTo(widget.ui.planTab)
    assert ui.locationNoteLabel.text == ATLAS_NOTE
    assert not ui.locationDetailsLabel.isVisibleTo(widget.ui.planTab)
    click(widget, ui.locationDetailsButton)
    assert ui.locationDetailsLabel.isVisibleTo(widget.ui.planTab)
    assert "Gyri (atlas)" in ui.locationDetailsLabel.text

    click(widget, ui.sceneButton)
    case = widget.logic.case
    names = [ui.partList.item(row).text() for row in range(ui.partList.count)]
    tick(widget, ui.partList, names.index("Corticospinal tract (atlas)"))
    tick(widget, ui.partList, names.index("Vessels"), False)
    ui.opacitySlider.setValue(80)
    click(widget, ui.sceneButton)
    shown = {name for name, is_on in planning.switches(case).items() if is_on}
    assert shown == {"Brain", "Ventricles", "Margin", "Corticospinal tract (atlas)"}
    assert planning.cortex_opacity(case) == pytest.approx(0.8)
    surroundings = case.node.GetNodeReference(planning.SURROUNDINGS)
    assert all(surroundings.GetClosedSurfaceInternalRepresentation(name).GetNumberOfCells() for name in shown)
    assert not ui.avoidList.count

    click(widget, ui.biopsyButton)
    line = widget.plan.trajectory.line
    assert "of a 10 mm window" in ui.biopsyLabel.text
    assert "enhancing" in ui.planLabel.text
    first = points_of(line)
    line.SetNthControlPointPositionWorld(0, flip_ras_lps(first[0] * (-1, 1, 1)))
    settle(widget)
    assert ui.planStaleLabel.isVisibleTo(widget.ui.planTab)
    click(widget, ui.assessButton)
    assert "the other hemisphere" in ui.planLabel.text

    moved = points_of(line)
    click(widget, ui.biopsyButton)
    assert np.array_equal(points_of(line), moved)
    choose(widget, ui.entryCombo, "2")
    assert points_of(line)[1] == pytest.approx(first[1])
    assert np.linalg.norm(points_of(line)[0] - first[0]) >= 15

    widget.correct.editor.paint("edema", np.s_[20:22, 60:62, 50:52])
    settle(widget)
    assert ui.locationStaleLabel.isVisibleTo(widget.ui.planTab)
    assert not ui.biopsyLabel.text
    assert slicer.mrmlScene.IsNodePresent(line)
    assert "Margin" in {header.id for header in segments.headers(surroundings)}
