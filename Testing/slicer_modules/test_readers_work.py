"""Nothing that a reader does is lost, and every interface gives the same numbers for it."""

import json
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
import slicer

import bratskit
from bratskit.analysis.focus import tumor_focus
from bratskit.spatial.geometry import Grid
from BratsSegmenterLib.scene import geometry, measuring, segments
from Testing.slicer_modules.user import add_vessel, choose, click, click_in_view, settle, tick
from Testing.support.grids import ellipsoid
from Testing.support.studies import agreement, command, write_study


@pytest.fixture
def widget(app):
    return app.select("BratsSegmenter")


def on_show(widget):
    """All that the panel says of the current result."""
    settle(widget)
    lesions = widget.measure.ui.lesionList
    plan = widget.plan.ui
    return {
        "volumes": widget.ui.volumeTable.rows(),
        "notes": (widget.ui.changeLabel.text, widget.ui.segmentsLabel.text, widget.ui.reviewedBox.checked),
        "lesions": [(lesions.item(row).text(), lesions.item(row).checkState()) for row in range(lesions.count)],
        "measuring": (widget.measure.ui.planeCombo.currentData, widget.measure.ui.sumLabel.text),
        "plan": (plan.planLabel.text, plan.planStaleLabel.isHidden(), plan.radiusSpin.value),
        "margin": (plan.marginCombo.currentData, plan.marginSpin.value),
        "patient": (widget.export.ui.ageSpin.value, widget.export.ui.survivalBox.checked),
    }


def do_a_readers_work(widget):
    case = widget.logic.case
    focus = tumor_focus(case.mask())
    widget.correct.editor.paint("enhancing", np.s_[30:42, 70:82, 25:37])
    vein = case.grid.image(ellipsoid(case.grid, (3, 3, 3), focus + np.array([-8, 0, 25])))
    segments.add_mask_segment(case.node, "Segment_4", vein, (0, 0, 1))
    case.node.GetSegmentation().GetSegment("enhancing").SetName("Enhancing tumour")
    settle(widget)

    choose(widget, widget.measure.ui.planeCombo, "sagittal")
    tick(widget, widget.measure.ui.lesionList, 1, False)
    tick(widget, widget.measure.ui.lesionList, 0)
    geometry.set_points(measuring.diameter_lines(case)[0], focus + np.array([[0, -10, 0], [0, 10, 0]]))

    ui = widget.plan.ui
    choose(widget, ui.marginCombo, "whole")
    ui.marginSpin.setValue(4)
    ui.radiusSpin.setValue(1.5)
    click(widget, ui.sceneButton)
    click(widget, ui.placeButton)
    click_in_view(widget, focus + np.array([0, 0, 50]), focus)
    add_vessel(focus + np.array([6, 0, 30]))
    settle(widget)
    for row in range(2):
        tick(widget, ui.avoidList, row)
    click(widget, ui.assessButton)

    widget.export.ui.ageSpin.setValue(61)
    click(widget, widget.export.ui.survivalBox)
    click(widget, widget.ui.reviewedBox)


def test_a_readers_work_comes_back_from_a_folder_and_a_scene_with_the_same_numbers_everywhere(
    volumes, widget, tmp_path
):
    click(widget, widget.segment.ui.applyButton)
    do_a_readers_work(widget)
    shown = on_show(widget)
    assert shown["lesions"][0][0].startswith("1. 20.0 \N{MULTIPLICATION SIGN}")
    assert "long diameter set by hand" in shown["lesions"][0][0]
    assert "'Segment_4' (0.1 mL)" in shown["notes"][1]
    assert "4.5 mm from “vessel”" in shown["plan"][0]
    assert "Segment_4" in shown["plan"][0]
    in_slicer = widget.logic.exam()
    folder = tmp_path / "result"
    click(widget, widget.export.ui.saveButton, pick=folder)
    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "scene.mrb"))

    slicer.mrmlScene.Clear()
    click(widget, widget.segment.ui.openResultButton, pick=folder)
    assert on_show(widget) == shown
    slicer.mrmlScene.Clear()
    assert slicer.mrmlScene.ReadFromMRB(str(tmp_path / "scene.mrb"), True)
    assert on_show(widget) == shown

    measured = in_slicer.measure().as_json()
    assert (measured["plane"], [lesion["target"] for lesion in measured["lesions"]]) == ("sagittal", [True, False])
    for exam in (bratskit.load_result(folder), widget.logic.exam()):
        assert exam.measure().as_json() == measured
        assert exam.assess_plan() == in_slicer.assess_plan()
        assert exam.features() == in_slicer.features()
        assert exam.survival() == in_slicer.survival()
        assert exam.reviewed
    assert json.loads(command("measure", folder, "--json").stdout) == measured
    assert json.loads(command("plan", folder, "--json").stdout).items() >= in_slicer.assess_plan().as_json().items()
    assert json.loads(command("survival", folder, "--json").stdout) == in_slicer.survival().as_json()
    click(widget, widget.export.ui.reportButton, pick=tmp_path / "report.html")
    command("report", folder, check=True)
    reports = [(place / "report.html").read_text("utf-8") for place in (folder, tmp_path)]
    assert reports[0] == reports[1]
    assert "long diameter set by hand" in reports[0]


def test_a_scene_of_format_1_opens_whole(widget):
    assert slicer.mrmlScene.ReadFromMRB(str(Path(__file__).with_name("scene-format-1.mrb")), True)
    shown = on_show(widget)
    assert list(shown["volumes"].values()) == [1.2, 17.1, 6.5, 7.7, 24.9]
    assert list(widget.logic.exam().volumes_ml.values()) == [1.226, 17.136, 6.502, 7.728, 24.864]
    assert shown["lesions"][0][0].startswith("1. 20.0 \N{MULTIPLICATION SIGN} 21.4 mm")
    assert "428 mm²" in shown["measuring"][1]
    assert "4.5 mm from “vessel”, at a depth of 20 mm" in shown["plan"][0]
    assert (shown["plan"][1:], shown["margin"], shown["patient"][0]) == ((True, 1.5), ("core", 7), 59)
    assert widget.ui.reviewedBox.checked
    assert "T2: DICOM series 5\n" in widget.segment.ui.summaryLabel.text


def test_a_review_and_a_target_of_a_left_handed_result_survive_a_scene(exam, widget, tmp_path):
    mirrored_axes = sitk.DICOMOrient(exam.labels, "RPS")
    left_handed = bratskit.Exam(mirrored_axes, mirrored_axes, exam.anatomy, exam.run).with_choices(targets=[1])
    bratskit.save_result(left_handed.marked_reviewed(), tmp_path / "result")
    click(widget, widget.segment.ui.openResultButton, pick=tmp_path / "result")
    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "scene.mrb"))
    slicer.mrmlScene.Clear()
    assert slicer.mrmlScene.ReadFromMRB(str(tmp_path / "scene.mrb"), True)
    reopened = widget.logic.exam()
    assert (reopened.reviewed, reopened.measure().targets) == (True, [1])
    assert agreement(reopened.labels, exam.labels) == 1


def test_renaming_a_segment_changes_what_it_counts_as_and_the_panel_says_so(exam, saved_result, widget):
    click(widget, widget.segment.ui.openResultButton, pick=saved_result)
    necrosis = widget.logic.case.node.GetSegmentation().GetSegment("necrosis")
    necrosis.SetName("Resection cavity")
    assert on_show(widget)["volumes"]["Cavity"] == pytest.approx(exam.volumes_ml["necrosis"], abs=0.051)
    necrosis.SetName("Haemorrhage")
    assert on_show(widget)["volumes"]["Tumor core"] == pytest.approx(exam.volumes_ml["enhancing"], abs=0.051)
    assert "not counted as tumor: 'Haemorrhage'" in widget.ui.segmentsLabel.text
    necrosis.SetName("centre")
    assert on_show(widget)["notes"][1] == "'centre' is counted as necrosis."
    necrosis.SetName("Necrosis")
    widget.logic.case.node.GetSegmentation().RemoveSegment("enhancing")
    assert "Non-enhancing core" in on_show(widget)["volumes"]
    assert necrosis.GetName() == "Non-enhancing core"


def test_someone_elses_segmentation_becomes_a_result(case, volumes, widget):
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode", "expert")
    for name, value in (("NCR", 1), ("ED", 2), ("ET", 4), ("old biopsy", 1)):
        segments.add_mask_segment(node, name, case.truth == value, (1, 1, 1))
    settle(widget)
    choose(widget, widget.segment.ui.maskSelector, node.GetID())
    click(widget, widget.segment.ui.adoptButton)
    exam = widget.logic.exam()
    assert (exam.volumes_ml, exam.measure().side) == (bratskit.volumes_ml(case.truth), "left")
    assert "old biopsy" in widget.ui.segmentsLabel.text
    assert Grid.of(exam.labels).matches(Grid.of(case.truth))


def answer(widget, setting, value):
    assert "--" not in widget.status.messageLabel.text
    choose(widget, widget.chooser.controls[setting], value)
    click(widget, widget.status.choiceButton)
    assert not widget.status.choiceRow.visible


def test_an_ambiguous_study_is_settled_in_a_chooser(images, widget, tmp_path):
    write_study(images, tmp_path)
    sitk.WriteImage(images["flair"], tmp_path / "second_flair.nii.gz")
    click(widget, widget.segment.ui.loadStudyButton, pick=tmp_path, fails=True)
    answer(widget, "flair", "second_flair.nii.gz")
    assert len(widget.logic.volumes) == 4


def test_two_edited_masks_are_settled_in_a_chooser(exam, result_folder, widget):
    sitk.WriteImage(sitk.ChangeLabel(exam.labels, {2: 0}), result_folder / "segmentation.nii.gz")
    node = slicer.modules.segmentations.logic().LoadSegmentationFromFile(str(result_folder / "segmentation.seg.nrrd"))
    node.GetSegmentation().RemoveSegment("necrosis")
    assert node.GetStorageNode().WriteData(node)
    assert "both" in click(widget, widget.segment.ui.openResultButton, pick=result_folder, fails=True)
    answer(widget, "mask", "segmentation.nii.gz")
    assert widget.ui.volumeTable.rows()["Edema or infiltration"] == 0
