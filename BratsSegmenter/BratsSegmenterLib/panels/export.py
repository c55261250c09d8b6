"""Saving the result, exporting it, and the report."""

from functools import partial
from pathlib import Path

import qt
import slicer
from slicer.i18n import tr as _

from bratskit.base.choices import DEFAULT_EXPORT_NAMES, RESULT_MASK_NAME, ExportFormat
from bratskit.exam.exam import Exam
from BratsSegmenterLib.controls import fill_combo, resection_names, show_patient, store_patient
from BratsSegmenterLib.panels.panel import Panel
from BratsSegmenterLib.scene.case import Case


class ExportPanel(Panel):
    def setup(self) -> None:
        ui = self.ui
        on = self.host.on
        self._shown: Case | None = None
        fill_combo(ui.resectionCombo, resection_names())
        for signal in (ui.ageSpin.valueChanged, ui.resectionCombo.activated):
            on(signal, lambda: store_patient(ui, self.logic.current_case().node))
        on(ui.survivalBox.toggled, lambda: self.logic.current_case().update_work(wants_survival=ui.survivalBox.checked))
        on(ui.saveButton.clicked, self._save, needs_worker=True)
        on(ui.segButton.clicked, partial(self._export_dicom, ExportFormat.DICOM_SEG), needs_worker=True)
        on(ui.rtstructButton.clicked, partial(self._export_dicom, ExportFormat.RTSTRUCT), needs_worker=True)
        on(ui.stlButton.clicked, self._export_surfaces, needs_worker=True)
        on(ui.reportButton.clicked, self._report, needs_worker=True)

    def _folder_to_fill(self, title: str, pattern: str) -> str | None:
        """A folder, once the user has agreed to replace any such files in it."""
        folder = qt.QFileDialog.getExistingDirectory(self.host.parent, title)
        is_taken = folder and any(Path(folder).glob(pattern))
        question = _("That folder already holds {pattern}, which may have been edited. Replace it?").format(
            pattern=pattern
        )
        return folder if folder and (not is_taken or slicer.util.confirmOkCancelDisplay(question)) else None

    def _save(self) -> None:
        if folder := self._folder_to_fill(_("A folder for the result"), RESULT_MASK_NAME):
            self.logic.save_result(folder, Path(folder, RESULT_MASK_NAME).exists(), self.host.say)

    def _export_surfaces(self) -> None:
        if folder := self._folder_to_fill(_("A folder for the surfaces"), "*.stl"):
            self.logic.export(ExportFormat.STL, folder, True, self.host.say)

    def _export_dicom(self, form: ExportFormat) -> None:
        title = _("Export as DICOM, with the patient's identity")
        if path := qt.QFileDialog.getSaveFileName(self.host.parent, title, DEFAULT_EXPORT_NAMES[form], "DICOM (*.dcm)"):
            self.logic.export(form, path, True, self.host.say)

    def _report(self) -> None:
        path = qt.QFileDialog.getSaveFileName(self.host.parent, _("Save the report"), "report.html", "HTML (*.html)")
        if path:
            self.logic.report(path, self.ui.labelEdit.text, self.host.say)

    def refresh(self, case: Case, exam: Exam) -> None:
        if case is not self._shown:
            # One patient's name must not end up on the next one's report.
            self.ui.labelEdit.setText("")
        self._shown = case
        show_patient(self.ui, case.node)
        self.ui.survivalBox.setChecked(exam.work.wants_survival)
