"""Guided review, quick corrections and the Segment Editor, which share one undo history."""

from collections.abc import Callable
from functools import partial

import numpy as np
import slicer
from slicer.i18n import tr as _

from bratskit.exam.exam import Exam
from bratskit.segmentation.labels import Label, Region
from bratskit.segmentation.naming import REGION_NAMES, namings
from BratsSegmenterLib.controls import fill_combo
from BratsSegmenterLib.logic import MODULE_NAME
from BratsSegmenterLib.panels.panel import Panel
from BratsSegmenterLib.scene import nodes
from BratsSegmenterLib.scene.case import Case
from BratsSegmenterLib.scene.geometry import Node, points_of
from BratsSegmenterLib.scene.reviewing import Reviewing

_UNDO_STATES = 30
_SLIDER_END = 100


def region_names() -> dict[str, str]:
    return {region.key: _(name) for region, name in reversed(REGION_NAMES.items())}


class CorrectPanel(Panel):
    def setup(self) -> None:
        import qSlicerSegmentationsModuleWidgetsPythonQt

        ui = self.ui
        on = self.host.on
        self._case: Case | None = None
        self._reviewing: Reviewing | None = None
        self._click: tuple[Node, Callable[[np.ndarray], object]] | None = None
        self.editor = qSlicerSegmentationsModuleWidgetsPythonQt.qMRMLSegmentEditorWidget()
        self.editor.setMaximumNumberOfUndoStates(_UNDO_STATES)
        self.editor.setSegmentationNodeSelectorVisible(False)
        self.editor.setSwitchToSegmentationsButtonVisible(False)
        # Otherwise it would put one sequence into all four views.
        self.editor.setAutoShowSourceVolumeNode(False)
        self._use_editor_node()
        self.editor.setMRMLScene(slicer.mrmlScene)
        ui.editorFrame.layout().addWidget(self.editor)

        fill_combo(ui.regionCombo, region_names())
        on(ui.findButton.clicked, lambda: self.reviewing.find_places())
        on(ui.nextButton.clicked, partial(self._step, 1))
        on(ui.previousButton.clicked, partial(self._step, -1))
        on(ui.placeList.itemClicked, lambda: self.reviewing.go_to(ui.placeList.currentRow))
        on(ui.acceptButton.clicked, lambda: self.reviewing.decide(True))
        on(ui.rejectButton.clicked, lambda: self.reviewing.decide(False))
        on(ui.uncertaintyBox.toggled, self._show_uncertainty)
        on(ui.secondButton.clicked, lambda: self.logic.second_opinion(self._with_second_opinion), needs_worker=True)
        on(ui.deleteButton.clicked, lambda: self._await_click(self._delete_lesion))
        on(ui.relabelButton.clicked, lambda: self._await_click(partial(self.reviewing.relabel, label=self._label)))
        on(ui.addButton.clicked, lambda: self._await_click(partial(self.reviewing.add, label=self._label)))
        on(ui.sizeSlider.valueChanged, self._resize)
        on(ui.regionCombo.activated, self._centre_slider)
        on(ui.undoButton.clicked, self.editor.undo)
        on(ui.redoButton.clicked, self.editor.redo)

    @property
    def reviewing(self) -> Reviewing:
        assert self._reviewing, "the tab is disabled while there is no result"
        return self._reviewing

    @property
    def _label(self) -> Label:
        return Label[self.ui.labelCombo.currentData.upper()]

    def _use_editor_node(self) -> None:
        self.editor.setMRMLSegmentEditorNode(nodes.singleton("vtkMRMLSegmentEditorNode", MODULE_NAME))

    def use(self, case: Case | None) -> None:
        if case is self._case:
            return
        if self._reviewing:
            self._reviewing.go_to(-1)
            self._reviewing.show_uncertainty(False)
        self._case = case
        self._reviewing = Reviewing(case, self.editor.saveStateForUndo) if case else None
        self._stop_awaiting_click()
        self.ui.uncertaintyBox.setChecked(False)
        self.ui.placeList.clear()
        if not case:
            self.editor.setSegmentationNode(None)
            self.editor.removeViewObservations()
            return
        self._use_editor_node()
        self.editor.setSegmentationNode(case.node)
        self.editor.setSourceVolumeNode(case.shown_volume(case.reference))

    def _step(self, step: int) -> None:
        if not self.reviewing.places:
            return self.reviewing.find_places()
        return self.reviewing.go_to((max(self.reviewing.index, -(step > 0)) + step) % len(self.reviewing.places))

    def _show_uncertainty(self) -> None:
        self.reviewing.show_uncertainty(self.ui.uncertaintyBox.checked)

    def _with_second_opinion(self, _volume: Node) -> None:
        self._show_uncertainty()
        self.reviewing.find_places()

    def _await_click(self, action: Callable[[np.ndarray], object]) -> None:
        self.editor.setActiveEffect(None)
        self._stop_awaiting_click()
        self._click = nodes.start_picking_a_point(), action
        self.host.say(_("Click in a view."))

    def _stop_awaiting_click(self) -> None:
        if self._click:
            nodes.stop_placing(self._click[0])
        self._click = None

    def _delete_lesion(self, point: np.ndarray) -> None:
        self.host.say(_("Deleted {ml:.2f} mL. Undo brings it back.").format(ml=self.reviewing.delete_lesion(point)))

    def take_click(self) -> None:
        """Called from a refresh, since a markup must not be removed while it reports its own event."""
        if self._click and len(points := points_of(self._click[0])):
            (marker, action), self._click = self._click, None
            nodes.remove(marker)
            self.host.say("")
            self.host.attempt(lambda: action(points[0]))

    def _resize(self) -> None:
        self.reviewing.resize(Region[self.ui.regionCombo.currentData.upper()], self.ui.sizeSlider.value / _SLIDER_END)

    def _centre_slider(self) -> None:
        self.ui.sizeSlider.blockSignals(True)
        self.ui.sizeSlider.setValue(0)
        self.ui.sizeSlider.blockSignals(False)

    def refresh(self, case: Case, exam: Exam) -> None:
        names = namings(exam.labels)
        chosen = self.ui.labelCombo.currentData
        fill_combo(self.ui.labelCombo, {label.key: names[label].name for label in (*exam.run.segments, Label.CAVITY)})
        self.ui.labelCombo.setCurrentIndex(max(0, self.ui.labelCombo.findData(chosen)))
        self.ui.sizeSlider.setEnabled(exam.probabilities is not None)
        reviewing = self.reviewing
        view = self.ui.placeList
        verdicts = {True: _("accepted: "), False: _("rejected: "), None: ""}
        view.clear()
        view.addItems(
            [
                f"{i + 1}. {verdicts[reviewing.verdicts.get(i)]}{place.proposal}"
                for i, place in enumerate(reviewing.places)
            ]
        )
        view.setCurrentRow(reviewing.index)
        for button in (self.ui.acceptButton, self.ui.rejectButton):
            button.setEnabled(reviewing.index >= 0)
        if not reviewing.is_resizing(exam.labels):
            self._centre_slider()

    def enter(self) -> None:
        self._use_editor_node()
        self.editor.installKeyboardShortcuts()
        self.editor.updateWidgetFromMRML()

    def exit(self) -> None:
        self._stop_awaiting_click()
        self.editor.setActiveEffect(None)
        self.editor.uninstallKeyboardShortcuts()
        self.editor.removeViewObservations()
