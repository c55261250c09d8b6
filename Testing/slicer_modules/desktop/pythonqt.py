"""A `qt` module that behaves as PythonQt does where it differs from PySide."""

import os
import sys
from types import ModuleType, SimpleNamespace

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PySide6 import QtCore, QtGui, QtWidgets

# What the user would pick in the next file dialog.
picked_paths = []


def _as_attribute(name):
    def refuse(_self, _value):
        raise AttributeError(f"set '{name}' through its setter, which both bindings have")

    return property(lambda self: self.property(name), refuse)


def install():
    """A Qt property hides its getter: `combo.currentIndex` is a value, and calling it fails."""
    qt = ModuleType("qt")
    for module in (QtCore, QtGui, QtWidgets):
        vars(qt).update({name: getattr(module, name) for name in dir(module) if name.startswith("Q")})
    for kind in vars(qt).values():
        if isinstance(kind, type) and issubclass(kind, QtWidgets.QWidget | QtCore.QTimer):
            meta = kind.staticMetaObject
            for name in (meta.property(index).name() for index in range(meta.propertyOffset(), meta.propertyCount())):
                setattr(kind, name, _as_attribute(name))
    qt.QFileDialog = SimpleNamespace(
        getExistingDirectory=lambda _parent, _title: str(picked_paths.pop()),
        getSaveFileName=lambda _parent, _title, _name, _filter: str(picked_paths.pop()),
    )
    sys.modules["qt"] = qt
    return QtWidgets.QApplication.instance() or QtWidgets.QApplication([])
