import sys

import pytest
import slicer

from Testing.slicer_modules.desktop.application import Application
from Testing.slicer_modules.user import load_volumes


@pytest.fixture(scope="session")
def application():
    return Application()


@pytest.fixture(autouse=True)
def app(application, monkeypatch):
    """An empty scene. An exception in a Qt slot or a VTK observer, which is otherwise only printed, fails the test."""
    faults = []
    monkeypatch.setattr(sys, "excepthook", lambda *fault: faults.append(fault[1]))
    yield application
    application.reset()
    assert not slicer.util.getNodesByClass("vtkMRMLSegmentationNode")
    if faults:
        raise faults[0]


@pytest.fixture
def volumes(study_folder):
    return load_volumes(study_folder)


@pytest.fixture
def logic(app):
    logic = app.modules["BratsSegmenter"].BratsSegmenterLogic()
    logic.parameters["device"] = "cpu"
    yield logic
    logic.worker.stop()
