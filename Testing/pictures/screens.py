"""What a user sees: the module's real panel, and views drawn by Slicer's own displayable managers, off screen."""

import slicer
import vtk
from PIL import Image, ImageDraw, ImageFont
from vtk.util.numpy_support import vtk_to_numpy

from Testing.slicer_modules.desktop.widgets import qMRMLTableView
from Testing.support.data import REPOSITORY

PICTURES = REPOSITORY / "docs" / "pictures"
_PANEL_WIDTH = 460
_GAP = 4
# A change of size travels up through nested layouts one event at a time.
_LAYOUT_PASSES = 5


def panel(widget, only_tabs=False, down_to=None):
    """The panel, or just its tabs, as high as the open tab needs, or cut off below one of its controls."""
    for table in widget.parent.findChildren(qMRMLTableView):
        table.show_node()
        table.resizeColumnsToContents()
        table.resizeRowsToContents()
    tabs = widget.ui.tabs
    # Tabs are all as high as the highest, but what is hidden takes no room.
    others = [tabs.widget(i).layout().itemAt(0).widget() for i in range(tabs.count) if i != tabs.currentIndex]
    for content in others:
        content.hide()
    for _ in range(_LAYOUT_PASSES):
        slicer.app.processEvents()
        widget.parent.setFixedSize(_PANEL_WIDTH, widget.parent.heightForWidth(_PANEL_WIDTH))
    shown = tabs if only_tabs else widget.parent
    picture = Image.fromqpixmap(shown.grab()).convert("RGB")
    if down_to:
        bottom = down_to.mapTo(shown, down_to.rect.bottomLeft()).y()
        picture = picture.crop((0, 0, picture.width, bottom + _GAP))
    for content in others:
        content.show()
    return picture


def slice_view(name, pixels, side_mm):
    """The slice view of this name, with its outlines and lines."""
    logic = slicer.app.mrml.views[name]
    node = logic.GetSliceNode()
    logic.ResizeSliceNode(pixels, pixels)
    node.SetFieldOfView(side_mm, side_mm, node.GetFieldOfView()[2])
    mapper = vtk.vtkImageMapper()
    mapper.SetInputConnection(logic.GetImageDataConnection())
    mapper.SetColorWindow(255)
    mapper.SetColorLevel(127.5)
    actor = vtk.vtkActor2D()
    actor.SetMapper(mapper)
    renderer = vtk.vtkRenderer()
    renderer.AddViewProp(actor)
    picture = _rendered(renderer, node, slicer.vtkMRMLSegmentationsDisplayableManager2D, (pixels, pixels))
    ImageDraw.Draw(picture).text((6, 4), node.GetLayoutLabel(), "white", ImageFont.load_default(15))
    return picture


def scene_view(size, towards, zoom):
    """The 3D view, from a direction (RAS)."""
    renderer = vtk.vtkRenderer()
    renderer.SetUseDepthPeeling(True)
    vtk.vtkLightKit().AddLightsToRenderer(renderer)

    def aim():
        camera = renderer.GetActiveCamera()
        camera.SetFocalPoint(0, 0, 0)
        camera.SetPosition(*towards)
        camera.SetViewUp(0, 0, 1)
        renderer.ResetCamera(-80, 80, -80, 80, -80, 80)
        camera.Zoom(zoom)

    node = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLViewNode")
    return _rendered(renderer, node, slicer.vtkMRMLSegmentationsDisplayableManager3D, size, aim)


def _rendered(renderer, view_node, segmentations, size, aim=lambda: None):
    window = vtk.vtkRenderWindow()
    window.SetOffScreenRendering(True)
    window.SetMultiSamples(0)
    window.SetSize(*size)
    window.AddRenderer(renderer)
    interactor = vtk.vtkGenericRenderWindowInteractor()
    interactor.SetRenderWindow(window)
    group = slicer.vtkMRMLDisplayableManagerGroup()
    group.SetRenderer(renderer)
    aim()
    for manager in (segmentations(), slicer.vtkMRMLMarkupsDisplayableManager()):
        manager.SetMRMLApplicationLogic(slicer.app.mrml.logic)
        group.AddDisplayableManager(manager)
    group.SetMRMLDisplayableNode(view_node)
    view_node.Modified()
    window.Render()
    grabber = vtk.vtkWindowToImageFilter()
    grabber.SetInput(window)
    grabber.ReadFrontBufferOff()
    grabber.Update()
    rows = vtk_to_numpy(grabber.GetOutput().GetPointData().GetScalars()).reshape(size[1], size[0], 3)
    picture = Image.fromarray(rows[::-1].copy())
    group.SetMRMLDisplayableNode(None)
    return picture


def beside(*pictures):
    """From left to right, flush at the top."""
    width = sum(picture.width + _GAP for picture in pictures) - _GAP
    sheet = Image.new("RGB", (width, max(picture.height for picture in pictures)), "white")
    left = 0
    for picture in pictures:
        sheet.paste(picture, (left, 0))
        left += picture.width + _GAP
    return sheet


def above(*pictures):
    """From top to bottom, flush at the left."""
    flip = Image.Transpose.TRANSPOSE
    return beside(*(picture.transpose(flip) for picture in pictures)).transpose(flip)


def save(picture, name, colours=96):
    """As a small PNG in the manual's folder."""
    PICTURES.mkdir(exist_ok=True)
    picture.quantize(colours, Image.Quantize.MAXCOVERAGE, kmeans=3).save(PICTURES / f"{name}.png", optimize=True)
