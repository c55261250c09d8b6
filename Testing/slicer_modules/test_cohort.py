import numpy as np
import pytest
import slicer

import bratskit
from bratskit.cohort.entries import note_failure, state_of
from bratskit.cohort.row import Status
from Testing.slicer_modules.user import add_vessel, click, settle
from Testing.support.cohorts import add_copy, erase_edema


@pytest.fixture
def cohort(finished_cohort, tmp_path):
    folder = tmp_path / "cohort"
    for name, quality in (("a", 0.9), ("b", 0.3), ("c", 0.6)):
        add_copy(finished_cohort / "case", folder, name, quality=quality)
    note_failure(folder, "lost", "No study found.")
    return folder


@pytest.fixture
def widget(app):
    return app.select("BratsSegmenter")


def paint(widget):
    widget.correct.editor.paint("enhancing", np.s_[30:42, 70:82, 25:37])
    settle(widget)


def scene_size():
    tree = slicer.mrmlScene.GetSubjectHierarchyNode()
    return slicer.mrmlScene.GetNumberOfNodes(), tree.GetNumberOfItems()


def test_stepping_goes_worst_first_saves_the_readers_work_and_keeps_one_case(widget, cohort):
    ui = widget.cohort.ui
    add_vessel((0, 0, 0))
    assert "1 failed" in click(widget, ui.openCohortButton, pick=str(cohort))
    assert (ui.studyCombo.currentText, ui.previousStudyButton.enabled) == ("1 of 3: b", False)
    assert widget.ui.qualityLabel.text == widget.logic.exam().quality().sentence
    size = scene_size()
    paint(widget)
    widget.ui.reviewedBox.setChecked(True)
    volumes = widget.logic.exam().volumes_ml
    untouched = state_of(cohort / "c")

    click(widget, ui.nextStudyButton)
    assert (ui.studyCombo.currentText, widget.ui.changeLabel.text) == ("2 of 3: c", "Not edited.")
    click(widget, ui.nextStudyButton)
    assert (ui.studyCombo.currentText, ui.nextStudyButton.enabled) == ("3 of 3: a", False)
    assert state_of(cohort / "c") == untouched
    assert scene_size() == size
    assert slicer.mrmlScene.GetFirstNodeByName("vessel")
    saved = bratskit.load_result(cohort / "b")
    assert (saved.reviewed, saved.volumes_ml) == (True, volumes)
    assert saved.changed_ml > 1

    assert "1 of 4 studies are reviewed" in click(widget, ui.updateCohortButton)
    last = bratskit.read_cohort(cohort)[-1]
    assert (last.study, last.status, last.volumes_ml) == ("b", Status.REVIEWED, volumes)


def test_where_two_readers_edit_one_study_both_keep_their_work(widget, cohort):
    ui = widget.cohort.ui
    click(widget, ui.openCohortButton, pick=str(cohort))
    paint(widget)
    mine = widget.logic.case.node
    erase_edema(cohort / "b")
    theirs = state_of(cohort / "b")
    assert "were not saved over it" in click(widget, ui.nextStudyButton, fails=True)
    click(widget, ui.nextStudyButton)
    assert ui.studyCombo.currentText == "2 of 3: c"
    assert state_of(cohort / "b") == theirs
    assert slicer.mrmlScene.IsNodePresent(mine)


def test_a_stroke_during_the_save_is_saved_too(widget, cohort):
    steps = widget.logic.cohort
    steps.open(cohort)
    widget.logic.worker.wait()
    settle(widget)
    widget.logic.case.set_reviewed(True)
    steps.step()
    widget.correct.editor.paint("enhancing", np.s_[30:42, 70:82, 25:37])
    widget.logic.worker.wait()
    assert steps.position == 1
    assert bratskit.load_result(cohort / "b").changed_ml > 1
