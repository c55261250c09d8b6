"""The user's own segments and models, as structures that a trajectory may have to avoid."""

import hashlib
from dataclasses import dataclass

import slicer

from bratskit.analysis.plan import Structure
from bratskit.spatial import boxes
from BratsSegmenterLib.scene import meshes, nodes, segments
from BratsSegmenterLib.scene.case import AVOIDED, IS_DERIVED, Case
from BratsSegmenterLib.scene.geometry import Node

_COLOUR = (0.3, 0.5, 1.0)


@dataclass(frozen=True)
class SceneStructure:
    """A model, or one segment of a segmentation. Each case has its own marks, since a scene may hold two patients."""

    node: Node
    segment_id: str = ""

    @property
    def name(self) -> str:
        segment = self.segment_id and self.node.GetSegmentation().GetSegment(self.segment_id)
        if not segment or segment.GetName() == self.node.GetName():
            return self.node.GetName()
        return f"{self.node.GetName()}: {segment.GetName()}"

    @property
    def _role(self) -> str:
        # A segment's ID may hold characters that a saved scene uses to separate roles.
        return f"{AVOIDED}{hashlib.sha256(self.segment_id.encode()).hexdigest()[:12]}"

    def is_avoided(self, case: Case) -> bool:
        return self.node in nodes.referenced(case.node, self._role)

    def set_avoided(self, case: Case, avoided: bool) -> None:
        marked = [node for node in nodes.referenced(case.node, self._role) if node is not self.node]
        if avoided:
            marked.append(self.node)
        case.node.RemoveNodeReferenceIDs(self._role)
        for node in marked:
            case.node.AddNodeReferenceID(self._role, node.GetID())

    def as_structure(self) -> Structure:
        """One that is empty has neither a mask nor a mesh."""
        if not self.segment_id:
            return Structure(self.name, mesh=meshes.mesh_of(self.node))
        piece = segments.segment_voxels(self.node, self.segment_id)
        if not piece or not (box := boxes.bounding_box(piece[0])):
            return Structure(self.name)
        inside, grid = piece
        return Structure(self.name, mask=grid.cropped(box).image(inside[box].copy()))


def structures() -> list[SceneStructure]:
    found = [SceneStructure(model) for model in _users_own("vtkMRMLModelNode")]
    for node in _users_own("vtkMRMLSegmentationNode"):
        tumor = segments.labels_by_segment(node)
        found += [SceneStructure(node, key) for key in node.GetSegmentation().GetSegmentIDs() if key not in tumor]
    return found


def add_structure(structure: Structure) -> SceneStructure:
    """The node of a structure that a result folder brought."""
    if structure.mesh:
        return SceneStructure(meshes.add_model(structure.mesh, structure.name))
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode", structure.name)
    node.CreateDefaultDisplayNodes()
    if structure.mask is None:
        node.GetSegmentation().AddEmptySegment(structure.name, structure.name)
    else:
        segments.add_mask_segment(node, structure.name, structure.mask, _COLOUR)
    return SceneStructure(node, structure.name)


def _users_own(kind: str) -> list[Node]:
    shown = [node for node in nodes.nodes_of(kind) if not node.GetHideFromEditors()]
    return [node for node in shown if not nodes.recall(node, IS_DERIVED)]
