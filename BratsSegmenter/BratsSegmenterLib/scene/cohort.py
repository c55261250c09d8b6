"""A case that was opened from a cohort: whether it holds unsaved work, and taking it out of the scene again."""

import hashlib
from pathlib import Path

import slicer

from bratskit.base.records import to_plain
from bratskit.formats import json_with_images
from BratsSegmenterLib.scene import exams, nodes
from BratsSegmenterLib.scene.case import AVOIDED, Case

_FOLDER = "CohortResult"
_STATE = "CohortState"
_SAVED = "CohortSaved"
_BROUGHT = "brought_from_cohort"


class CohortCase(Case):
    """It remembers its result folder, the state that the folder was in, and what the scene held at that moment."""

    @classmethod
    def all(cls) -> "list[CohortCase]":
        """Those in the scene."""
        return [cls(node) for node in nodes.nodes_of("vtkMRMLSegmentationNode") if nodes.recall(node, _FOLDER)]

    @classmethod
    def of(cls, case: Case, folder: Path, state: str) -> "CohortCase":
        """Of a case that has just been opened."""
        own = cls(case.node)
        nodes.remember(own.node, _FOLDER, str(folder))
        own.mark_saved(state, own.fingerprint())
        # The structures that its plan avoids have come with it. Any that are marked later are the user's own.
        for node in own._referenced(lambda role: role.startswith(AVOIDED)):
            own.node.AddNodeReferenceID(_BROUGHT, node.GetID())
        return own

    @property
    def folder(self) -> Path:
        return Path(nodes.recall(self.node, _FOLDER))

    @property
    def state(self) -> str:
        return str(nodes.recall(self.node, _STATE))

    @property
    def has_unsaved_work(self) -> bool:
        return self.fingerprint() != str(nodes.recall(self.node, _SAVED))

    def fingerprint(self) -> str:
        """Of the mask and all of the reader's work."""
        exam = exams.read_exam(self, with_aligned=False)
        content = to_plain([exam.labels, exam.work, exam.patient, exam.date])
        text = json_with_images.dumps(content, lambda array: hashlib.sha256(array.tobytes()).hexdigest())
        return hashlib.sha256(text.encode()).hexdigest()

    def mark_saved(self, state: str, fingerprint: str) -> None:
        nodes.remember(self.node, _STATE, state)
        nodes.remember(self.node, _SAVED, fingerprint)

    def release(self) -> None:
        """Leave it in the scene as any other result."""
        nodes.remember(self.node, _FOLDER, None)

    def remove(self) -> None:
        """With its volumes, tables and lines. Whatever the user loaded stays."""
        tree = slicer.mrmlScene.GetSubjectHierarchyNode()
        folder_name = f"{self.node.GetName()} data"
        for node in (self.node, *self.own_nodes()):
            if item := tree.GetItemByDataNode(node):
                tree.RemoveItem(item, False, False)
            if node.IsA("vtkMRMLDisplayableNode"):
                nodes.remove(node)
            elif slicer.mrmlScene.IsNodePresent(node):
                slicer.mrmlScene.RemoveNode(node)
        if folder := tree.GetItemChildWithName(tree.GetSceneItemID(), folder_name):
            tree.RemoveItem(folder, False, False)
