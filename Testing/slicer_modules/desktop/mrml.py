"""A scene with the logics that the application gives it, and a slice logic for each view of its layout."""

import re
import tempfile
from types import SimpleNamespace

import slicer
import slicer.util


def start():
    scene = slicer.mrmlScene = slicer.vtkMRMLScene()
    application, slicer.modules = slicer.vtkSlicerApplicationLogic(), SimpleNamespace()
    application.SetMRMLScene(scene)
    temporary = tempfile.TemporaryDirectory()
    application.SetTemporaryPath(temporary.name)
    transfers, cache = slicer.vtkDataIOManager(), slicer.vtkCacheManager()
    cache.SetRemoteCacheDirectory(temporary.name)
    transfers.SetCacheManager(cache)
    scene.SetCacheManager(cache)
    scene.SetDataIOManager(transfers)
    logics = {
        "Colors": slicer.vtkMRMLColorLogic(),
        "Volumes": slicer.vtkSlicerVolumesLogic(),
        "Markups": slicer.vtkSlicerMarkupsLogic(),
        "Terminologies": slicer.vtkSlicerTerminologiesModuleLogic(),
        "Segmentations": slicer.vtkSlicerSegmentationsModuleLogic(),
    }
    for name, logic in logics.items():
        logic.SetMRMLApplicationLogic(application)
        logic.SetMRMLScene(scene)
        application.SetModuleLogic(name, logic)
        setattr(slicer.modules, name.lower(), SimpleNamespace(logic=lambda logic=logic: logic))
    slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(scene)
    layouts = slicer.vtkMRMLLayoutLogic()
    layouts.SetMRMLScene(scene)
    views = {}

    def add_views(layout, _event):
        for name in re.findall(r'vtkMRMLSliceNode" singletontag="(\w+)"', layout.GetCurrentLayoutDescription() or ""):
            if name not in views:
                views[name] = slicer.vtkMRMLSliceLogic()
                views[name].SetMRMLApplicationLogic(application)
                views[name].SetMRMLScene(scene)
                views[name].SetSliceNode(scene.GetSingletonNode(name, "vtkMRMLSliceNode"))

    layouts.GetLayoutNode().AddObserver("ModifiedEvent", add_views, -1)
    return SimpleNamespace(logic=application, layouts=layouts, views=views, temporary=temporary)
