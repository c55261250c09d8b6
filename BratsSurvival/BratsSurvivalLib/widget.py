"""The BratsSurvival panel."""

from functools import partial
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import qt
import vtk
from slicer.i18n import tr as _

from bratskit.base.choices import Estimator
from bratskit.segmentation.labels import TUMOR_PARTS, Label
from bratskit.study.sequences import Sequence
from bratskit.survival.estimate_record import Estimate
from bratskit.survival.plot import survival_svg
from BratsSegmenterLib.controls import fill_combo, load_ui, resection_names, select, show_patient, store_patient
from BratsSegmenterLib.module_widget import SEGMENTATION_EVENTS, ModuleWidget, application_environment
from BratsSegmenterLib.scene.case import Case
from BratsSurvivalLib.logic import SurvivalLogic


class SurvivalWidget(ModuleWidget):
    def setup(self) -> None:
        super().setup()
        self.logic = SurvivalLogic(application_environment())
        self.setup_status(self.logic.worker)
        ui = self.ui = load_ui(self.resourcePath("UI/BratsSurvival.ui"), self.layout)
        self.selectors = {sequence: getattr(ui, f"{sequence}Selector") for sequence in Sequence}
        self.combos = {label: getattr(ui, f"{label.key}Combo") for label in TUMOR_PARTS}
        fill_combo(ui.resectionCombo, resection_names())
        fill_combo(
            ui.estimatorCombo,
            {Estimator.POOLED: _("Age, volumes and resection"), Estimator.PAPER: _("Radiomics, as in Baid et al.")},
        )
        self.on(ui.segmentationSelector.nodeActivated, lambda: self.logic.choose(ui.segmentationSelector.currentNode()))
        for sequence, selector in self.selectors.items():
            self.on(selector.nodeActivated, partial(self._choose_volume, sequence))
        for label, combo in self.combos.items():
            self.on(combo.activated, partial(self._map_segment, label))
        for signal in (
            ui.ageSpin.valueChanged,
            ui.resectionCombo.activated,
            ui.estimatorCombo.activated,
            ui.paramsEdit.editingFinished,
        ):
            self.on(signal, self._store_options)
        self.on(ui.computeButton.clicked, self._compute, needs_worker=True)
        self.on(ui.exportButton.clicked, self._export)

    def _choose_volume(self, sequence: Sequence) -> None:
        self.logic.choose_volume(sequence, self.selectors[sequence].currentNode())

    def _map_segment(self, label: Label) -> None:
        self.logic.map_segment(label, self.combos[label].currentData)

    def _store_options(self) -> None:
        ui, parameters = self.ui, self.logic.parameters
        parameters["estimator"], parameters["params"] = (
            ui.estimatorCombo.currentData,
            ui.paramsEdit.text.strip().strip('"'),
        )
        if self.logic.segmentation:
            store_patient(ui, self.logic.segmentation)

    def _compute(self) -> None:
        self._store_options()
        self.logic.compute()

    def _export(self) -> None:
        if path := qt.QFileDialog.getSaveFileName(self.parent, _("Export the features"), "features.csv", "CSV (*.csv)"):
            self.logic.export_csv(Path(path))
            self.say(_("Wrote {path}.").format(path=path))

    def refresh(self) -> None:
        logic, ui = self.logic, self.ui
        logic.follow_segmenter()
        node: Any = logic.segmentation
        self.watch([(logic.parameters.node, (vtk.vtkCommand.ModifiedEvent,)), (node, SEGMENTATION_EVENTS)])
        ui.segmentationSelector.setCurrentNode(node)
        select(ui.estimatorCombo, logic.parameters["estimator"])
        if not ui.paramsEdit.focus:
            ui.paramsEdit.setText(logic.parameters["params"])
        ui.volumeGroup.setVisible(
            bool(node) and not (Case.is_one(node) and node.GetNodeReference(Case(node).reference.value))
        )
        ui.patientGroup.setEnabled(bool(node))
        ui.computeButton.setEnabled(bool(node) and not self.is_busy)
        segmentation = node and node.GetSegmentation()
        names = {key: segmentation.GetSegment(key).GetName() for key in segmentation.GetSegmentIDs()} if node else {}
        segment_of = {label: key for key, label in logic.labels.items()} if node else {}
        for label, combo in self.combos.items():
            fill_combo(combo, {"": _("None")} | names)
            select(combo, segment_of.get(label, ""))
        for sequence, selector in self.selectors.items():
            selector.setCurrentNode(logic.volumes.get(sequence))
        if node:
            show_patient(ui, node)
        self._show_result(logic.result, logic.is_stale)

    def _show_result(self, result: dict[str, Any] | None, is_stale: bool) -> None:
        ui, estimate = self.ui, result and result["estimate"]
        ui.staleLabel.setVisible(is_stale)
        ui.resultGroup.setEnabled(bool(result) and not is_stale)
        ui.featureTable.setMRMLTableNode(self.logic.table)
        ui.featureTable.resizeColumnsToContents()
        ui.plotLabel.setVisible(isinstance(estimate, dict))
        if result and isinstance(estimate, dict):
            ui.estimateLabel.setText(
                "".join(
                    f"<p><b>{escape(heading)}:</b> {escape(text)}</p>" for heading, text in result["wording"].items()
                )
            )
            with TemporaryDirectory() as folder:
                Path(folder, "plot.svg").write_text(survival_svg(Estimate.from_json(estimate)), "utf-8")
                ui.plotLabel.setPixmap(qt.QPixmap(str(Path(folder, "plot.svg"))))
        else:
            ui.estimateLabel.setText(escape(estimate or _("Give the age for a survival estimate.")) if result else "")
