"""The Export tab: the report, outlines for other systems, and saving the result."""

from pathlib import Path

import qt
import slicer
from slicer.i18n import tr as _

from bratskit.base.choices import DEFAULT_EXPORT_NAMES, RESULT_MASK_NAME, ExportFormat
from bratskit.exam.exam import Exam
from bratskit.exam.structures import available_structures, usual_structures
from BratsSegmenterLib.controls import fill_checklist, fill_combo, ticked_rows
from BratsSegmenterLib.panels.panel import Panel
from BratsSegmenterLib.panels.report import ReportPanel
from BratsSegmenterLib.scene.case import Case

_FILE_FILTERS = {
    ExportFormat.DICOM_SEG: "DICOM (*.dcm)",
    ExportFormat.RTSTRUCT: "DICOM (*.dcm)",
    ExportFormat.MARKUPS: "Markups (*.mrk.json)",
}
_DICOM_FORMATS = (ExportFormat.DICOM_SEG, ExportFormat.RTSTRUCT, ExportFormat.BURNT_IN)


def _format_names() -> dict[ExportFormat, str]:
    return {
        ExportFormat.DICOM_SEG: _("PACS (DICOM SEG)"),
        ExportFormat.RTSTRUCT: _("Radiotherapy planning (RTSTRUCT)"),
        ExportFormat.BURNT_IN: _("Navigation (outlines burnt into the images)"),
        ExportFormat.STL: _("3D printing (STL)"),
        ExportFormat.MARKUPS: _("The trajectory, for Slicer (markups)"),
    }


class ExportPanel(Panel):
    def setup(self) -> None:
        ui = self.ui
        on = self.host.on
        self._report = ReportPanel(self.host, self.logic, ui)
        self._shown: Case | None = None
        # The keys of the list's rows, and the ticks that the user has changed. A structure made later starts as usual.
        self._keys: list[str] = []
        self._ticks: dict[str, bool] = {}
        fill_combo(ui.formatCombo, _format_names())
        ui.structuresButton.toggled.connect(self.host.request_refresh)
        on(ui.formatCombo.activated, self._ticks.clear)
        on(ui.structureList.itemChanged, self._keep_ticks)
        on(ui.exportButton.clicked, self._export, needs_worker=True)
        on(ui.saveButton.clicked, self._save, needs_worker=True)

    @property
    def _format(self) -> ExportFormat:
        return ExportFormat(self.ui.formatCombo.currentData)

    def _keep_ticks(self) -> None:
        ticked = ticked_rows(self.ui.structureList)
        self._ticks.update({key: row in ticked for row, key in enumerate(self._keys)})

    def _chosen(self, exam: Exam) -> list[str]:
        usual = usual_structures(exam, self._format)
        return [key for key in available_structures(exam, self._format) if self._ticks.get(key, key in usual)]

    def _export(self) -> None:
        form = self._format
        title = _("Export as DICOM, with the patient's identity") if form in _DICOM_FORMATS else _("Export")
        is_file = form in _FILE_FILTERS
        if is_file:
            name = DEFAULT_EXPORT_NAMES[form]
            output = qt.QFileDialog.getSaveFileName(self.host.parent, title, name, _FILE_FILTERS[form])
        else:
            output = qt.QFileDialog.getExistingDirectory(self.host.parent, title)
        if output:
            structures = self._chosen(self.logic.exam(with_aligned=False))
            # The dialog has asked before replacing a file. An earlier export in a folder is met by the chooser.
            self.logic.export(form, output, is_file, self.host.say, structures)

    def _save(self) -> None:
        self._report.keep_typing()
        folder = qt.QFileDialog.getExistingDirectory(self.host.parent, _("A folder for the result"))
        if not folder:
            return
        is_taken = Path(folder, RESULT_MASK_NAME).exists()
        question = _("That folder already holds a result, which may have been edited. Replace it?")
        if not is_taken or slicer.util.confirmOkCancelDisplay(question):
            self.logic.save_result(folder, is_taken, self.host.say)

    def refresh(self, case: Case, exam: Exam) -> None:
        ui = self.ui
        self._report.refresh(case, exam)
        if case is not self._shown:
            self._ticks.clear()
        self._shown = case
        ui.identityLabel.setVisible(self._format in _DICOM_FORMATS)
        ui.structureList.setEnabled(self._format is not ExportFormat.MARKUPS)
        if ui.structuresButton.checked:
            names = available_structures(exam, self._format)
            chosen = self._chosen(exam)
            self._keys = list(names)
            fill_checklist(ui.structureList, [(name, key in chosen) for key, name in names.items()])
