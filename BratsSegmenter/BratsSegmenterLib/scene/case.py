"""One result in the scene: a segmentation node, and the volumes that it refers to."""

from collections.abc import Callable
from typing import Any

import numpy as np
import SimpleITK as sitk
import slicer

from bratskit.analysis.corrections import Edit
from bratskit.analysis.measurements import Context
from bratskit.base.errors import BratsError
from bratskit.segmentation.stored import BRAIN_MASK, StoredResult, mask_digest
from bratskit.spatial.geometry import Grid
from bratskit.study.sequences import Sequence
from BratsSegmenterLib.scene import segments
from BratsSegmenterLib.scene.geometry import Node, add_volume, grid_of, image_of, to_world
from BratsSegmenterLib.scene.nodes import recall, remember
from BratsSegmenterLib.scene.patient import set_patient

IS_DERIVED = "Derived"
ORIGINAL, PROBABILITIES, SECOND_OPINION, ANATOMY = "original", "probabilities", "second_opinion", "anatomy"
_NAMES = {ORIGINAL: "model's mask", ANATOMY: "brain at 2 mm"} | {s.value: f"{s.display_name} aligned" for s in Sequence}


class Case:
    def __init__(self, node: Node) -> None:
        self.node = node
        self._context: tuple[bytes, Context] | None = None

    @staticmethod
    def is_one(node: Node | None) -> bool:
        return bool(node and recall(node, "Summary"))

    @classmethod
    def create(cls, result: StoredResult, inputs: dict[Sequence, Node], age_years: float | None = None) -> "Case":
        """`inputs` are the volumes that the result was made from, where they are in the scene."""
        reference = inputs.get(result.summary["reference"])
        name = slicer.mrmlScene.GenerateUniqueName(f"Glioma {result.summary['model']}")
        case = cls(slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode", name))
        case.node.SetAndObserveTransformNodeID(reference and reference.GetTransformNodeID())
        for role, image in {
            ORIGINAL: result.original,
            PROBABILITIES: result.probabilities,
            ANATOMY: result.anatomy,
            **result.aligned,
        }.items():
            case.keep(role, image)
        for sequence, volume in inputs.items():
            case.set_input(sequence, volume)
        case.node.SetReferenceImageGeometryParameterFromVolumeNode(case.node.GetNodeReference(ORIGINAL))
        case.node.CreateDefaultDisplayNodes()
        case.node.GetDisplayNode().SetOpacity2DFill(0.25)
        segments.add_segments(case.node, result.labels, result.segments)
        set_patient(case.node, age_years)
        remember(case.node, "DicomLink", result.dicom_link)
        remember(case.node, "Summary", result.summary)
        case.set_reviewed(result.reviewed)
        return case

    def keep(self, role: str, image: sitk.Image) -> Node:
        """Add a volume to the case. It is not hidden, since Slicer's Save dialog leaves hidden nodes out."""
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
        folder = tree.GetItemChildWithName(tree.GetSceneItemID(), name) or tree.CreateFolderItem(
            tree.GetSceneItemID(), name
        )
        tree.SetItemExpanded(folder, False)
        tree.CreateItem(folder, node)

    def volume(self, role: str) -> Node:
        if not (volume := self.node.GetNodeReference(role)):
            raise BratsError(
                f"This needs the result's volume '{_NAMES.get(role, role)}', which is not in the scene. Segment again."
            )
        return volume

    def image(self, role: str) -> sitk.Image:
        return image_of(self.volume(role))

    def input(self, sequence: Sequence) -> Node | None:
        return self.node.GetNodeReference(f"input_{sequence}")

    def set_input(self, sequence: Sequence, volume: Node | None) -> None:
        self.node.SetNodeReferenceID(f"input_{sequence}", volume and volume.GetID())

    def shown_volume(self, sequence: Sequence) -> Node | None:
        """The user's own volume, with its skull, unless it had to be moved."""
        facts = self.summary["sequences"].get(sequence)
        was_moved = facts and any(facts["motion"].values())
        fallback = self.node.GetNodeReference(ANATOMY) if sequence == self.summary["reference"] else None
        return (None if was_moved else self.input(sequence)) or self.node.GetNodeReference(sequence.value) or fallback

    @property
    def summary(self) -> dict[str, Any]:
        return recall(self.node, "Summary")

    @property
    def reference(self) -> Sequence:
        return Sequence(self.summary["reference"])

    @property
    def context(self) -> Context:
        position = to_world(self.node).tobytes()
        if not self._context or self._context[0] != position:
            self._context = position, Context.of(self.image(ANATOMY), self.summary)
        return self._context[1]

    @property
    def grid(self) -> Grid:
        return grid_of(self.volume(ORIGINAL))

    def mask(self) -> sitk.Image:
        return segments.read_mask(self.node, self.grid)

    def edit(self, make_edit: Callable[[sitk.Image], Edit], before_change: Callable[[], object]) -> None:
        """Apply the edit made from the current mask. `before_change` saves for undo."""
        mask = self.mask()
        edit = make_edit(mask)
        if np.array_equal(sitk.GetArrayViewFromImage(mask)[edit.box], edit.labels):
            return
        before_change()
        segments.write_edit(self.node, mask, edit)

    def is_reviewed(self, mask: sitk.Image) -> bool:
        reviewed = recall(self.node, "Reviewed")
        return bool(reviewed) and reviewed == mask_digest(mask)

    def set_reviewed(self, reviewed: bool) -> None:
        remember(self.node, "Reviewed", mask_digest(self.mask()) if reviewed else None)

    def aligned(self) -> dict[str, sitk.Image]:
        roles = (*(sequence.value for sequence in Sequence), BRAIN_MASK)
        return {role: self.image(role) for role in roles if self.node.GetNodeReference(role)}

    def stored(self) -> StoredResult:
        mask, link = self.mask(), recall(self.node, "DicomLink")
        original, probabilities, anatomy = map(self.image, (ORIGINAL, PROBABILITIES, ANATOMY))
        return StoredResult(
            mask, original, probabilities, anatomy, self.summary, self.aligned(), link, self.is_reviewed(mask)
        )

    def stored_for_files(self) -> StoredResult:
        """Where the T1ce's own file lies: a transform in the scene is no part of that."""
        return self.stored().moved(np.linalg.inv(to_world(self.volume(ORIGINAL))))
