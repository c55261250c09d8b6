"""The BratsSurvival panel."""

from dataclasses import replace
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import qt
import vtk
from slicer.i18n import tr as _

from bratskit.base.choices import Estimator
from bratskit.segmentation.labels import TUMOR_PARTS, Label
from bratskit.study.sequences import Sequence
from bratskit.survival.estimate_record import Estimate
from bratskit.survival.patient import Idh, Mgmt
from bratskit.survival.plot import survival_svg
from BratsSegmenterLib.controls import (
    fill_combo,
    load_ui,
    resection_names,
    select,
    show_patient,
    store_patient,
    svg_pixmap,
)
from BratsSegmenterLib.module_widget import SEGMENTATION_EVENTS, ModuleWidget, application_environment
from BratsSegmenterLib.scene.case import Case
from BratsSegmenterLib.scene.patient import patient_of, set_patient
from BratsSurvivalLib.logic import SurvivalLogic

# The chance and the median stand above the curve, and the rest of the wording below it.
_HEADLINE_ROWS = 2


class SurvivalWidget(ModuleWidget):
    """Shows what `SurvivalLogic` holds, and passes the user's choices to it."""

    def setup(self) -> None:
        super().setup()
        self.logic = SurvivalLogic(application_environment())
        self.setup_status(self.logic.worker)
        self.ui = load_ui(self.resourcePath("UI/BratsSurvival.ui"), self.layout)
        self.selectors = {sequence: getattr(self.ui, f"{sequence}Selector") for sequence in Sequence}
        self.combos = {label: getattr(self.ui, f"{label.key}Combo") for label in TUMOR_PARTS}
        self._fill_choices()
        self._connect()

    def _fill_choices(self) -> None:
        ui = self.ui
        fill_combo(ui.resectionCombo, resection_names())
        fill_combo(
            ui.mgmtCombo,
            {Mgmt.UNKNOWN: _("Unknown"), Mgmt.METHYLATED: _("Methylated"), Mgmt.UNMETHYLATED: _("Unmethylated")},
        )
        fill_combo(ui.idhCombo, {Idh.UNKNOWN: _("Unknown"), Idh.WILDTYPE: _("Wildtype"), Idh.MUTANT: _("Mutant")})
        fill_combo(
            ui.estimatorCombo,
            {Estimator.POOLED: _("Age, findings, size and shape"), Estimator.PAPER: _("Radiomics, as in Baid et al.")},
        )

    def _connect(self) -> None:
        ui = self.ui
        self.on(ui.segmentationSelector.nodeActivated, lambda: self.logic.choose(ui.segmentationSelector.currentNode()))
        for sequence, selector in self.selectors.items():
            self.on(selector.nodeActivated, partial(self._choose_volume, sequence))
        for label, combo in self.combos.items():
            self.on(combo.activated, partial(self._map_segment, label))
        for combo in (ui.resectionCombo, ui.mgmtCombo, ui.idhCombo, ui.estimatorCombo):
            self.on(combo.activated, self._store_options)
        self.on(ui.ageSpin.valueChanged, self._store_options)
        self.on(ui.paramsEdit.editingFinished, self._store_options)
        self.on(ui.computeButton.clicked, self._compute, needs_worker=True)
        self.on(ui.exportButton.clicked, self._export)

    def _choose_volume(self, sequence: Sequence) -> None:
        self.logic.choose_volume(sequence, self.selectors[sequence].currentNode())

    def _map_segment(self, label: Label) -> None:
        self.logic.map_segment(label, self.combos[label].currentData)

    def _store_options(self) -> None:
        ui = self.ui
        # A script may have chosen a model's file, which the list does not hold.
        if estimator := ui.estimatorCombo.currentData:
            self.logic.parameters["estimator"] = estimator
        self.logic.parameters["params"] = ui.paramsEdit.text.strip().strip('"')
        if node := self.logic.segmentation:
            store_patient(ui, node)
            set_patient(node, replace(patient_of(node), mgmt=ui.mgmtCombo.currentData, idh=ui.idhCombo.currentData))

    def _compute(self) -> None:
        self._store_options()
        self.logic.compute()

    def _export(self) -> None:
        if path := qt.QFileDialog.getSaveFileName(self.parent, _("Export the features"), "features.csv", "CSV (*.csv)"):
            self.logic.export_csv(Path(path))
            self.say(_("Wrote {path}.").format(path=path))

    def refresh(self) -> None:
        logic = self.logic
        ui = self.ui
        logic.follow_segmenter()
        node = logic.segmentation
        self.watch([(logic.parameters.node, (vtk.vtkCommand.ModifiedEvent,)), (node, SEGMENTATION_EVENTS)])
        select(ui.estimatorCombo, logic.parameters["estimator"])
        if not ui.paramsEdit.focus:
            ui.paramsEdit.setText(logic.parameters["params"])
        ui.patientGroup.setEnabled(bool(node))
        ui.computeButton.setEnabled(bool(node) and not self.is_busy)
        self._show_inputs(node)
        if node:
            show_patient(ui, node)
            select(ui.mgmtCombo, patient_of(node).mgmt)
            select(ui.idhCombo, patient_of(node).idh)
        self._show_result(logic.result, logic.is_stale)

    def _show_inputs(self, node: Any) -> None:
        self.ui.segmentationSelector.setCurrentNode(node)
        names = {"": _("None")}
        segment_of = {}
        needs_volumes = False
        if node:
            segmentation = node.GetSegmentation()
            names |= {key: segmentation.GetSegment(key).GetName() for key in segmentation.GetSegmentIDs()}
            segment_of = {label: key for key, label in self.logic.labels.items()}
            needs_volumes = not (Case.is_one(node) and node.GetNodeReference(Case(node).reference.value))
        for label, combo in self.combos.items():
            fill_combo(combo, names)
            select(combo, segment_of.get(label, ""))
        self.ui.volumeGroup.setVisible(needs_volumes)
        for sequence, selector in self.selectors.items():
            selector.setCurrentNode(self.logic.volumes.get(sequence))

    def _show_result(self, result: dict[str, Any] | None, is_stale: bool) -> None:
        ui = self.ui
        ui.staleLabel.setVisible(is_stale)
        ui.resultGroup.setEnabled(bool(result) and not is_stale)
        ui.featureTable.setMRMLTableNode(self.logic.table)
        ui.featureTable.resizeColumnsToContents()
        estimate = self.logic.estimate
        ui.plotLabel.setVisible(bool(estimate))
        ui.detailsLabel.setVisible(bool(estimate))
        if not result:
            ui.estimateLabel.setText("")
        elif not estimate:
            ui.estimateLabel.setText(escape(result["estimate"] or _("Give the age for a survival estimate.")))
        else:
            self._show_estimate(estimate, result["wording"])

    def _show_estimate(self, estimate: Estimate, wording: dict[str, str]) -> None:
        rows = [f"<p><b>{escape(heading)}:</b> {escape(text)}</p>" for heading, text in wording.items()]
        self.ui.estimateLabel.setText("".join(rows[:_HEADLINE_ROWS]))
        self.ui.detailsLabel.setText("".join(rows[_HEADLINE_ROWS:]))
        self.ui.plotLabel.setPixmap(svg_pixmap(survival_svg(estimate)))
