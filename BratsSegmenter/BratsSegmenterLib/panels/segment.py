"""Choosing the sequences and running the network."""

from functools import partial
from typing import Any

import qt
from slicer.i18n import tr as _

from bratskit.base.choices import Device, Model
from bratskit.study.sequences import Sequence
from BratsSegmenterLib.controls import fill_combo, select
from BratsSegmenterLib.panels.panel import Panel


class SegmentPanel(Panel):
    def setup(self) -> None:
        ui, on = self.ui, self.host.on
        self.selectors = {sequence: getattr(ui, f"{sequence}Selector") for sequence in Sequence}
        fill_combo(
            ui.modelCombo,
            {Model.UNET3D: _("3D U-Net"), Model.UNET2D: _("2D U-Net"), Model.ENSEMBLE: _("Both, averaged")},
        )
        fill_combo(
            ui.deviceCombo,
            {Device.AUTO: _("Automatic"), Device.CPU: "CPU", Device.CUDA: "NVIDIA GPU", Device.MPS: "Apple GPU"},
        )
        for sequence, selector in self.selectors.items():
            on(selector.nodeActivated, partial(self._choose, sequence))
        for signal in (ui.modelCombo.activated, ui.deviceCombo.activated, ui.weightsEdit.editingFinished):
            on(signal, self._store_options)
            on(signal, self.warm_up)
        on(ui.n4Box.toggled, self._store_options)
        on(ui.trustBox.toggled, self._store_options)
        on(ui.applyButton.clicked, self._apply, needs_worker=True)
        on(ui.loadStudyButton.clicked, self._load_study, needs_worker=True)
        on(ui.openResultButton.clicked, self._open_result, needs_worker=True)

    def _choose(self, sequence: Sequence) -> None:
        self.logic.choose(sequence, self.selectors[sequence].currentNode())

    def _store_options(self) -> None:
        ui, parameters = self.ui, self.logic.parameters
        parameters["model"], parameters["device"] = ui.modelCombo.currentData, ui.deviceCombo.currentData
        parameters["weights"] = ui.weightsEdit.text.strip().strip('"')
        parameters["bias_correction"], parameters["trust_roles"] = ui.n4Box.checked, ui.trustBox.checked

    def _apply(self) -> None:
        self._store_options()
        self.logic.segment(lambda case: self._show_device({"device": case.summary["device"], "note": None}))

    def _load_study(self) -> None:
        if folder := qt.QFileDialog.getExistingDirectory(
            self.host.parent, _("A study's folder, of DICOM or image files")
        ):
            self.logic.load_study(folder)

    def _open_result(self) -> None:
        if folder := qt.QFileDialog.getExistingDirectory(self.host.parent, _("A result folder")):
            self.logic.open_result(folder)

    def warm_up(self) -> None:
        if self.logic.worker.environment.is_ready and self.logic.worker.is_idle:
            self.logic.warm_up(self._show_device)

    def _show_device(self, found: dict[str, Any]) -> None:
        note = f" ({found['note']})" if found["note"] else ""
        self.ui.deviceLabel.setText(_("In use: {device}").format(device=found["device"].upper()) + note)

    def refresh(self) -> None:
        ui, parameters, case = self.ui, self.logic.parameters, self.logic.case
        self.logic.guess_volumes()
        for sequence, selector in self.selectors.items():
            selector.setCurrentNode(parameters.reference(sequence))
        select(ui.modelCombo, parameters["model"])
        select(ui.deviceCombo, parameters["device"])
        if not ui.weightsEdit.focus:
            ui.weightsEdit.setText(parameters["weights"])
        ui.n4Box.setChecked(parameters["bias_correction"])
        ui.trustBox.setChecked(parameters["trust_roles"])
        ui.applyButton.setEnabled(not self.host.is_busy)
        ui.warningLabel.setText("\n".join(case.summary["warnings"]) if case else "")
        ui.summaryLabel.setText(_what_was_done(case.summary) if case else "")


def _what_was_done(summary: dict[str, Any]) -> str:
    lines = [
        _("{sequence}: {source}; moved {translation_mm:.1f} mm, {rotation_degrees:.1f}°").format(
            sequence=Sequence(key).display_name, source=facts["source"], **facts["motion"]
        )
        for key, facts in summary["sequences"].items()
    ]
    brain = (
        _("Brain: {ml:.0f} mL, skull removed")
        if summary["skull_removed"]
        else _("Brain: {ml:.0f} mL, given without skull")
    )
    run = _("{model} in {seconds:.1f} s; {count} small component(s) removed").format(
        model=summary["model"], seconds=sum(summary["timings_s"].values()), count=len(summary["removed"]["components"])
    )
    return "\n".join([*lines, brain.format(ml=summary["brain_volume_ml"]), run])
