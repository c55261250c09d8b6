"""Stepping through the places to check, and the quick corrections."""

from collections.abc import Callable

import numpy as np
import SimpleITK as sitk

from bratskit.analysis import corrections
from bratskit.analysis.places import Place
from bratskit.analysis.review import Review
from bratskit.segmentation.changes import mask_digest
from bratskit.segmentation.labels import Label, Region
from BratsSegmenterLib.scene import nodes, segments, views
from BratsSegmenterLib.scene.case import PROBABILITIES, SECOND_OPINION, Case
from BratsSegmenterLib.scene.exams import read_exam

_UNCERTAINTY, _PROPOSAL = "uncertainty", "proposal"


class Reviewing:
    """`save_for_undo` is called before each change of the mask."""

    def __init__(self, case: Case, save_for_undo: Callable[[], object]) -> None:
        self._case, self._save_for_undo = case, save_for_undo
        self.places: list[Place] = []
        self.verdicts: dict[int, bool] = {}
        self.index = -1
        self._resized: tuple[str, Region, sitk.Image] | None = None

    def _review(self) -> Review:
        return read_exam(self._case, with_aligned=False).review(self._case.image_if_kept(SECOND_OPINION))

    def find_places(self) -> None:
        self.places, self.verdicts = self._review().places(), {}
        self.go_to(0)

    def go_to(self, index: int) -> None:
        """Jump the views there and outline the proposal. Past either end, nothing is current."""
        self.index = index if 0 <= index < len(self.places) else -1
        nodes.remove(self._case.node.GetNodeReference(_PROPOSAL))
        if self.index < 0:
            return
        place = self.places[index]
        outline = nodes.child_of(self._case.node, _PROPOSAL, "vtkMRMLSegmentationNode", "Proposed change")
        outline.SetSaveWithScene(False)
        outline.SetHideFromEditors(True)
        outline.CreateDefaultDisplayNodes()
        outline.GetDisplayNode().SetSaveWithScene(False)
        segments.add_mask_segment(outline, "Proposed change", place.before != place.after, (1, 0.3, 1))
        views.jump_to(place.centre)

    def decide(self, accept: bool) -> None:
        if self.index >= 0:
            if accept:
                self._case.edit(self.places[self.index].edit, self._save_for_undo)
            self.verdicts[self.index] = accept
            self.go_to(self.index + 1)

    def show_uncertainty(self, shown: bool) -> None:
        nodes.remove(self._case.node.GetNodeReference(_UNCERTAINTY))
        volume = self._case.keep(_UNCERTAINTY, self._review().uncertainty()) if shown else None
        if volume:
            display = volume.GetDisplayNode()
            display.SetAndObserveColorNodeID("vtkMRMLColorTableNodeIron")
            display.SetAutoWindowLevel(False)
            display.SetWindowLevelMinMax(0, 0.5)
            display.SetApplyThreshold(True)
            display.SetThreshold(0.05, 1)
        views.overlay(volume)

    def relabel(self, point: np.ndarray, label: Label | None) -> float:
        return self._case.edit(lambda mask: corrections.relabel_at(mask, point, label), self._save_for_undo)

    def delete_lesion(self, point: np.ndarray) -> float:
        """Returns the volume deleted, in mL."""
        basis = read_exam(self._case, with_aligned=False).measure().basis
        return self._case.edit(lambda mask: corrections.delete_lesion_at(mask, point, basis), self._save_for_undo)

    def resize(self, region: Region, amount: float) -> None:
        """Successive calls start from the same mask, so a slider can go back; any other edit begins anew."""
        mask = self._case.mask()
        start = self._resized[2] if self._resized and self._resized[:2] == (mask_digest(mask), region) else mask
        self._case.edit(
            lambda _: corrections.resize_region(start, self._case.image(PROBABILITIES), region, amount),
            self._save_for_undo,
        )
        self._resized = mask_digest(self._case.mask()), region, start

    def is_resizing(self, mask: sitk.Image) -> bool:
        return bool(self._resized and self._resized[0] == mask_digest(mask))
