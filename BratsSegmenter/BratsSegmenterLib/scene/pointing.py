"""Waiting for the user to click, or to scribble, in a view."""

from collections.abc import Callable

import numpy as np
import slicer

from BratsSegmenterLib.scene import nodes
from BratsSegmenterLib.scene.geometry import points_of


class Pointing:
    """A click ends by itself. A scribble is a row of clicks, and ends with a right click, as any curve does."""

    def __init__(self, action: Callable[[np.ndarray], object], is_scribble: bool = False) -> None:
        self.action = action
        self._is_scribble = is_scribble
        kind = "vtkMRMLMarkupsCurveNode" if is_scribble else "vtkMRMLMarkupsFiducialNode"
        self._marker = slicer.mrmlScene.AddNewNodeByClass(kind, "Scribble" if is_scribble else "Click")
        self._marker.SetSaveWithScene(False)
        nodes.start_placing(self._marker)

    def points(self) -> np.ndarray | None:
        """The points (n, 3; LPS) once the user has finished; there are none if the user gave up."""
        placed = points_of(self._marker)
        has_clicked = len(placed) > 0 and not self._is_scribble
        return placed if has_clicked or not nodes.is_placing() else None

    def stop(self) -> None:
        nodes.stop_placing(self._marker)
