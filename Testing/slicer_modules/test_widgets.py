import sys
import time
import zipfile

import psutil
import pytest
import slicer
from PySide6.QtTest import QTest

from bratskit.worker import environment
from BratsSegmenterLib.scene import geometry, segments
from Testing.slicer_modules.user import choose, click, load_volumes, settle
from Testing.support.studies import array


@pytest.fixture
def widget(app):
    return app.select("BratsSegmenter")


def test_selectors_fill_as_volumes_arrive_and_keep_the_users_choice(widget, study_folder, images):
    volumes = load_volumes(study_folder)
    settle(widget)
    assert {name: selector.currentNode() for name, selector in widget.segment.selectors.items()} == volumes
    choose(widget, widget.segment.ui.t1Selector, "")
    geometry.add_volume(images["t1"], "something else")
    settle(widget)
    click(widget, widget.segment.ui.applyButton)
    assert "There is no T1" in widget.segment.ui.warningLabel.text


def test_swapped_sequences_give_a_readable_error_and_the_worker_goes_on(volumes, widget):
    for role, given in (("t1", "t1ce"), ("t1ce", "t1")):
        choose(widget, widget.segment.selectors[role], volumes[given].GetID())
    assert "swapped" in click(widget, widget.segment.ui.applyButton, fails=True)
    assert not widget.logic.case
    assert "--" not in widget.status.messageLabel.text
    widget.chooser.controls["trust_roles"].setChecked(True)
    click(widget, widget.status.choiceButton)
    assert widget.logic.case


def test_without_t1ce_there_is_one_segment_and_no_survival_estimate(app, volumes, widget):
    choose(widget, widget.segment.ui.t1ceSelector, "")
    click(widget, widget.segment.ui.applyButton)
    assert widget.logic.case.node.GetSegmentation().GetSegmentIDs() == ("unspecified",)
    assert list(widget.ui.volumeTable.rows()) == ["Whole tumor"]
    click(widget, widget.correct.ui.findButton)
    click(widget, widget.correct.ui.acceptButton)
    assert widget.logic.case.node.GetSegmentation().GetSegmentIDs() == ("unspecified",)
    survival = app.select("BratsSurvival")
    survival.ui.ageSpin.setValue(60)
    click(survival, survival.ui.computeButton)
    assert "no T1ce" in survival.ui.estimateLabel.text


@pytest.mark.parametrize("how", ["cancel", "close the scene"])
def test_apply_returns_at_once_and_stopping_ends_the_process(volumes, widget, how):
    widget.segment.ui.applyButton.click()
    assert widget.is_busy
    assert widget.status.progressRow.visible
    connection = widget.logic.worker._connection
    widget.status.cancelButton.click() if how == "cancel" else slicer.mrmlScene.Clear()
    settle(widget)
    assert not psutil.pid_exists(connection.child.process.pid)
    assert not connection.folder.exists()
    assert not widget.logic.case
    assert not widget.status.progressRow.visible


def test_a_worker_that_dies_is_reported_and_replaced(volumes, widget):
    widget.segment.ui.applyButton.click()
    widget.logic.worker._connection.child.process.kill()
    settle(widget)
    assert "ended unexpectedly" in widget.status.messageLabel.text
    click(widget, widget.segment.ui.applyButton)
    assert widget.logic.case


@pytest.mark.skipif(sys.platform == "win32", reason="the launcher is a shell script")
def test_first_use_asks_and_installs_into_a_folder_of_its_own(app, volumes, tmp_path, monkeypatch):
    launcher = tmp_path / "PythonSlicer"
    launcher.write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\n')
    launcher.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setattr(app, "slicerRevisionUserSettingsFilePath", str(tmp_path / "Einstellungen ü" / "Slicer.ini"))
    monkeypatch.setattr(environment, "REQUIREMENTS", tmp_path / "requirements.txt")
    monkeypatch.setattr(environment, "torch_arguments", list)
    environment.REQUIREMENTS.write_text(f"--no-index\n{tiny_wheel(tmp_path)}\n")
    widget = app.select("BratsSegmenter")
    packages = widget.logic.worker.environment.packages
    app.answer = False
    click(widget, widget.segment.ui.applyButton)
    assert str(packages) in app.questions[0]
    assert not packages.exists()
    app.answer = True
    click(widget, widget.segment.ui.applyButton)
    assert widget.logic.case
    assert (packages / "tiny.py").is_file()

    # Killing the launcher alone would leave the real worker running.
    (real,) = psutil.Process(widget.logic.worker._connection.child.process.pid).children()
    widget.logic.worker.stop()
    deadline = time.monotonic() + 10
    while real.is_running() and real.status() != psutil.STATUS_ZOMBIE:
        assert time.monotonic() < deadline
        QTest.qWait(10)

    environment.REQUIREMENTS.write_text("--no-index\nno-such-package\n")
    assert "installation failed" in click(widget, widget.segment.ui.applyButton, fails=True)
    assert [path.name for path in packages.parent.iterdir()] == [packages.name]


def tiny_wheel(folder):
    path = folder / "tiny-1-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr("tiny.py", "")
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("tiny-1.dist-info/RECORD", "")
    return path


@pytest.mark.parametrize(
    ("driver", "capability", "build"),
    [
        ((13, 1), (12, 0), "cu130"),
        ((13, 0), (6, 1), "cu126"),
        ((12, 2), (8, 6), "cu126"),
        ((12, 9), (12, 0), "cu128"),
        ((11, 4), (7, 0), "cu118"),
    ],
)
def test_the_torch_build_fits_the_driver_and_the_gpu(driver, capability, build):
    assert environment.torch_index(environment.NvidiaDriver(driver, capability)).endswith(build)
    assert environment.torch_index(environment.NvidiaDriver(driver, None)) is None


def test_survival_takes_any_segmentation_whose_segments_the_user_maps(app, volumes, case):
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode", "by hand")
    for name, value in (("a", 1), ("b", 2), ("c", 4)):
        segments.add_mask_segment(node, name, case.truth == value, (1, 1, 1))
    widget = app.select("BratsSurvival")
    choose(widget, widget.ui.segmentationSelector, node.GetID())
    assert widget.ui.t1ceSelector.currentNode() is volumes["t1ce"]
    assert "which segments" in click(widget, widget.ui.computeButton, fails=True)
    for combo, name in zip(widget.combos.values(), "abc", strict=True):
        choose(widget, combo, name)
    widget.ui.ageSpin.setValue(9)
    click(widget, widget.ui.computeButton)
    assert "know adults" in widget.ui.estimateLabel.text
    assert widget.ui.featureTable.rows()["flair_wt_original_shape_VoxelVolume"] == (array(case.truth) > 0).sum()
    widget.ui.ageSpin.setValue(70)
    settle(widget)
    assert widget.ui.staleLabel.visible


def test_closing_the_scene_lets_a_save_finish(widget, saved_result, tmp_path):
    click(widget, widget.segment.ui.openResultButton, pick=saved_result)
    widget.logic.save_result(tmp_path / "saved")
    while widget.logic.worker.is_busy and not widget.logic.worker.stage:
        widget.logic.worker.poll()
    slicer.mrmlScene.Clear()
    assert [path.name for path in tmp_path.iterdir()] == ["saved"]


def test_expert_options_are_folded_away(widget):
    assert not widget.segment.ui.weightsEdit.visible
    click(widget, widget.segment.ui.moreButton)
    assert widget.segment.ui.weightsEdit.visible
