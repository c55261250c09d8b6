"""The pictures of docs/slicer.md, from the synthetic demo: python -m Testing.pictures.walk_through

It clicks through the real panels as that page describes. It needs slicer-core, PySide6 and Poppler's pdftoppm.
"""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

import bratskit
from bratskit.study.sequences import Sequence
from bratskit.study.synthetic import synthetic_case
from bratskit.timeline.synthetic import synthetic_course
from BratsSegmenterLib.scene import views
from Testing.pictures.screens import above, beside, panel, save, scene_view, slice_view
from Testing.slicer_modules.desktop.application import Application
from Testing.slicer_modules.user import click, settle, tick
from Testing.support.dicom_writer import write_exam

_HEADER = {"PatientAge": "059Y", "StudyDate": "20240108"}
_FLAIR, _T1, _T1CE, _T2 = map(views.view_name, Sequence)


def open_tab(widget, name, owner=None):
    widget.ui.tabs.setCurrentWidget(getattr(widget.ui, f"{name}Tab"))
    settle(widget)
    return (owner or getattr(widget, name)).ui


def segment(widget, scratch):
    images = synthetic_case().study.images
    write_exam(images, scratch / "from-pacs", **dict.fromkeys(images, _HEADER))
    ui = open_tab(widget, "segment")
    click(widget, ui.loadStudyButton, pick=scratch / "from-pacs")
    click(widget, ui.applyButton)
    shown = panel(widget)
    flair, t2, t1, t1ce = (slice_view(name, shown.height // 2 - 2, 190) for name in (_FLAIR, _T2, _T1, _T1CE))
    save(beside(shown, above(beside(flair, t2), beside(t1, t1ce))), "slicer-segment")


def correct(widget):
    ui = open_tab(widget, "correct")
    click(widget, ui.findButton)
    shown = panel(widget, only_tabs=True)
    save(beside(shown, slice_view(_T1CE, shown.height, 70)), "slicer-correct")
    click(widget, ui.acceptButton)
    widget.correct.reviewing.go_to(-1)
    click(widget, widget.ui.reviewedBox)


def measure(widget):
    ui = open_tab(widget, "measure")
    if not widget.measure.measurements.targets:
        tick(widget, ui.lesionList, 0)
    ui.lesionList.setCurrentRow(0)
    ui.lesionList.itemClicked.emit(ui.lesionList.item(0))
    settle(widget)
    shown = panel(widget, only_tabs=True)
    save(beside(shown, slice_view(_T1CE, shown.height, 90)), "slicer-measure")


def plan(widget):
    ui = open_tab(widget, "plan")
    for button in (ui.locateButton, ui.sceneButton, ui.biopsyButton):
        click(widget, button)
    parts = [ui.partList.item(row).text() for row in range(ui.partList.count)]
    tick(widget, ui.partList, parts.index("Corticospinal tract (atlas)"))
    ui.opacitySlider.setValue(15)
    settle(widget)
    upper = panel(widget, only_tabs=True, down_to=ui.entryCombo)
    scene = scene_view((upper.height, upper.height), towards=(-1, 0.15, 0.45), zoom=1.75)
    save(beside(upper, scene), "slicer-plan", 192)


def follow_up(widget, scratch):
    for exam in synthetic_course(widget.logic.exam())[1:]:
        bratskit.save_result(exam, scratch / "Demo" / str(exam.date))
    ui = open_tab(widget, "followup", widget.follow_up)
    click(widget, ui.addFolderButton, pick=scratch / "Demo")
    click(widget, ui.compareButton)
    upper = panel(widget, only_tabs=True, down_to=ui.legendLabel)
    slices = beside(*(slice_view(name, 240, 150) for name in views.COMPARISON_VIEWS))
    save(above(upper, slices), "slicer-follow-up")


def sign(widget, scratch):
    ui = open_tab(widget, "export")
    click(widget, ui.draftButton)
    ui.impressionEdit.appendPlainText("For discussion at the tumor board.")
    ui.readerEdit.setText("Dr A. Reader")
    click(widget, ui.signButton)
    shown = panel(widget, only_tabs=True)
    ui.labelEdit.setText("Synthetic study, not a patient")
    click(widget, ui.reportButton, pick=scratch / "report.pdf")
    subprocess.run(["pdftoppm", "-r", "90", "-singlefile", "-png", "report.pdf", "page"], cwd=scratch, check=True)
    save(shown, "slicer-export")
    save(Image.open(scratch / "page.png"), "report", 128)


def main(scratch):
    application = Application()
    widget = application.select("BratsSegmenter")
    try:
        segment(widget, scratch)
        correct(widget)
        measure(widget)
        plan(widget)
        follow_up(widget, scratch)
        sign(widget, scratch)
    finally:
        application.reset()


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
