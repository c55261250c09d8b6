"""The BratsSegmenter panel: the current result, and a tab for each step of the work."""

from typing import Any

import slicer
import vtk
from slicer.i18n import tr as _

from bratskit.segmentation.stored import changed_ml
from BratsSegmenterLib.controls import load_ui
from BratsSegmenterLib.logic import RESULT, SegmenterLogic
from BratsSegmenterLib.module_widget import MOVED_EVENT, SEGMENTATION_EVENTS, ModuleWidget, application_environment
from BratsSegmenterLib.panels.correct import CorrectPanel
from BratsSegmenterLib.panels.export import ExportPanel
from BratsSegmenterLib.panels.measure import MeasurePanel
from BratsSegmenterLib.panels.plan import PlanPanel
from BratsSegmenterLib.panels.segment import SegmentPanel
from BratsSegmenterLib.scene import inputs, measuring, nodes, views
from BratsSegmenterLib.scene.case import ORIGINAL


class SegmenterWidget(ModuleWidget):
    def setup(self) -> None:
        super().setup()
        self.logic = SegmenterLogic(application_environment())
        self.setup_status(self.logic.worker)
        self.ui = load_ui(self.resourcePath("UI/BratsSegmenter.ui"), self.layout)
        self.segment = SegmentPanel(self, self.logic, self._tab_ui("Segment"))
        self.correct = CorrectPanel(self, self.logic, self._tab_ui("Correct"))
        self.measure = MeasurePanel(self, self.logic, self._tab_ui("Measure"))
        self.plan = PlanPanel(self, self.logic, self._tab_ui("Plan"))
        self.export = ExportPanel(self, self.logic, self._tab_ui("Export"))
        self.ui.resultSelector.addAttribute("vtkMRMLSegmentationNode", nodes.attribute_name("Summary"))
        self.on(self.ui.resultSelector.nodeActivated, self._choose_result)
        self.on(self.ui.showButton.clicked, lambda: views.show_case(self.logic.current_case()))
        self.on(
            self.ui.reviewedBox.toggled, lambda: self.logic.current_case().set_reviewed(self.ui.reviewedBox.checked)
        )

    def _tab_ui(self, name: str) -> Any:
        return load_ui(self.resourcePath(f"UI/Brats{name}Tab.ui"), getattr(self.ui, f"{name.lower()}Tab").layout())

    def _choose_result(self) -> None:
        self.logic.parameters.set_reference(RESULT, self.ui.resultSelector.currentNode())
        if self.logic.case:
            views.show_case(self.logic.case)

    def refresh(self) -> None:
        case, ui = self.logic.case, self.ui
        try:
            self.segment.refresh()
            ui.resultSelector.setCurrentNode(case and case.node)
            for widget in (ui.correctTab, ui.measureTab, ui.planTab, ui.exportTab, ui.showButton, ui.reviewedBox):
                widget.setEnabled(bool(case))
            self.correct.use(case)
            self.correct.take_click()
            ui.volumeTable.setMRMLTableNode(case and measuring.volume_table(case))
            ui.changeLabel.setText("")
            if case:
                mask = case.mask()
                changed = changed_ml(mask, case.image(ORIGINAL))
                ui.changeLabel.setText(
                    _("Edited: {ml:.3f} mL differ from the model's mask.").format(ml=changed)
                    if changed
                    else _("Not edited.")
                )
                ui.reviewedBox.setChecked(case.is_reviewed(mask))
                for panel in (self.correct, self.measure, self.plan, self.export):
                    panel.refresh(case, mask)
                ui.volumeTable.resizeColumnsToContents()
        finally:
            modified, markup = (vtk.vtkCommand.ModifiedEvent,), slicer.vtkMRMLMarkupsNode
            point_events = (markup.PointModifiedEvent, markup.PointPositionDefinedEvent)
            self.watch(
                [
                    (self.logic.parameters.node, modified),
                    *((volume, modified) for volume in inputs.loaded_volumes()),
                    *(
                        (node, (*SEGMENTATION_EVENTS, MOVED_EVENT))
                        for node in nodes.nodes_of("vtkMRMLSegmentationNode")
                    ),
                    *(
                        (node, (MOVED_EVENT,))
                        for node in nodes.nodes_of("vtkMRMLModelNode")
                        if not node.GetHideFromEditors()
                    ),
                    *((node, point_events) for node in nodes.nodes_of("vtkMRMLMarkupsNode")),
                ]
            )

    def release_scene(self) -> None:
        self.correct.use(None)

    def enter(self) -> None:
        self.correct.enter()
        super().enter()
        self.attempt(self.segment.warm_up)

    def exit(self) -> None:
        super().exit()
        self.correct.exit()
