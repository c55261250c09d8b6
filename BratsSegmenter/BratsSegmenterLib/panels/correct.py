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
from BratsSegmenterLib.scene.geometry import Node
from BratsSegmenterLib.scene.pointing import Pointing
from BratsSegmenterLib.scene.reviewing import Reviewing

_UNDO_STATES = 30
_SLIDER_END = 100
_NO_TUMOR = "none"


def region_names() -> dict[str, str]:
    return {region.key: _(name) for region, name in reversed(REGION_NAMES.items())}


class CorrectPanel(Panel):
    def setup(self) -> None:
        import qSlicerSegmentationsModuleWidgetsPythonQt

        ui = self.ui
        on = self.host.on
        self._case: Case | None = None
        self._reviewing: Reviewing | None = None
        self._pointing: Pointing | None = None
        self._is_on_show = False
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
        on(ui.mendButton.clicked, self._await_mending, needs_worker=True)
        on(ui.scribbleButton.clicked, lambda: self._await(self._mend, is_scribble=True), needs_worker=True)
        on(ui.relabelButton.clicked, lambda: self._await(self._relabel))
        on(ui.deleteButton.clicked, lambda: self._await(self._delete_lesion))
        on(ui.sizeSlider.valueChanged, self._resize)
        on(ui.regionCombo.activated, self._centre_slider)
        on(ui.undoButton.clicked, self.editor.undo)
        on(ui.redoButton.clicked, self.editor.redo)

    @property
    def reviewing(self) -> Reviewing:
        assert self._reviewing, "the tab is disabled while there is no result"
        return self._reviewing

    @property
    def _label(self) -> Label | None:
        key = self.ui.labelCombo.currentData
        return None if key == _NO_TUMOR else Label[key.upper()]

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
        self._stop_pointing()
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

    def _await(self, action: Callable[[np.ndarray], object], is_scribble: bool = False) -> None:
        self.editor.setActiveEffect(None)
        self._stop_pointing()
        self._pointing = Pointing(action, is_scribble)
        self.host.say(_("Click along the error, then right-click.") if is_scribble else _("Click in a view."))

    def _stop_pointing(self) -> None:
        if self._pointing:
            self._pointing.stop()
        self._pointing = None

    def take_click(self) -> None:
        """Called from a refresh, since a markup must not be removed while it reports its own event."""
        if self._pointing and (points := self._pointing.points()) is not None:
            action = self._pointing.action
            self._stop_pointing()
            self.host.say("")
            if len(points):
                self.host.attempt(lambda: action(points))

    def _await_mending(self) -> None:
        self._await(partial(self._mend, goes_on=True))
        self.host.say(_("Click inside an error. Right-click to stop."))

    def _mend(self, points: np.ndarray, goes_on: bool = False) -> None:
        case = self._case

        def save_for_undo() -> None:
            # The editor's history is that of the result on show, and the user may have chosen another meanwhile.
            if case is self._case:
                self.editor.saveStateForUndo()

        def tell(changed_ml: float) -> None:
            if goes_on and case is self._case and self._is_on_show:
                self._await_mending()
            changed = _("Changed {ml:.2f} mL.").format(ml=changed_ml)
            self.host.say(changed if changed_ml else _("Nothing changed: it has that label, or you painted it."))

        self.logic.mend(points, self._label, tell, save_for_undo)

    def _relabel(self, points: np.ndarray) -> None:
        self.host.say(_("Changed {ml:.2f} mL.").format(ml=self.reviewing.relabel(points[0], self._label)))

    def _delete_lesion(self, points: np.ndarray) -> None:
        deleted_ml = self.reviewing.delete_lesion(points[0])
        self.host.say(_("Deleted {ml:.2f} mL. Undo brings it back.").format(ml=deleted_ml))

    def _resize(self) -> None:
        self.reviewing.resize(Region[self.ui.regionCombo.currentData.upper()], self.ui.sizeSlider.value / _SLIDER_END)

    def _centre_slider(self) -> None:
        self.ui.sizeSlider.blockSignals(True)
        self.ui.sizeSlider.setValue(0)
        self.ui.sizeSlider.blockSignals(False)

    def refresh(self, case: Case, exam: Exam) -> None:
        names = namings(exam.labels)
        chosen = self.ui.labelCombo.currentData
        labels = {label.key: names[label].name for label in (*reversed(exam.run.segments), Label.CAVITY)}
        fill_combo(self.ui.labelCombo, {**labels, _NO_TUMOR: _("No tumor")})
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
        self._is_on_show = True
        self._use_editor_node()
        self.editor.installKeyboardShortcuts()
        self.editor.updateWidgetFromMRML()

    def exit(self) -> None:
        self._is_on_show = False
        self._stop_pointing()
        self.editor.setActiveEffect(None)
        self.editor.uninstallKeyboardShortcuts()
        self.editor.removeViewObservations()
