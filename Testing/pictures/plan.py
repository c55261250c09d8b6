"""The 3D scene of a result with a suggested biopsy, drawn by Slicer's own displayable managers.

PYTHONPATH=BratsSegmenter:BratsSurvival python -m Testing.pictures.plan RESULT [PICTURE]

The manual's picture is of `bratskit demo`. This needs slicer-core, and so Python 3.12.
"""

import sys

import numpy as np
import slicer
import vtk
from PIL import Image
from vtk.util.numpy_support import vtk_to_numpy

from bratskit.anatomy.names import AtlasStructure
from BratsSegmenterLib.logic import SegmenterLogic
from BratsSegmenterLib.scene import planning
from Testing.slicer_modules.desktop.application import Application
from Testing.support.data import REPOSITORY

PICTURE = REPOSITORY / "docs" / "pictures" / "plan.png"
SIZE = (560, 480)
STRUCTURES = (AtlasStructure.CORTICOSPINAL_TRACT, AtlasStructure.OPTIC_RADIATION, AtlasStructure.BROCA_AREA)
MANAGERS = ("vtkMRMLSegmentationsDisplayableManager3D", "vtkMRMLMarkupsDisplayableManager")


class View:
    """An offscreen 3D view of the scene."""

    def __init__(self, application):
        self.renderer = vtk.vtkRenderer()
        self.renderer.SetBackground(0.1, 0.11, 0.15)
        self.renderer.SetUseDepthPeeling(True)
        self.window = vtk.vtkRenderWindow()
        self.window.SetOffScreenRendering(True)
        self.window.SetMultiSamples(0)
        self.window.SetSize(*SIZE)
        self.window.AddRenderer(self.renderer)
        self.interactor = vtk.vtkGenericRenderWindowInteractor()
        self.interactor.SetRenderWindow(self.window)
        self.managers = slicer.vtkMRMLDisplayableManagerGroup()
        self.managers.SetRenderer(self.renderer)
        for name in MANAGERS:
            manager = getattr(slicer, name)()
            manager.SetMRMLApplicationLogic(application.mrml.logic)
            self.managers.AddDisplayableManager(manager)
        self.managers.SetMRMLDisplayableNode(slicer.mrmlScene.AddNewNodeByClass("vtkMRMLViewNode"))

    def picture(self, centre, towards_viewer):
        camera = self.renderer.GetActiveCamera()
        camera.SetFocalPoint(*centre)
        camera.SetPosition(*centre + 340 * np.array(towards_viewer) / np.linalg.norm(towards_viewer))
        camera.SetViewUp(0, 0, 1)
        self.renderer.ResetCameraClippingRange()
        self.window.Render()
        grabber = vtk.vtkWindowToImageFilter()
        grabber.ShouldRerenderOff()
        grabber.SetInput(self.window)
        grabber.ReadFrontBufferOff()
        grabber.Update()
        return vtk_to_numpy(grabber.GetOutput().GetPointData().GetScalars()).reshape(*SIZE[::-1], 3)[::-1].copy()


def main(result, picture=PICTURE):
    application = Application()
    logic = SegmenterLogic()
    planner = logic.planner
    logic.open_result(result)
    logic.worker.wait()
    planner.show_in_3d()
    logic.worker.wait()
    planner.suggest_biopsy(planner.use_entry)
    logic.worker.stop()

    line = logic.case.node.GetNodeReference("trajectory")
    line.GetDisplayNode().SetPropertiesLabelVisibility(False)
    view = View(application)
    bounds = np.zeros(6)
    logic.case.node.GetNodeReference(planning.SURROUNDINGS).GetRASBounds(bounds)
    centre = bounds.reshape(3, 2).mean(1)
    side = np.sign(line.GetNthControlPointPosition(1)[0] - centre[0])
    usual_opacity = planning.cortex_opacity(logic.case)
    planning.set_cortex_opacity(logic.case, 1)
    opaque = view.picture(centre, (side, 0.2, 0.4))
    planning.set_cortex_opacity(logic.case, usual_opacity)
    for structure in STRUCTURES:
        planner.show_structure(structure)
    both = np.hstack([opaque, view.picture(centre, (side, 0.6, 0.4))])
    Image.fromarray(both).quantize(128).save(picture, optimize=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
