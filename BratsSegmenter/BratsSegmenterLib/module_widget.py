"""What both modules' panels share: the worker's progress and errors, and refreshing once after a burst of changes."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleWidget
from slicer.util import VTKObservationMixin

from bratskit.base.errors import USER_ERRORS, BratsError, one_line
from bratskit.base.stages import Stage
from bratskit.worker.client import Worker
from bratskit.worker.environment import Environment, Installation
from BratsSegmenterLib.chooser import Chooser
from BratsSegmenterLib.controls import load_ui
from BratsSegmenterLib.retry import Retry
from BratsSegmenterLib.scene.geometry import Node

_POLL_MS, _REFRESH_MS = 25, 30
_STATUS_UI = Path(__file__).parents[1] / "Resources" / "UI" / "BratsStatus.ui"
SEGMENTATION_EVENTS = tuple(
    getattr(slicer.vtkSegmentation, name)
    for name in ("SourceRepresentationModified", "SegmentAdded", "SegmentRemoved", "SegmentModified")
)
MOVED_EVENT = slicer.vtkMRMLTransformableNode.TransformModifiedEvent


def application_environment() -> Environment:
    return Environment.for_slicer(Path(slicer.app.slicerRevisionUserSettingsFilePath).parent)


class ModuleWidget(ScriptedLoadableModuleWidget, VTKObservationMixin):
    def __init__(self, parent: Any = None) -> None:
        # Slicer's base class calls setup() at once when there is no parent.
        VTKObservationMixin.__init__(self)
        ScriptedLoadableModuleWidget.__init__(self, parent)

    def setup_status(self, worker: Worker) -> None:
        self._worker = worker
        self._is_refreshing = False
        self._is_entered = False
        self._installing: tuple[Installation, Callable[[], object]] | None = None
        self.status = load_ui(_STATUS_UI, self.layout)
        self.on(self.status.cancelButton.clicked, self.cancel)
        self.chooser = Chooser(self.status)
        self.status.choiceButton.clicked.connect(lambda *_arguments: self.attempt(self._settle))
        self._poll_timer = qt.QTimer()
        self._refresh_timer = qt.QTimer()
        self._poll_timer.setInterval(_POLL_MS)
        self._poll_timer.timeout.connect(lambda: self.attempt(self._poll))
        self._refresh_timer.setInterval(_REFRESH_MS)
        self._refresh_timer.setSingleShot(True)
        self._refresh_timer.timeout.connect(lambda: self.attempt(self._refresh_now))
        scene = slicer.mrmlScene
        self.addObserver(scene, scene.StartCloseEvent, self._on_scene_closing)
        for event in (scene.EndCloseEvent, scene.EndImportEvent, scene.NodeAddedEvent, scene.NodeRemovedEvent):
            self.addObserver(scene, event, self.request_refresh)
        self._show_progress()

    def refresh(self) -> None:
        """Bring the panel up to date with the scene."""
        raise NotImplementedError

    def on(self, signal: Any, action: Callable[[], object], needs_worker: bool = False) -> None:
        """Run an action when the user causes a signal, and not when a refresh does."""

        def respond(*_arguments: Any) -> None:
            if not self._is_refreshing and not slicer.mrmlScene.IsBatchProcessing():
                self.say("")
                self.attempt(lambda: self._when_installed(action) if needs_worker else action())
                self.request_refresh()

        signal.connect(respond)

    def attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except USER_ERRORS as error:
            self.say(one_line(error), is_error=True)
            if isinstance(error, BratsError) and self.retry:
                self.chooser.offer(self.retry.choices_of(error))
        finally:
            self._show_progress()

    @property
    def retry(self) -> Retry | None:
        """How to start the last job again, in a module whose errors the user can settle."""
        return None

    def _settle(self) -> None:
        if (answers := self.chooser.answers()) and self.retry:
            self.say("")
            self.retry.again(**answers)
            self.request_refresh()

    def say(self, text: str, is_error: bool = False) -> None:
        self.chooser.clear()
        self.status.messageLabel.setStyleSheet("color: #d32f2f; font-weight: bold" if is_error else "")
        self.status.messageLabel.setText(text)
        self.status.messageLabel.setVisible(bool(text))

    def watch(self, watched: Iterable[tuple[Node | None, Iterable[Any]]]) -> None:
        """Refresh after any of these events of these nodes, in place of those watched so far."""
        self.removeObservers(self._on_watched_event)
        for node, event in {(node, event) for node, events in watched if node for event in events}:
            self.addObserver(node, event, self._on_watched_event)

    def _on_watched_event(self, *_arguments: Any) -> None:
        self.request_refresh()

    def request_refresh(self, *_arguments: Any) -> None:
        if self._is_entered and not self._is_refreshing:
            self._refresh_timer.start()

    def _refresh_now(self) -> None:
        if slicer.mrmlScene.IsBatchProcessing():
            return self._refresh_timer.start()
        self._is_refreshing = True
        try:
            return self.refresh()
        finally:
            self._is_refreshing = False

    @property
    def is_busy(self) -> bool:
        return self._worker.is_busy or bool(self._installing)

    @property
    def is_settled(self) -> bool:
        """Whether every job has ended, and the panel shows what came of it."""
        return not self.is_busy and not self._refresh_timer.active

    def _when_installed(self, action: Callable[[], object]) -> None:
        environment = self._worker.environment
        if self.is_busy:
            self.say(_("Wait for the current job, or cancel it."))
        elif environment.is_ready:
            action()
        elif slicer.util.confirmOkCancelDisplay(
            _(
                "This module needs Python packages: about 600 MB, and 3 GB more with an NVIDIA GPU. "
                "Download them now into {folder}? Slicer's own packages are not changed."
            ).format(folder=environment.packages)
        ):
            self._installing = Installation(environment), action

    def _poll(self) -> None:
        if self._installing:
            installation, action = self._installing
            self._installing = None
            if installation.poll():
                self.say(self._worker.environment.gpu_note or "")
                action()
            else:
                self._installing = installation, action
                self.say(installation.status[:200])
        try:
            self._worker.poll()
        finally:
            if self._worker.is_idle and not self._installing:
                self.request_refresh()

    def _show_progress(self) -> None:
        stages = {
            Stage.READ: _("Reading the images"),
            Stage.PREPARE: _("Aligning, and finding the brain"),
            Stage.NETWORK: _("Outlining the tumor"),
            Stage.POSTPROCESS: _("Finishing the outline"),
            Stage.WRITE: _("Writing"),
        }
        stage = self._worker.stage
        doing = stages[stage] if stage else _("Working")
        self.status.progressRow.setVisible(self.is_busy)
        self.status.cancelButton.setEnabled(stage is not Stage.WRITE)
        self.status.stageLabel.setText(_("Installing") if self._installing else doing)
        self.status.progressBar.setMaximum(len(Stage) if stage else 0)
        self.status.progressBar.setValue(list(Stage).index(stage) + 1 if stage else 0)
        if self._worker.is_idle and not self._installing:
            self._poll_timer.stop()
        elif not self._poll_timer.active:
            self._poll_timer.start()

    def cancel(self) -> None:
        if self.is_busy:
            self.say(_("Cancelled."))
            self._stop()

    def _stop(self) -> None:
        if self._installing:
            self._installing[0].cancel()
        self._installing = None
        # Killed while it writes, the worker would leave the reader's work unsaved, and half a folder behind.
        try:
            if self._worker.stage is Stage.WRITE:
                self._worker.wait()
        finally:
            self._worker.stop()

    def _on_scene_closing(self, *_arguments: Any) -> None:
        self.say("")
        self.attempt(self.cancel)
        self.watch([])
        self.release_scene()

    def release_scene(self) -> None:
        """Let go of the nodes of a scene that is closing."""

    def enter(self) -> None:
        self._is_entered = True
        self.attempt(self._refresh_now)

    def exit(self) -> None:
        self._is_entered = False

    def cleanup(self) -> None:
        self.removeObservers()
        self._poll_timer.stop()
        self._refresh_timer.stop()
        self._stop()
