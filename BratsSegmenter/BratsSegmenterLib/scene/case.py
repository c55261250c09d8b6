"""One result in the scene: a segmentation node, and the volumes that it refers to."""

import datetime
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import SimpleITK as sitk
import slicer

from bratskit.analysis.corrections import Edit
from bratskit.analysis.strokes import extended_trail
from bratskit.base.errors import BratsError
from bratskit.base.memo import Memo
from bratskit.base.records import from_plain, to_plain
from bratskit.exam.work import ReaderWork
from bratskit.segmentation.changes import mask_digest
from bratskit.segmentation.run import Run
from bratskit.spatial.geometry import Grid
from bratskit.study.sequences import Sequence
from BratsSegmenterLib.scene import segments
from BratsSegmenterLib.scene.geometry import Node, add_volume, grid_of, image_of
from BratsSegmenterLib.scene.nodes import recall, referenced, remember, remove

IS_DERIVED = "Derived"
# The roles of a case's volumes. Each aligned sequence has its own name as its role.
ORIGINAL = "original"
PROBABILITIES = "probabilities"
SECOND_OPINION = "second_opinion"
ANATOMY = "anatomy"
BRAIN_MASK = "brain_mask"
TOOL_TRAIL = "quick_corrections"
_NAMES = {ORIGINAL: "model's mask", ANATOMY: "brain at 2 mm"} | {s.value: f"{s.display_name} aligned" for s in Sequence}
AVOIDED = "avoided_"
# A case refers to the user's own models and volumes in the roles that begin with these.
_FOREIGN_ROLES = (AVOIDED, "input_", "referenceImageGeometry", "transform")
_DATA_CLASSES = ("vtkMRMLDisplayableNode", "vtkMRMLTableNode")
_ORIGINALS = Memo[sitk.Image](1)


class Case:
    def __init__(self, node: Node) -> None:
        self.node = node

    @staticmethod
    def is_one(node: Node | None) -> bool:
        return bool(node and recall(node, "Summary"))

    def keep(self, role: str, image: sitk.Image) -> Node:
        """Add a volume to the case, or replace it. It is not hidden, since Slicer does not save hidden nodes."""
        remove(self.node.GetNodeReference(role))
        kind = "vtkMRMLVectorVolumeNode" if image.GetNumberOfComponentsPerPixel() > 1 else "vtkMRMLScalarVolumeNode"
        volume = add_volume(image, f"{self.node.GetName()} {_NAMES.get(role, role.replace('_', ' '))}", self.node, kind)
        remember(volume, IS_DERIVED, True)
        self.node.SetNodeReferenceID(role, volume.GetID())
        self.file_under_case(volume)
        return volume

    def file_under_case(self, node: Node) -> None:
        """In the Data module, a case's many nodes lie in one closed folder."""
        tree = slicer.mrmlScene.GetSubjectHierarchyNode()
        name = f"{self.node.GetName()} data"
        folder = tree.GetItemChildWithName(tree.GetSceneItemID(), name)
        folder = folder or tree.CreateFolderItem(tree.GetSceneItemID(), name)
        tree.SetItemExpanded(folder, False)
        tree.CreateItem(folder, node)

    def own_nodes(self) -> list[Node]:
        """Its volumes, tables, lines and surroundings, without any that the user loaded."""
        return self._referenced(lambda role: not role.startswith(_FOREIGN_ROLES))

    def _referenced(self, is_wanted: Callable[[str], bool]) -> list[Node]:
        roles = [self.node.GetNthNodeReferenceRole(n) for n in range(self.node.GetNumberOfNodeReferenceRoles())]
        found = [node for role in filter(is_wanted, roles) for node in referenced(self.node, role)]
        return [node for node in found if node is not self.node and any(map(node.IsA, _DATA_CLASSES))]

    def volume(self, role: str) -> Node:
        if not (volume := self.node.GetNodeReference(role)):
            name = _NAMES.get(role, role)
            raise BratsError(f"This needs the result's volume '{name}', which is not in the scene. Segment again.")
        return volume

    def image(self, role: str) -> sitk.Image:
        volume = self.volume(role)
        if role != ORIGINAL:
            return image_of(volume)
        # Every refresh needs this one, and copying a fine study's takes a tenth of a second.
        state = (volume.GetID(), volume.GetImageData().GetMTime(), grid_of(volume).affine)
        return _ORIGINALS.answer(state, lambda: image_of(volume))

    def image_if_kept(self, role: str) -> sitk.Image | None:
        return self.image(role) if self.node.GetNodeReference(role) else None

    def input(self, sequence: Sequence) -> Node | None:
        return self.node.GetNodeReference(f"input_{sequence}")

    def set_input(self, sequence: Sequence, volume: Node | None) -> None:
        self.node.SetNodeReferenceID(f"input_{sequence}", volume and volume.GetID())

    def shown_volume(self, sequence: Sequence) -> Node | None:
        """The user's own volume, with its skull, unless it had to be moved."""
        run = self.run
        was_moved = sequence in run.sequences and run.sequences[sequence].was_moved
        own = None if was_moved else self.input(sequence)
        last_resort = self.node.GetNodeReference(ANATOMY) if sequence is run.reference else None
        return own or self.node.GetNodeReference(sequence.value) or last_resort

    def refer_to_source(self) -> None:
        """Slicer's own tools paint over this volume, take intensities from it, and find the DICOM series by it."""
        source = self.shown_volume(self.reference)
        self.node.SetNodeReferenceID(self.node.GetReferenceImageGeometryReferenceRole(), source and source.GetID())

    @property
    def run(self) -> Run:
        return Run.from_json(recall(self.node, "Summary"))

    @property
    def date(self) -> datetime.date | None:
        day = recall(self.node, "Date")
        return datetime.date.fromisoformat(day) if day else None

    @property
    def reference(self) -> Sequence:
        return self.run.reference

    @property
    def grid(self) -> Grid:
        return grid_of(self.volume(ORIGINAL))

    @property
    def work(self) -> ReaderWork:
        """The part of the reader's work that no node shows. Lines, segments and the trajectory are nodes."""
        return from_plain(ReaderWork, recall(self.node, "Work", {})).moved(self._frame())

    def update_work(self, **changes: Any) -> None:
        work = replace(self.work, **changes)
        remember(self.node, "Work", to_plain(work.moved(np.linalg.inv(self._frame()))))

    def _frame(self) -> np.ndarray:
        """Places are stored along the mask's own axes, so that they follow it through any transform."""
        grid = self.grid
        frame = grid.affine.copy()
        frame[:3, :3] = grid.direction
        return frame

    def mask(self) -> sitk.Image:
        return segments.read_mask(self.node, self.grid)

    def edit(self, make_edit: Callable[[sitk.Image], Edit], before_change: Callable[[], object]) -> float:
        """Apply the edit made from the current mask, and return the mL changed. `before_change` saves for undo."""
        mask = self.mask()
        edit = make_edit(mask)
        changed = np.count_nonzero(sitk.GetArrayViewFromImage(mask)[edit.box] != edit.labels)
        if changed:
            before_change()
            segments.write_edit(self.node, mask, edit)
            self.keep(TOOL_TRAIL, extended_trail(self.image_if_kept(TOOL_TRAIL), mask, edit))
        return float(changed * self.grid.voxel_ml)

    def set_reviewed(self, reviewed: bool) -> None:
        self.update_work(reviewed_mask=mask_digest(self.mask()) if reviewed else None)
