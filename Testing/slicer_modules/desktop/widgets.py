"""Slicer's own three widgets, reduced to the members that the modules use."""

import numpy as np
import slicer
from PySide6 import QtCore, QtGui, QtWidgets
from vtk.util import numpy_support


class qMRMLNodeComboBox(QtWidgets.QComboBox):
    nodeActivated = QtCore.Signal(object)

    def __init__(self, parent=None):
        super().__init__(parent)
        self._attribute = None
        self.activated.connect(lambda _index: self.nodeActivated.emit(self.currentNode()))

    def setMRMLScene(self, scene):
        self._scene = scene

    def addAttribute(self, _node_type, name):
        self._attribute = name

    def currentNode(self):
        return self._scene.GetNodeByID(self.currentData or "")

    def setCurrentNode(self, current):
        self.clear()
        self.addItem("None", "")
        for node in slicer.util.getNodesByClass(self.property("nodeTypes")[0]):
            if not node.GetHideFromEditors() and (not self._attribute or node.GetAttribute(self._attribute)):
                self.addItem(node.GetName(), node.GetID())
        self.setCurrentIndex(max(0, self.findData(current.GetID() if current else "")))


class qMRMLTableView(QtWidgets.QTableView):
    def setMRMLTableNode(self, node):
        self.node = node

    def show_node(self):
        """For screenshots: the real view follows its node by itself."""
        self.setModel(model := QtGui.QStandardItemModel(self))
        model.setHorizontalHeaderLabels([self.node.GetColumnName(column) for column in range(2)])
        for name, number in self.rows().items():
            model.appendRow([QtGui.QStandardItem(name), QtGui.QStandardItem(f"{number:g}")])

    def rows(self):
        return {
            self.node.GetCellText(row, 0): float(self.node.GetCellText(row, 1))
            for row in range(self.node.GetNumberOfRows())
        }


class qMRMLSegmentEditorWidget(QtWidgets.QLabel):
    """Its history and its painting are those of the real editor's logic."""

    def __init__(self):
        super().__init__("(Slicer's Segment Editor)")
        self._logic, self._history = slicer.vtkSlicerSegmentEditorLogic(), slicer.vtkSegmentationHistory()
        self._logic.SetSegmentationHistory(self._history)
        self.setMRMLScene, self.setMRMLSegmentEditorNode = self._logic.SetMRMLScene, self._logic.SetSegmentEditorNode
        self.setSourceVolumeNode, self.setMaximumNumberOfUndoStates = (
            self._logic.SetSourceVolumeNode,
            self._history.SetMaximumNumberOfStates,
        )
        self.saveStateForUndo, self.undo, self.redo = self._logic.SaveStateForUndo, self._logic.Undo, self._logic.Redo
        for name in (
            "SegmentationNodeSelectorVisible",
            "SwitchToSegmentationsButtonVisible",
            "AutoShowSourceVolumeNode",
        ):
            setattr(self, f"set{name}", lambda _value: None)
        for name in ("removeViewObservations", "updateWidgetFromMRML"):
            setattr(self, name, lambda: None)
        self.effect = None
        self.has_shortcuts = False

    def setActiveEffect(self, effect):
        self.effect = effect

    def installKeyboardShortcuts(self):
        self.has_shortcuts = True

    def uninstallKeyboardShortcuts(self):
        self.has_shortcuts = False

    def setSegmentationNode(self, node):
        self._node = node
        self._logic.SetSegmentationNode(node)
        self._history.SetSegmentation(node and node.GetSegmentation())

    def paint(self, segment_id, where):
        """A brush stroke over the voxels `where` of the source volume."""
        self._logic.ResetModifierLabelmapToDefault()
        brush = self._logic.GetModifierLabelmap()
        np.reshape(numpy_support.vtk_to_numpy(brush.GetPointData().GetScalars()), brush.GetDimensions()[::-1])[
            where
        ] = 1
        self.saveStateForUndo()
        self._logic.ModifySegmentByLabelmap(
            self._node, segment_id, brush, self._logic.ModificationModeAdd, False, False
        )
