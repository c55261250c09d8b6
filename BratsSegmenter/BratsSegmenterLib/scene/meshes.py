"""Model nodes as the engine's meshes, and back."""

import numpy as np
import slicer
import vtk
from vtk.util import numpy_support

from bratskit.spatial.mesh import Mesh
from BratsSegmenterLib.scene.geometry import Node, to_lps, to_ras


def mesh_of(model: Node) -> Mesh | None:
    """A model's surfaces, fibres and points, where the scene's transforms put them. None if it has none."""
    if not model.GetPolyData() or not model.GetPolyData().GetNumberOfCells():
        return None
    to_world = vtk.vtkGeneralTransform()
    slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(model.GetParentTransformNode(), None, to_world)
    moved = vtk.vtkTransformPolyDataFilter()
    moved.SetTransform(to_world)
    moved.SetInputData(model.GetPolyData())
    pieces = vtk.vtkTriangleFilter()
    pieces.SetInputConnection(moved.GetOutputPort())
    pieces.Update()
    shape = pieces.GetOutput()
    triangles = _indices(shape.GetPolys(), 3)
    cells = np.concatenate(
        [triangles, _indices(shape.GetLines(), 2)[:, [0, 1, 1]], _indices(shape.GetVerts(), 1)[:, [0, 0, 0]]]
    )
    is_closed = len(triangles) > 0 and vtk.vtkSelectEnclosedPoints.IsSurfaceClosed(shape)
    return Mesh(to_lps(numpy_support.vtk_to_numpy(shape.GetPoints().GetData())), cells, bool(is_closed))


def add_model(mesh: Mesh, name: str) -> Node:
    points = vtk.vtkPoints()
    points.SetData(numpy_support.numpy_to_vtk(to_ras(mesh.vertices), deep=True))
    is_fibre = mesh.cells[:, 1] == mesh.cells[:, 2]
    shape = vtk.vtkPolyData()
    shape.SetPoints(points)
    shape.SetPolys(_cell_array(mesh.cells[~is_fibre]))
    shape.SetLines(_cell_array(mesh.cells[is_fibre, :2]))
    model = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLModelNode", name)
    model.SetAndObservePolyData(shape)
    model.CreateDefaultDisplayNodes()
    return model


def _indices(cells: vtk.vtkCellArray, corners: int) -> np.ndarray:
    if not cells.GetNumberOfCells():
        return np.empty((0, corners), np.int64)
    return numpy_support.vtk_to_numpy(cells.GetConnectivityArray()).reshape(-1, corners)


def _cell_array(indices: np.ndarray) -> vtk.vtkCellArray:
    cells = vtk.vtkCellArray()
    if len(indices):
        connectivity = np.ascontiguousarray(indices, np.int64).ravel()
        cells.SetData(indices.shape[1], numpy_support.numpy_to_vtkIdTypeArray(connectivity, deep=True))
    return cells
