"""The proposed resection cavity of a case: its outline in the views, and accepting it."""

from collections.abc import Callable

import numpy as np
import SimpleITK as sitk

from bratskit.analysis.focus import tumor_focus
from bratskit.spatial.geometry import Grid
from bratskit.timeline.resection import ExtentOfResection, extent_of_resection
from BratsSegmenterLib.scene import exams, nodes, segments, views
from BratsSegmenterLib.scene.case import Case

_OUTLINE = "proposed_cavity"
_NAME = "Proposed cavity"
_PINK = (1, 0.3, 1)


def find(before: Case, after: Case, to_after: np.ndarray) -> ExtentOfResection:
    """From the masks as they are now. `to_after` takes the earlier exam's points to the later one's."""
    later = exams.read_exam_for_files(after)
    later.require_sequences("Finding the cavity")
    return extent_of_resection(exams.read_exam_for_files(before, with_aligned=False), later, to_after)


def show(case: Case, extent: ExtentOfResection) -> None:
    """Outline what accepting would change, over the case's four sequences."""
    hide(case)
    views.show_case(case)
    if not extent.proposal:
        return
    mask = case.mask()
    box = extent.proposal.box
    changed = sitk.GetArrayViewFromImage(mask)[box] != extent.proposal.labels
    image = Grid.of(mask).cropped(box).image(changed)
    outline = nodes.child_of(case.node, _OUTLINE, "vtkMRMLSegmentationNode", _NAME)
    outline.SetSaveWithScene(False)
    outline.SetHideFromEditors(True)
    outline.CreateDefaultDisplayNodes()
    outline.GetDisplayNode().SetSaveWithScene(False)
    segments.add_mask_segment(outline, _NAME, image, _PINK)
    views.jump_to(tumor_focus(image))


def is_shown(case: Case) -> bool:
    return bool(case.node.GetNodeReference(_OUTLINE))


def hide(case: Case) -> None:
    nodes.remove(case.node.GetNodeReference(_OUTLINE))


def accept(case: Case, extent: ExtentOfResection, save_for_undo: Callable[[], object]) -> float:
    """Returns the volume that became cavity, in mL."""
    hide(case)
    proposal = extent.proposal
    return case.edit(lambda _mask: proposal, save_for_undo) if proposal else 0.0
