"""The one place where Slicer's RAS meets the engine's LPS."""

from typing import Any

import numpy as np
import SimpleITK as sitk
import slicer
import slicer.util
import vtk
from vtk.util import numpy_support

from bratskit.base.errors import BratsError
from bratskit.spatial.geometry import Grid, flip_ras_lps
from bratskit.study.limits import refuse_shear

Node = Any
_FLIP = np.diag([*flip_ras_lps((1, 1, 1)), 1])
# Slicer puts a DICOM volume under a grid transform once its slices' corners are 0.001 mm off.
_NEGLIGIBLE_MM = 0.1
to_ras = to_lps = flip_ras_lps


def to_world(node: Node) -> np.ndarray:
    """The node's parent transforms, as a matrix on LPS points."""
    matrix = np.eye(4)
    parent = node.GetParentTransformNode()
    while parent:
        if parent.IsLinear():
            matrix = slicer.util.arrayFromTransformMatrix(parent) @ matrix
        elif not _moves_nothing(parent):
            raise BratsError(f"'{node.GetName()}' lies under a non-linear transform. Harden the transform first.")
        parent = parent.GetParentTransformNode()
    return _FLIP @ matrix @ _FLIP


def _moves_nothing(transform_node: Node) -> bool:
    """Whether it is a grid transform, in either direction, whose largest displacement is negligible."""
    for transform in (transform_node.GetTransformToParent(), transform_node.GetTransformFromParent()):
        if transform.IsA("vtkGridTransform") and transform.GetDisplacementGrid():
            stored = numpy_support.vtk_to_numpy(transform.GetDisplacementGrid().GetPointData().GetScalars())
            displacements = stored * transform.GetDisplacementScale() + transform.GetDisplacementShift()
            return bool(np.linalg.norm(displacements, axis=1).max() <= _NEGLIGIBLE_MM)
    return False


def linear_parent_id(node: Node | None) -> str | None:
    """The transform that moves a node, passing over one that moves nothing but would hinder the Segment Editor."""
    parent = node and node.GetParentTransformNode()
    while parent and not parent.IsLinear():
        parent = parent.GetParentTransformNode()
    return parent.GetID() if parent else None


def _world_grid(node: Node, size: tuple[int, ...], ijk_to_ras: vtk.vtkMatrix4x4) -> Grid:
    grid = Grid(size, to_world(node) @ _FLIP @ slicer.util.arrayFromVTKMatrix(ijk_to_ras))
    refuse_shear(grid.direction, f"'{node.GetName()}'")
    return grid


def _ijk_to_ras(grid: Grid, node: Node) -> vtk.vtkMatrix4x4:
    return slicer.util.vtkMatrixFromArray(_FLIP @ np.linalg.inv(to_world(node)) @ grid.affine)


def grid_of(volume: Node) -> Grid:
    if not volume.GetImageData():
        raise BratsError(f"'{volume.GetName()}' is empty.")
    volume.GetIJKToRASMatrix(matrix := vtk.vtkMatrix4x4())
    return _world_grid(volume, volume.GetImageData().GetDimensions(), matrix)


def image_of(volume: Node) -> sitk.Image:
    return grid_of(volume).image(slicer.util.arrayFromVolume(volume))


def add_volume(image: sitk.Image, name: str, beside: Node | None = None, kind: str = "vtkMRMLScalarVolumeNode") -> Node:
    """A volume node that lies where the image does, and moves with the transform of `beside`."""
    # Slicer reverses a left-handed volume's slices when it reopens a scene. Done now, it changes nothing then.
    if np.linalg.det(Grid.of(image).direction) < 0:
        image = image[:, :, ::-1]
    volume = slicer.mrmlScene.AddNewNodeByClass(kind, name)
    volume.SetAndObserveTransformNodeID(beside and beside.GetTransformNodeID())
    slicer.util.updateVolumeFromArray(volume, sitk.GetArrayViewFromImage(image))
    volume.SetIJKToRASMatrix(_ijk_to_ras(Grid.of(image), volume))
    volume.CreateDefaultDisplayNodes()
    return volume


def labelmap_of(voxels: np.ndarray, grid: Grid, corner: tuple[int, ...], segmentation: Node) -> Any:
    """A segmentation's kind of image, for voxels that begin at an index (z, y, x) of the grid."""
    labelmap = slicer.vtkOrientedImageData()
    labelmap.SetExtent(
        *(end for start, n in zip(corner[::-1], voxels.shape[::-1], strict=True) for end in (start, start + n - 1))
    )
    labelmap.GetPointData().SetScalars(numpy_support.numpy_to_vtk(voxels.astype(np.uint8).ravel(), deep=True))
    labelmap.SetImageToWorldMatrix(_ijk_to_ras(grid, segmentation))
    return labelmap


def voxels_of(labelmap: Any, segmentation: Node) -> tuple[np.ndarray, Grid] | None:
    if not labelmap or labelmap.IsEmpty():
        return None
    extent = labelmap.GetExtent()
    labelmap.GetImageToWorldMatrix(matrix := vtk.vtkMatrix4x4())
    grid = _world_grid(segmentation, (1, 1, 1), matrix).cropped(
        tuple(slice(extent[i], extent[i + 1] + 1) for i in (4, 2, 0))
    )
    return numpy_support.vtk_to_numpy(labelmap.GetPointData().GetScalars()).reshape(grid.shape), grid


def points_of(markup: Node) -> np.ndarray:
    """Its placed points (n, 3). The one that still follows the mouse is left out."""
    placed = [
        i
        for i in range(markup.GetNumberOfControlPoints())
        if markup.GetNthControlPointPositionStatus(i) == markup.PositionDefined
    ]
    return to_lps(np.reshape([tuple(markup.GetNthControlPointPositionWorld(i)) for i in placed], (-1, 3)))


def set_points(markup: Node, points: np.ndarray) -> None:
    slicer.util.updateMarkupsControlPointsFromArray(markup, to_ras(points), world=True)
