"""The BratsSegmenter panel: the current result, and a tab for each step of the work."""

from typing import Any

import slicer
import vtk
from slicer.i18n import tr as _

from bratskit.exam.exam import Exam
from bratskit.report.wording import volume_words
from bratskit.segmentation.segments import not_counted
from BratsSegmenterLib.controls import load_ui
from BratsSegmenterLib.logic import SegmenterLogic
from BratsSegmenterLib.module_widget import MOVED_EVENT, SEGMENTATION_EVENTS, ModuleWidget, application_environment
from BratsSegmenterLib.panels.cohort import CohortPanel
from BratsSegmenterLib.panels.correct import CorrectPanel
from BratsSegmenterLib.panels.export import ExportPanel
from BratsSegmenterLib.panels.follow_up import FollowUpPanel
from BratsSegmenterLib.panels.measure import MeasurePanel
from BratsSegmenterLib.panels.plan import PlanPanel
from BratsSegmenterLib.panels.quality import QualityLine
from BratsSegmenterLib.panels.segment import SegmentPanel
from BratsSegmenterLib.retry import Retry
from BratsSegmenterLib.scene import course, inputs, measuring, nodes, segments, views
from BratsSegmenterLib.scene.case import Case


class SegmenterWidget(ModuleWidget):
    def setup(self) -> None:
        super().setup()
        self.logic = SegmenterLogic(application_environment())
        self.setup_status(self.logic.worker)
        self.cohort = CohortPanel(self, self.logic, load_ui(self.resourcePath("UI/BratsCohort.ui"), self.layout))
        self.ui = load_ui(self.resourcePath("UI/BratsSegmenter.ui"), self.layout)
        self.quality = QualityLine(self.ui.qualityLabel)
        self.segment = SegmentPanel(self, self.logic, self._tab_ui("Segment"))
        self.correct = CorrectPanel(self, self.logic, self._tab_ui("Correct"))
        self.measure = MeasurePanel(self, self.logic, self._tab_ui("Measure"))
        self.follow_up = FollowUpPanel(self, self.logic, self._tab_ui("FollowUp"))
        self.follow_up.save_for_undo = self.correct.editor.saveStateForUndo
        self.plan = PlanPanel(self, self.logic, self._tab_ui("Plan"))
        self.export = ExportPanel(self, self.logic, self._tab_ui("Export"))
        self.ui.resultSelector.addAttribute("vtkMRMLSegmentationNode", nodes.attribute_name("Summary"))
        self.on(self.ui.resultSelector.nodeActivated, self._choose_result)
        self.on(self.ui.showButton.clicked, lambda: views.show_case(self.logic.current_case()))
        self.on(self.ui.reviewedBox.toggled, self._mark_reviewed)
        self.ui.tabs.currentChanged.connect(lambda *_arguments: self._arm_editor())
        self.ui.tabs.currentChanged.connect(self.request_refresh)

    @property
    def retry(self) -> Retry | None:
        return self.logic.retry

    def _mark_reviewed(self) -> None:
        self.logic.current_case().set_reviewed(self.ui.reviewedBox.checked)

    def _arm_editor(self) -> None:
        """The brush and the editor's keys work on the Correct tab alone: elsewhere a click is meant for a line."""
        if self._is_entered and self._is_showing(self.ui.correctTab):
            self.correct.enter()
        else:
            self.correct.exit()

    def _is_showing(self, tab: Any) -> bool:
        return bool(self.ui.tabs.currentIndex == self.ui.tabs.indexOf(tab))

    def _tab_ui(self, name: str) -> Any:
        return load_ui(self.resourcePath(f"UI/Brats{name}Tab.ui"), getattr(self.ui, f"{name.lower()}Tab").layout())

    def _choose_result(self) -> None:
        self.logic.select(self.logic.case_of(self.ui.resultSelector.currentNode()))

    def refresh(self) -> None:
        ui = self.ui
        try:
            self.segment.refresh()
            self.cohort.refresh()
            case = self.logic.case
            ui.resultSelector.setCurrentNode(case and case.node)
            for widget in (ui.showButton, ui.reviewedBox):
                widget.setEnabled(bool(case))
            self._enable_tabs(bool(case))
            self.correct.use(case)
            self.correct.take_click()
            ui.volumeTable.setMRMLTableNode(case and measuring.volume_table(case))
            ui.changeLabel.setText("")
            ui.segmentsLabel.setVisible(False)
            ui.qualityLabel.setVisible(False)
            self._refresh_follow_up(case)
            if case:
                self._show_exam(case, self.logic.exam(with_aligned=False))
        finally:
            self._watch_scene()

    def _enable_tabs(self, has_result: bool) -> None:
        """Without a result they cannot be opened, since they still hold the last one's numbers."""
        ui = self.ui
        for tab in (ui.correctTab, ui.measureTab, ui.planTab, ui.exportTab):
            if not has_result and self._is_showing(tab):
                ui.tabs.setCurrentWidget(ui.segmentTab)
            ui.tabs.setTabEnabled(ui.tabs.indexOf(tab), has_result)

    def _refresh_follow_up(self, case: Case | None) -> None:
        """No brush stroke waits for a timeline. It catches up on the two tabs that need it."""
        if self._is_showing(self.ui.followupTab):
            self.follow_up.refresh(case)
            return
        self.follow_up.put_away()
        if case and self._is_showing(self.ui.exportTab):
            self.follow_up.keep_current(course.up_to(case))

    def _show_exam(self, case: Case, exam: Exam) -> None:
        ui = self.ui
        segments.update_names(case.node, exam.labels)
        changed = exam.changed_ml
        edited = _("Edited: {volume} changed.").format(volume=volume_words(changed))
        ui.changeLabel.setText(edited if changed else _("Not edited."))
        notes = not_counted(exam.work.extra_segments)
        for name, label in segments.counted_under_other_names(case.node).items():
            notes.append(_("'{name}' is counted as {part}.").format(name=name, part=label.display_name.lower()))
        ui.segmentsLabel.setText(" ".join(notes))
        ui.segmentsLabel.setVisible(bool(notes))
        ui.reviewedBox.setChecked(exam.reviewed)
        self.quality.show(case, exam)
        for panel in (self.correct, self.measure, self.plan, self.export):
            panel.refresh(case, exam)
        ui.volumeTable.resizeColumnsToContents()

    def _watch_scene(self) -> None:
        modified = (vtk.vtkCommand.ModifiedEvent,)
        markup = slicer.vtkMRMLMarkupsNode
        point_events = (markup.PointModifiedEvent, markup.PointPositionDefinedEvent)
        models = [node for node in nodes.nodes_of("vtkMRMLModelNode") if not node.GetHideFromEditors()]
        self.watch(
            [
                (self.logic.parameters.node, modified),
                *((node, (node.InteractionModeChangedEvent,)) for node in nodes.nodes_of("vtkMRMLInteractionNode")),
                *((volume, modified) for volume in inputs.loaded_volumes()),
                *((node, (*SEGMENTATION_EVENTS, MOVED_EVENT)) for node in nodes.nodes_of("vtkMRMLSegmentationNode")),
                *((node, (MOVED_EVENT,)) for node in models),
                *((node, point_events) for node in nodes.nodes_of("vtkMRMLMarkupsNode")),
            ]
        )

    def release_scene(self) -> None:
        self.correct.use(None)

    def enter(self) -> None:
        super().enter()
        self._arm_editor()
        self.attempt(self.segment.warm_up)

    def exit(self) -> None:
        super().exit()
        self.correct.exit()
