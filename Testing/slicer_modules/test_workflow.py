"""The whole path through the real widgets. BRATSKIT_SCREENSHOTS names a folder for pictures of the panels."""

import csv
import json
import os
from pathlib import Path

import numpy as np
import pydicom
import pytest
import slicer

import bratskit
from bratskit import Label
from bratskit.analysis.focus import tumor_focus
from bratskit.storage.result_folder import load_result
from BratsSegmenterLib.scene import geometry, measuring
from Testing.slicer_modules.desktop.widgets import qMRMLTableView
from Testing.slicer_modules.user import add_vessel, choose, click, click_in_view, press, settle, tick
from Testing.support.dicom_writer import IDENTIFIERS, write_exam
from Testing.support.studies import agreement, array


def show_tab(widget, name):
    widget.ui.tabs.setCurrentWidget(getattr(widget.ui, f"{name}Tab"))
    return getattr(widget, name).ui


def screenshot(widget, name):
    if folder := os.environ.get("BRATSKIT_SCREENSHOTS"):
        for table in widget.parent.findChildren(qMRMLTableView):
            table.show_node()
        slicer.app.processEvents()
        widget.parent.resize(440, widget.parent.heightForWidth(440))
        widget.parent.grab().save(str(Path(folder, f"{name}.png")))


def test_from_a_dicom_folder_to_a_reopened_scene(app, images, clean, tmp_path):
    write_exam(images, tmp_path / "exam", **{name: {"PatientAge": "059Y"} for name in images})
    focus, expected = tumor_focus(clean.labels), clean.summary()["volumes_ml"]
    widget = app.select("BratsSegmenter")

    def voxels():
        return array(widget.logic.case.mask())

    ui = show_tab(widget, "segment")
    choose(widget, ui.deviceCombo, "cpu")
    click(widget, ui.loadStudyButton, pick=tmp_path / "exam")
    assert ui.t1ceSelector.currentText == "Study 1 (59 y) T1ce"
    click(widget, ui.applyButton)
    assert agreement(widget.logic.case.mask(), clean.labels) == 1
    assert widget.ui.volumeTable.rows()["Whole tumor"] == pytest.approx(expected["whole"], abs=0.05)
    assert "CPU" in ui.deviceLabel.text
    assert "T1ce: DICOM series 9" in ui.summaryLabel.text
    screenshot(widget, "segment")

    ui = show_tab(widget, "correct")
    click(widget, ui.uncertaintyBox)
    assert app.mrml.views["BratsT2"].GetSliceCompositeNode().GetForegroundVolumeID()
    press(widget, "N")
    view = app.mrml.views["BratsFLAIR"].GetSliceNode()
    assert view.GetSliceOffset() == pytest.approx(widget.correct.reviewing.places[0].centre[2])
    press(widget, "D")
    assert np.array_equal(voxels(), array(clean.labels))
    press(widget, "C")
    accepted = voxels()
    assert [ui.placeList.item(row).text().split()[1] for row in range(2)] == ["rejected:", "accepted:"]
    assert widget.ui.changeLabel.text.startswith("Edited")
    screenshot(widget, "correct")
    click(widget, ui.secondButton)
    assert ui.placeList.currentRow == 0

    for amount in (60, 90, 0):
        ui.sizeSlider.setValue(amount)
        settle(widget)
        assert ((voxels() > 0).sum() > (accepted > 0).sum()) == (amount > 0)
    assert np.array_equal(voxels(), accepted)
    click(widget, ui.deleteButton)
    click_in_view(widget, focus)
    assert widget.ui.volumeTable.rows()["Tumor core"] == 0
    click(widget, ui.undoButton)
    assert np.array_equal(voxels(), accepted)
    choose(widget, ui.labelCombo, "cavity")
    click(widget, ui.relabelButton)
    click_in_view(widget, focus)
    assert widget.ui.volumeTable.rows()["Cavity"] == pytest.approx(expected["necrosis"], rel=0.1)
    click(widget, ui.undoButton)
    widget.correct.editor.paint("enhancing", np.s_[30:42, 70:82, 25:37])
    settle(widget)
    assert widget.ui.volumeTable.rows()["Enhancing tumor"] == pytest.approx(
        (accepted == Label.ENHANCING).sum() / 1000 + 1.728, abs=0.05
    )
    edited = voxels()

    ui = show_tab(widget, "measure")
    assert "rim only" in ui.lesionList.item(0).text()
    tick(widget, ui.lesionList, 0)
    assert (ui.lesionList.count, len(measuring.diameter_lines(widget.logic.case))) == (2, 4)
    tick(widget, ui.lesionList, 1, False)
    long, perpendicular = measuring.diameter_lines(widget.logic.case)
    geometry.set_points(long, focus + np.array([[0, -10, 0], [0, 10, 0]]))
    settle(widget)
    assert ui.lesionList.item(0).text().startswith("1. 20.0 \N{MULTIPLICATION SIGN}")
    assert [long.GetNthControlPointLabel(end) for end in range(2)] == ["by hand: 20.0 mm", ""]
    assert int(ui.sumLabel.text.split()[-2]) == pytest.approx(20 * perpendicular.GetLineLengthWorld(), abs=0.6)
    screenshot(widget, "measure")

    ui = show_tab(widget, "plan")
    click(widget, ui.sceneButton)
    assert (
        widget.logic.case.node.GetNodeReference("surroundings")
        .GetClosedSurfaceInternalRepresentation("Margin")
        .GetNumberOfCells()
    )
    click(widget, ui.placeButton)
    click_in_view(widget, focus + np.array([0, 0, 50]), focus)
    click(widget, ui.assessButton)
    assert "is 50.0 mm long" in ui.planLabel.text
    assert "midline" in ui.planLabel.text
    add_vessel(focus + np.array([6, 0, 30]))
    settle(widget)
    tick(widget, ui.avoidList, 0)
    assert ui.planStaleLabel.visible
    click(widget, ui.assessButton)
    assert "5.0 mm from “vessel”, at a depth of 20 mm" in ui.planLabel.text
    click(widget, ui.followBox)
    assert abs(app.mrml.views["Yellow"].GetSliceNode().GetSliceToRAS().GetElement(2, 2)) < 1e-6
    assert not ui.planStaleLabel.visible
    screenshot(widget, "plan")
    widget.correct.editor.paint("edema", np.s_[20:22, 60:62, 50:52])
    settle(widget)
    assert ui.planStaleLabel.visible
    assert ui.marginStaleLabel.visible
    click(widget, widget.correct.ui.undoButton)
    click(widget, ui.exportPlanButton, pick=tmp_path / "plan.json")
    assert [run["label"] for run in json.loads((tmp_path / "plan.json").read_text())["crosses"]][-2:] == [
        "enhancing",
        "necrosis",
    ]

    survival = app.select("BratsSurvival")
    assert (survival.ui.ageSpin.value, survival.ui.enhancingCombo.currentText) == (59, "Enhancing tumor")
    click(survival, survival.ui.computeButton)
    estimate = bratskit.estimate_survival(widget.logic.case.mask(), 59)
    assert f"{estimate['probability_long']:.0%}" in survival.ui.estimateLabel.text
    assert survival.ui.featureTable.rows()["t1ce_et_original_shape_VoxelVolume"] == (edited == Label.ENHANCING).sum()
    screenshot(survival, "survival")
    widget.correct.editor.paint("edema", np.s_[20:22, 60:62, 50:52])
    settle(survival)
    assert survival.ui.staleLabel.visible
    widget.correct.editor.undo()
    settle(survival)
    click(survival, survival.ui.exportButton, pick=tmp_path / "features.csv")
    with (tmp_path / "features.csv").open() as file:
        assert next(csv.DictReader(file))["survival_category"] == estimate["category"]

    app.select("BratsSegmenter")
    ui = show_tab(widget, "export")
    click(widget, widget.ui.reviewedBox)
    click(widget, ui.saveButton, pick=tmp_path / "result")
    assert load_result(tmp_path / "result").reviewed
    assert np.array_equal(array(bratskit.load_mask(tmp_path / "result")), edited)
    app.answer = False
    assert not click(widget, ui.saveButton, pick=tmp_path / "result")
    assert "may have been edited" in app.questions[-1]
    assert "patient's name" in click(widget, ui.exportButton, pick=tmp_path / "seg.dcm")
    assert pydicom.dcmread(tmp_path / "seg.dcm").SegmentSequence[0].SegmentAlgorithmType == "SEMIAUTOMATIC"
    choose(widget, ui.formatCombo, "stl")
    click(widget, ui.exportButton, pick=tmp_path / "stl")
    assert (tmp_path / "stl" / "core.stl").is_file()
    click(widget, ui.survivalBox)
    click(widget, ui.reportButton, pick=tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert all(text in report for text in ("edited by hand", "20.0 \N{MULTIPLICATION SIGN}", "59 years"))
    assert not any(word in report for word in IDENTIFIERS)
    screenshot(widget, "export")

    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "scene.mrb"))
    slicer.mrmlScene.Clear()
    settle(widget)
    assert not widget.ui.correctTab.enabled
    assert slicer.mrmlScene.ReadFromMRB(str(tmp_path / "scene.mrb"), True)
    settle(widget)
    assert np.array_equal(voxels(), edited)
    assert agreement(widget.logic.exam().original, clean.labels) == 1
    assert widget.segment.ui.deviceCombo.currentData == "cpu"
    assert widget.segment.ui.t2Selector.currentText == "Study 1 (59 y) T2"
    assert widget.ui.reviewedBox.checked
    assert widget.measure.ui.lesionList.item(0).text().startswith("1. 20.0 \N{MULTIPLICATION SIGN}")
    show_tab(widget, "plan")
    assert "mm from “vessel”" in widget.plan.ui.planLabel.text
    assert not widget.plan.ui.planStaleLabel.visible
    click(widget, widget.correct.ui.findButton)
    app.select("BratsSurvival")
    assert f"{estimate['probability_long']:.0%}" in survival.ui.estimateLabel.text
    assert not survival.ui.staleLabel.visible
