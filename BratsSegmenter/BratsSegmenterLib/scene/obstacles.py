"""The user's own segments and models, as structures that a trajectory should avoid."""

import hashlib
from dataclasses import dataclass

import numpy as np
import slicer
import vtk

from bratskit.analysis.planning import Obstacle, mask_obstacle
from bratskit.base.errors import BratsError
from BratsSegmenterLib.scene import nodes, segments
from BratsSegmenterLib.scene.case import IS_DERIVED
from BratsSegmenterLib.scene.geometry import Node, to_ras


@dataclass(frozen=True)
class Structure:
    """A model, or one segment of a segmentation."""

    node: Node
    segment_id: str = ""

    @property
    def name(self) -> str:
        segment = self.segment_id and self.node.GetSegmentation().GetSegment(self.segment_id)
        return f"{self.node.GetName()}: {segment.GetName()}" if segment else self.node.GetName()

    @property
    def is_avoided(self) -> bool:
        return self.segment_id in nodes.recall(self.node, "Avoid", [])

    def set_avoided(self, avoided: bool) -> None:
        others = set(nodes.recall(self.node, "Avoid", [])) - {self.segment_id}
        nodes.remember(self.node, "Avoid", sorted(others | {self.segment_id} if avoided else others))

    def digest(self) -> str:
        """Changes when the structure does."""
        self.node.GetRASBounds(bounds := [0.0] * 6)
        if self.segment_id:
            found = segments.segment_voxels(self.node, self.segment_id)
            content = np.round(found[1].points(np.argwhere(found[0])[:, ::-1]).sum(0)).tolist() if found else None
        else:
            content = [np.round(bounds, 1).tolist(), self.node.GetMesh() and self.node.GetMesh().GetNumberOfPoints()]
        return hashlib.sha256(repr(content).encode()).hexdigest()

    def obstacle(self) -> Obstacle:
        found = segments.segment_voxels(self.node, self.segment_id) if self.segment_id else None
        if found and found[0].any():
            return mask_obstacle(found[1].image(found[0]))
        if self.segment_id or not self.node.GetPolyData() or not self.node.GetPolyData().GetNumberOfCells():
            raise BratsError(f"'{self.name}' is marked as one to avoid, but is empty.")
        return _mesh_obstacle(self.node)


def structures() -> list[Structure]:
    def are_own(kind: str) -> list[Node]:
        return [
            node
            for node in nodes.nodes_of(kind)
            if not node.GetHideFromEditors() and not nodes.recall(node, IS_DERIVED)
        ]

    found = [Structure(model) for model in are_own("vtkMRMLModelNode")]
    for node in are_own("vtkMRMLSegmentationNode"):
        tumor = segments.labels_by_segment(node)
        found += [Structure(node, key) for key in node.GetSegmentation().GetSegmentIDs() if key not in tumor]
    return found


def _mesh_obstacle(model: Node) -> Obstacle:
    """For surfaces, and for the lines of a tract."""
    slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(
        model.GetParentTransformNode(), None, to_world := vtk.vtkGeneralTransform()
    )
    moved = vtk.vtkTransformPolyDataFilter()
    moved.SetTransform(to_world)
    moved.SetInputData(model.GetPolyData())
    # Whole fibres would each span most of the locator, and make it no faster than a search of them all.
    pieces = vtk.vtkTriangleFilter()
    pieces.SetInputConnection(moved.GetOutputPort())
    pieces.Update()
    mesh, locator = pieces.GetOutput(), vtk.vtkStaticCellLocator()
    locator.SetDataSet(mesh)
    locator.BuildLocator()

    def distance(point: np.ndarray) -> float:
        locator.FindClosestPoint(point, [0.0] * 3, vtk.reference(0), vtk.reference(0), squared := vtk.reference(0.0))
        return float(squared) ** 0.5

    def distances(points: np.ndarray) -> np.ndarray:
        found = np.array([distance(point) for point in to_ras(points)])
        if mesh.GetNumberOfPolys() and vtk.vtkSelectEnclosedPoints.IsSurfaceClosed(mesh):
            enclosure = vtk.vtkSelectEnclosedPoints()
            enclosure.Initialize(mesh)
            found *= [not enclosure.IsInsideSurface(point) for point in to_ras(points)]
        return found

    return distances
