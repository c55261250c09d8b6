"""What a user does."""

import time

import numpy as np
import slicer
import vtk
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from bratskit.spatial.geometry import flip_ras_lps
from bratskit.study.image_files import image_stem
from Testing.slicer_modules.desktop.pythonqt import picked_paths

_PATIENCE_S = 180


def load_volumes(folder):
    paths = {image_stem(path): str(path) for path in sorted(folder.iterdir())}
    return {
        name.split("_")[-1]: slicer.modules.volumes.logic().AddArchetypeVolume(path, name, 0)
        for name, path in paths.items()
    }


def settle(widget):
    """Let jobs and refreshes finish."""
    deadline = time.monotonic() + _PATIENCE_S
    while not widget.is_settled:
        assert time.monotonic() < deadline
        QTest.qWait(5)
    slicer.app.processEvents()


def click(widget, button, pick=None, fails=False):
    assert button.enabled
    if pick:
        picked_paths.append(pick)
    button.click()
    settle(widget)
    message = widget.status.messageLabel
    assert (bool(message.text) and "color" in message.styleSheet) == fails, message.text
    return message.text


def press(widget, key):
    QTest.keyClick(widget.parent, getattr(Qt.Key, f"Key_{key}"))
    QTest.qWait(200)  # A shortcut's click is animated.
    settle(widget)


def choose(widget, combo, data):
    assert combo.findData(data) >= 0
    combo.setCurrentIndex(combo.findData(data))
    combo.activated.emit(combo.currentIndex)
    settle(widget)


def type_in(widget, edit, text):
    edit.setText(text)
    edit.editingFinished.emit()
    settle(widget)


def tick(widget, view, row, ticked=True):
    view.item(row).setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
    settle(widget)


def click_in_view(widget, *points_lps):
    scene = slicer.mrmlScene
    interaction = scene.GetSingletonNode("Singleton", "vtkMRMLInteractionNode")
    assert interaction.GetCurrentInteractionMode() == interaction.Place
    markup = scene.GetNodeByID(scene.GetSingletonNode("Singleton", "vtkMRMLSelectionNode").GetActivePlaceNodeID())
    for point in points_lps:
        markup.AddControlPointWorld(flip_ras_lps(point))
    interaction.SetCurrentInteractionMode(interaction.ViewTransform)
    settle(widget)


def add_vessel(point_lps):
    """A straight fibre that runs front to back."""
    source = vtk.vtkLineSource()
    source.SetPoint1(flip_ras_lps(np.add(point_lps, (0, -50, 0))))
    source.SetPoint2(flip_ras_lps(np.add(point_lps, (0, 50, 0))))
    source.Update()
    slicer.mrmlScene.AddNewNodeByClass("vtkMRMLModelNode", "vessel").SetAndObservePolyData(source.GetOutput())
