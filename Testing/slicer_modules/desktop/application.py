"""Loading scripted modules and switching between them."""

import importlib
import sys
import unittest
from pathlib import Path
from types import ModuleType, SimpleNamespace

import slicer
from PySide6 import QtCore, QtUiTools, QtWidgets

from Testing.slicer_modules.desktop import mrml, pythonqt, widgets


class ScriptedLoadableModule:
    def __init__(self, parent):
        self.parent = parent


class ScriptedLoadableModuleWidget:
    def __init__(self, parent):
        self.parent, self.layout = parent, parent.layout()

    def setup(self):
        pass

    def resourcePath(self, name):
        return str(Path(sys.modules[type(self).__module__].__file__).with_name("Resources") / name)


def _module(name, **members):
    sys.modules[name] = ModuleType(name)
    vars(sys.modules[name]).update(members)


def _load_ui(path):
    loader = QtUiTools.QUiLoader()
    loader.registerCustomWidget(widgets.qMRMLNodeComboBox)
    loader.registerCustomWidget(widgets.qMRMLTableView)
    return loader.load(path)


class Application(QtCore.QObject):
    startupCompleted = QtCore.Signal()

    def __init__(self):
        self.processEvents = pythonqt.install().processEvents
        super().__init__()
        self.mrml, self.widgets, self.current = mrml.start(), {}, None
        self.slicerRevisionUserSettingsFilePath = str(Path(self.mrml.temporary.name, "Slicer.ini"))
        self.questions, self.answer = [], True
        slicer.app, slicer.qMRMLNodeComboBox = self, widgets.qMRMLNodeComboBox
        _module("slicer.i18n", tr=lambda text: text, translate=lambda _context, text: text)
        _module(
            "slicer.ScriptedLoadableModule",
            ScriptedLoadableModule=ScriptedLoadableModule,
            ScriptedLoadableModuleWidget=ScriptedLoadableModuleWidget,
            ScriptedLoadableModuleTest=unittest.TestCase,
        )
        _module("qSlicerSegmentationsModuleWidgetsPythonQt", qMRMLSegmentEditorWidget=widgets.qMRMLSegmentEditorWidget)
        vars(slicer.util).update(
            loadUI=_load_ui,
            childWidgetVariables=lambda root: SimpleNamespace(
                **{w.objectName(): w for w in root.findChildren(QtWidgets.QWidget)}
            ),
            confirmOkCancelDisplay=lambda text: self.questions.append(text) or self.answer,
            selectModule=self.select,
            getModuleWidget=self.widgets.__getitem__,
        )
        self.modules = {name: importlib.import_module(name) for name in ("BratsSurvival", "BratsSegmenter")}
        self._loaded = [getattr(module, name)(SimpleNamespace()) for name, module in self.modules.items()]
        self.startupCompleted.emit()

    def select(self, name):
        if self.current:
            self.current.exit()
            self.current.parent.hide()
        if name not in self.widgets:
            panel = QtWidgets.QWidget()
            QtWidgets.QVBoxLayout(panel)
            self.widgets[name] = getattr(self.modules[name], f"{name}Widget")(panel)
            self.widgets[name].setup()
        self.current = self.widgets[name]
        self.current.parent.show()
        self.current.parent.activateWindow()
        self.current.enter()
        return self.current

    def reset(self):
        slicer.mrmlScene.Clear()
        for widget in self.widgets.values():
            widget.exit()
            widget.cleanup()
            widget.parent.hide()
        self.widgets.clear()
        self.current, self.questions, self.answer = None, [], True
