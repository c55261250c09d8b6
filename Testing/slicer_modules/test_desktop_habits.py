"""What desktop Slicer does, and a bare scene does not."""

import time

import numpy as np
import pytest
import slicer
import vtk
from PySide6 import QtWidgets

from bratskit import BratsError
from bratskit.spatial.geometry import Grid
from BratsSegmenterLib.scene import geometry
from Testing.slicer_modules.user import click, settle
from Testing.support.studies import agreement

# Of the slice views, the Segment Editor and its Draw effect, in Slicer's source.
SLICERS_OWN_KEYS = set("BFGRSTV" + "IQWYZ0123456789" + "AX")


def put_under_acquisition_transform(volume, largest_mm):
    """As the DICOM module does where the slices' corners are not quite where one matrix puts them."""
    columns, rows, slices = volume.GetImageData().GetDimensions()
    lattice = vtk.vtkImageData()
    lattice.SetOrigin(volume.GetOrigin())
    lattice.SetDimensions(2, 2, slices)
    lattice.SetSpacing(np.multiply(volume.GetSpacing(), (columns, rows, 1)))
    lattice.AllocateScalars(vtk.VTK_DOUBLE, 3)
    transform = slicer.vtkOrientedGridTransform()
    transform.SetDisplacementGridData(lattice)
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLGridTransformNode")
    node.SetAndObserveTransformToParent(transform)
    displacements = slicer.util.arrayFromGridTransform(node)
    displacements[:] = 0
    displacements[slices // 2, :, :, 2] = largest_mm
    volume.SetAndObserveTransformNodeID(node.GetID())


def test_an_acquisition_transform_is_passed_over_only_where_it_moves_nothing(logic, volumes, clean):
    for volume in volumes.values():
        put_under_acquisition_transform(volume, 0.004)
    logic.guess_volumes()
    logic.segment()
    logic.worker.wait()
    assert Grid.of(logic.case.mask()).matches(Grid.of(clean.labels))
    assert agreement(logic.case.mask(), clean.labels) == 1
    assert logic.case.node.GetParentTransformNode() is None
    put_under_acquisition_transform(volumes["t2"], 1.5)
    with pytest.raises(BratsError, match="non-linear"):
        geometry.image_of(volumes["t2"])


def test_the_segmentation_refers_to_an_image_and_never_to_the_models_mask(logic, volumes, saved_result):
    def source():
        node = logic.case.node
        return node.GetNodeReference(node.GetReferenceImageGeometryReferenceRole())

    logic.guess_volumes()
    logic.segment()
    logic.worker.wait()
    assert source() is volumes["t1ce"]
    logic.open_result(saved_result)
    logic.worker.wait()
    assert source().GetName().endswith("T1ce aligned")


def test_no_key_of_ours_is_one_of_slicers(app):
    buttons = app.select("BratsSegmenter").parent.findChildren(QtWidgets.QAbstractButton)
    keys = {button.shortcut.toString() for button in buttons} - {""}
    assert keys
    assert not keys & SLICERS_OWN_KEYS


def test_leaving_the_correct_tab_puts_down_the_brush_and_any_awaited_click(app, saved_result):
    widget = app.select("BratsSegmenter")
    editor = widget.correct.editor
    click(widget, widget.segment.ui.openResultButton, pick=saved_result)
    assert not editor.has_shortcuts
    widget.ui.tabs.setCurrentWidget(widget.ui.correctTab)
    assert editor.has_shortcuts
    click(widget, widget.correct.ui.deleteButton)
    editor.setActiveEffect("Paint")
    widget.ui.tabs.setCurrentWidget(widget.ui.measureTab)
    settle(widget)
    interaction = slicer.mrmlScene.GetSingletonNode("Singleton", "vtkMRMLInteractionNode")
    assert (editor.effect, editor.has_shortcuts) == (None, False)
    assert interaction.GetCurrentInteractionMode() == interaction.ViewTransform


def test_the_self_test_waits_for_the_panel_however_slowly_a_result_arrives(app, monkeypatch):
    from BratsSegmenterLib.scene import views

    show_case = views.show_case
    monkeypatch.setattr(views, "show_case", lambda case: (show_case(case), time.sleep(0.4)))
    widget = app.modules["BratsSegmenter"].BratsSegmenterTest().segment_synthetic_study()
    assert widget.measure.ui.lesionList.count == 1
