"""Choosing the sequences and running the network."""

from functools import partial

import qt
from slicer.i18n import tr as _

from bratskit.base.choices import Device, Model
from bratskit.segmentation.run import Run
from bratskit.study.sequences import Sequence
from bratskit.worker.messages import DeviceInUse, LoadedStudy
from BratsSegmenterLib.controls import fill_combo, select
from BratsSegmenterLib.panels.panel import Panel


class SegmentPanel(Panel):
    def setup(self) -> None:
        ui = self.ui
        on = self.host.on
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
        on(ui.adoptButton.clicked, lambda: self.logic.adopt(ui.maskSelector.currentNode()), needs_worker=True)

    def _choose(self, sequence: Sequence) -> None:
        self.logic.choose(sequence, self.selectors[sequence].currentNode())

    def _store_options(self) -> None:
        ui = self.ui
        parameters = self.logic.parameters
        parameters["model"] = ui.modelCombo.currentData
        parameters["device"] = ui.deviceCombo.currentData
        parameters["weights"] = ui.weightsEdit.text.strip().strip('"')
        parameters["bias_correction"] = ui.n4Box.checked
        parameters["trust_roles"] = ui.trustBox.checked

    def _apply(self) -> None:
        self._store_options()
        self.logic.segment(lambda case: self._show_device(DeviceInUse(case.run.device)))

    def _load_study(self) -> None:
        if folder := qt.QFileDialog.getExistingDirectory(
            self.host.parent, _("A study's folder, of DICOM or image files")
        ):
            self.logic.load_study(folder, self._name_unused)

    def _name_unused(self, study: LoadedStudy) -> None:
        if study.unused:
            self.host.say(_("Not used: {names}.").format(names=", ".join(study.unused)))

    def _open_result(self) -> None:
        if folder := qt.QFileDialog.getExistingDirectory(self.host.parent, _("A result folder")):
            self.logic.open_result(folder)

    def warm_up(self) -> None:
        if self.logic.worker.environment.is_ready and self.logic.worker.is_idle:
            self.logic.warm_up(self._show_device)

    def _show_device(self, found: DeviceInUse) -> None:
        text = _("In use: {device}").format(device=found.device.upper())
        note = self.logic.worker.environment.gpu_note or found.note
        self.ui.deviceLabel.setText(f"{text} ({note})" if note else text)

    def refresh(self) -> None:
        ui = self.ui
        parameters = self.logic.parameters
        ui.maskSelector.setCurrentNode(ui.maskSelector.currentNode())
        self.logic.guess_volumes()
        case = self.logic.case
        for sequence, selector in self.selectors.items():
            selector.setCurrentNode(parameters.reference(sequence))
        select(ui.modelCombo, parameters["model"])
        select(ui.deviceCombo, parameters["device"])
        if not ui.weightsEdit.focus:
            ui.weightsEdit.setText(parameters["weights"])
        ui.n4Box.setChecked(parameters["bias_correction"])
        ui.trustBox.setChecked(parameters["trust_roles"])
        ui.applyButton.setEnabled(not self.host.is_busy)
        ui.warningLabel.setText("\n".join(case.run.warnings) if case else "")
        ui.summaryLabel.setText(_what_was_done(case.run) if case else "")


def _what_was_done(run: Run) -> str:
    lines = []
    for sequence, facts in run.sequences.items():
        line = f"{sequence.display_name}: {facts.source}"
        if facts.was_moved:
            line += _("; corrected for a motion of {translation_mm:.1f} mm and {rotation_degrees:.1f}°").format(
                **vars(facts.motion)
            )
        lines.append(line)
    if run.skull_removed:
        lines.append(_("The skull was removed. The brain measures {ml:.0f} mL.").format(ml=run.brain_volume_ml))
    else:
        lines.append(_("The images have no skull. The brain measures {ml:.0f} mL.").format(ml=run.brain_volume_ml))
    if specks := len(run.removed.components):
        lines.append(_("Specks left out as too small or too faint to count: {count}.").format(count=specks))
    return "\n".join(lines)
