"""The Export tab: the reader's impression and signature, the report's files, and outlines for other systems."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pydicom
import pytest
import slicer
import vtk
from PySide6.QtTest import QTest

import bratskit
from Testing.slicer_modules.test_workflow import screenshot, show_tab
from Testing.slicer_modules.user import choose, click, settle, tick
from Testing.support.dicom_writer import HEADERS, write_series
from Testing.support.reports import html_text, pdf_pages


@pytest.fixture
def widget(app, saved_result):
    widget = app.select("BratsSegmenter")
    click(widget, widget.segment.ui.openResultButton, pick=saved_result)
    return widget


def turn_everything():
    transform = vtk.vtkTransform()
    transform.RotateX(25)
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    node.SetMatrixTransformToParent(transform.GetMatrix())
    for kind in ("vtkMRMLSegmentationNode", "vtkMRMLVolumeNode", "vtkMRMLMarkupsNode"):
        for moved in slicer.util.getNodesByClass(kind):
            moved.SetAndObserveTransformNodeID(node.GetID())


def test_a_reader_edits_the_draft_signs_and_is_told_when_an_edit_ends_both(widget, tmp_path):
    ui = show_tab(widget, "export")
    assert "reader's name" in click(widget, ui.signButton, fails=True)
    click(widget, ui.draftButton)
    assert ui.impressionEdit.plainText.startswith("Left")
    ui.impressionEdit.appendPlainText("Biopsy is advised. ")
    QTest.qWait(600)
    settle(widget)
    assert ui.impressionEdit.plainText.endswith("advised. ")
    assert widget.logic.exam().work.impression.text.endswith("\nBiopsy is advised.")
    ui.readerEdit.setText("Dr Reader")
    click(widget, ui.signButton)
    turn_everything()
    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "scene.mrb"))
    slicer.mrmlScene.Clear()
    assert slicer.mrmlScene.ReadFromMRB(str(tmp_path / "scene.mrb"), True)
    settle(widget)
    assert ui.signingLabel.text.startswith("Signed by Dr Reader on")
    click(widget, ui.reportButton, pick=tmp_path / "report")
    assert "Biopsy is advised. Signed by Dr Reader" in pdf_pages((tmp_path / "report.pdf").read_bytes())[0]
    slicer.app.answer = False
    assert not click(widget, ui.reportButton, pick=tmp_path / "report")
    assert "report.pdf exists" in slicer.app.questions[-1]
    assert ui.renewButton.isHidden()
    screenshot(widget, "export-signed")

    widget.correct.editor.paint("edema", np.s_[20:24, 60:64, 50:54])
    settle(widget)
    assert "findings have changed" in ui.signingLabel.text
    click(widget, ui.moreButton)
    click(widget, ui.structuresButton)
    screenshot(widget, "export-lapsed")
    click(widget, ui.moreButton)
    click(widget, ui.structuresButton)
    assert "other findings" in click(widget, ui.signButton, fails=True)
    click(widget, ui.renewButton)
    assert "Sign it again" in ui.signingLabel.text
    click(widget, ui.signButton)
    click(widget, ui.saveButton, pick=tmp_path / "result")
    assert bratskit.load_result(tmp_path / "result").work.signature == widget.logic.exam().work.signature


def test_what_was_typed_stays_with_its_own_patient(widget, saved_result):
    ui = show_tab(widget, "export")
    first = widget.logic.case
    ui.labelEdit.setText("Erika")
    ui.identityBox.setChecked(True)
    ui.impressionEdit.setPlainText("Of the first.")
    click(widget, widget.segment.ui.openResultButton, pick=saved_result)
    assert (ui.impressionEdit.plainText, ui.labelEdit.text, ui.identityBox.checked) == ("", "", False)
    assert (first.work.impression.text, widget.logic.case.work.impression) == ("Of the first.", None)


def test_the_preview_shows_what_was_just_typed_and_names_nobody(widget, monkeypatch):
    opened = []
    monkeypatch.setattr("qt.QDesktopServices", SimpleNamespace(openUrl=opened.append))
    ui = show_tab(widget, "export")
    ui.labelEdit.setText("Erika")
    ui.impressionEdit.setPlainText("Biopsy is advised.")
    click(widget, ui.previewButton)
    page = Path(opened.pop().toLocalFile()).read_text("utf-8")
    assert "Biopsy is advised." in page
    assert "Erika" not in html_text(page)


def test_the_dicom_report_asks_for_a_series_that_it_cannot_find(widget, images, tmp_path):
    ui = show_tab(widget, "export")
    write_series(images["t1ce"], tmp_path / "series", **HEADERS["t1ce"])
    assert "not made from DICOM" in click(widget, ui.pacsButton, pick=tmp_path / "pacs", fails=True)
    assert "patient's name" in click(widget, widget.status.choiceButton, pick=tmp_path / "series")
    assert pydicom.dcmread(tmp_path / "pacs" / "report-measurements.dcm").PatientID == "ZX90417"


def test_only_the_ticked_structures_are_exported(widget, tmp_path):
    ui = show_tab(widget, "export")
    choose(widget, ui.formatCombo, "stl")
    click(widget, ui.structuresButton)
    rows = [ui.structureList.item(row).text() for row in range(ui.structureList.count)]
    tick(widget, ui.structureList, rows.index("Brain"), False)
    click(widget, ui.structuresButton)
    click(widget, ui.exportButton, pick=tmp_path)
    assert {path.stem for path in tmp_path.iterdir()} == {"necrosis", "edema", "enhancing", "core", "whole"}
    assert "exists" in click(widget, ui.exportButton, pick=tmp_path, fails=True)
    choose(widget, ui.formatCombo, "markups")
    assert "No trajectory" in click(widget, ui.exportButton, pick=tmp_path / "line.mrk.json", fails=True)
