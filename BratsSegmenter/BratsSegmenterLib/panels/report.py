"""The report's part of the Export tab: the impression, the signature, and the report's files."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import qt
import slicer
from slicer.i18n import tr as _

from bratskit.exam.exam import Exam
from bratskit.report.reading import Reading
from bratskit.report.wording import date_words
from BratsSegmenterLib.controls import fill_combo, resection_names, show_patient, store_patient
from BratsSegmenterLib.panels.panel import Panel
from BratsSegmenterLib.scene import signing
from BratsSegmenterLib.scene.case import Case

# Storing an impression measures the tumor, which is too slow for every key.
_TYPING_PAUSE_MS = 400
_ENDINGS = (".pdf", ".html", ".htm")
_LAPSED_STYLE = "color: #b45309; font-weight: bold"


class ReportPanel(Panel):
    def setup(self) -> None:
        ui = self.ui
        on = self.host.on
        self._shown: Case | None = None
        # The impression as the case last held it, and as the box then showed it. Only the first is tidied.
        self._stored_text = ""
        self._typed_text = ""
        # Python removes it when Slicer ends.
        self._previews = TemporaryDirectory(prefix="bratskit-preview-", ignore_cleanup_errors=True)
        self._typing = qt.QTimer(ui.impressionEdit)
        self._typing.setInterval(_TYPING_PAUSE_MS)
        self._typing.setSingleShot(True)
        self._typing.timeout.connect(lambda: self.host.attempt(self.keep_typing))
        ui.impressionEdit.textChanged.connect(lambda: self._typing.start())

        fill_combo(ui.resectionCombo, resection_names())
        for signal in (ui.ageSpin.valueChanged, ui.resectionCombo.activated):
            on(signal, lambda: store_patient(ui, self.logic.current_case().node))
        on(ui.survivalBox.toggled, lambda: self.logic.current_case().update_work(wants_survival=ui.survivalBox.checked))
        on(ui.renewButton.clicked, lambda: self.logic.set_impression(ui.impressionEdit.plainText))
        on(ui.signButton.clicked, self._after_typing(lambda: self.logic.sign(ui.readerEdit.text)))
        on(ui.draftButton.clicked, self._after_typing(self._draft), needs_worker=True)
        on(ui.previewButton.clicked, self._after_typing(self._preview), needs_worker=True)
        on(ui.reportButton.clicked, self._after_typing(self._save_report), needs_worker=True)
        on(ui.pacsButton.clicked, self._after_typing(self._save_for_pacs), needs_worker=True)

    def keep_typing(self) -> None:
        """Store what was typed since the last time, in the case that it was typed for."""
        self._typing.stop()
        case = self._shown
        text = self.ui.impressionEdit.plainText
        if case and text != self._typed_text and slicer.mrmlScene.IsNodePresent(case.node):
            signing.set_impression(case, text)
            self._typed_text = text
            self._stored_text = _impression_of(case)
            self.host.request_refresh()

    def _after_typing(self, action: Callable[[], object]) -> Callable[[], None]:
        def both() -> None:
            self.keep_typing()
            action()

        return both

    def _draft(self) -> None:
        question = _("Replace your impression with the drafted one?")
        if not self._stored_text or slicer.util.confirmOkCancelDisplay(question):
            self.logic.draft_impression()

    def _preview(self) -> None:
        page = str(Path(self._previews.name, "report.html"))
        self.logic.report(page, done=lambda _message: qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(page)))

    def _save_report(self) -> None:
        kinds = "PDF (*.pdf);;HTML (*.html)"
        path = qt.QFileDialog.getSaveFileName(self.host.parent, _("Save the report"), "report.pdf", kinds)
        if not path:
            return
        # Qt's own dialog adds no ending to a typed name, and so has not asked about the file that gets one here.
        if Path(path).suffix.lower() not in _ENDINGS:
            path += ".pdf"
            question = _("{path} exists. Replace it?").format(path=path)
            if Path(path).exists() and not slicer.util.confirmOkCancelDisplay(question):
                return
        self.logic.report(path, self.ui.labelEdit.text, self.host.say, identity=self.ui.identityBox.checked)

    def _save_for_pacs(self) -> None:
        title = _("A folder for the DICOM report, which carries the patient's identity")
        if folder := qt.QFileDialog.getExistingDirectory(self.host.parent, title):
            self.logic.dicom_report(folder, self.ui.labelEdit.text, self.host.say, identity=self.ui.identityBox.checked)

    def refresh(self, case: Case, exam: Exam) -> None:
        ui = self.ui
        is_another_case = not self._shown or case.node is not self._shown.node
        if is_another_case:
            self.host.attempt(self.keep_typing)
            # One patient's name must not end up on the next one's report.
            ui.labelEdit.setText("")
            ui.identityBox.setChecked(False)
        self._shown = case
        stored = _impression_of(case)
        if is_another_case or stored != self._stored_text:
            self._stored_text = stored
            ui.impressionEdit.setPlainText(stored)
            self._typed_text = ui.impressionEdit.plainText
        show_patient(ui, case.node)
        ui.survivalBox.setChecked(exam.work.wants_survival)

        reading = signing.reading(case)
        ui.renewButton.setVisible(reading.is_impression_outdated)
        ui.signingLabel.setText(_status(reading))
        ui.signingLabel.setStyleSheet(_LAPSED_STYLE if reading.warnings else "")


def _impression_of(case: Case) -> str:
    impression = case.work.impression
    return impression.text if impression else ""


def _status(reading: Reading) -> str:
    if reading.is_impression_outdated:
        return _("The findings have changed since this impression was written. Edit or confirm it, and then sign.")
    if reading.is_signature_outdated:
        return _("The report has changed since it was signed. Sign it again.")
    if not reading.signature:
        return _("Not signed.")
    signed = _("Signed by {reader} on {date}.")
    return signed.format(reader=reading.signature.reader, date=date_words(reading.signature.date))
