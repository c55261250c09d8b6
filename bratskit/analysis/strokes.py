"""Telling a reader's own strokes from what our tools have changed. The tools leave the strokes alone.

The tools keep a trail: a small image whose bit n is set wherever one of them has written label n. So the trail
stays true through any undo and redo.
"""

import numpy as np
import SimpleITK as sitk

from bratskit.analysis.corrections import Edit
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, labels_on


def extended_trail(trail: sitk.Image | None, mask: sitk.Image, edit: Edit) -> sitk.Image:
    """The trail after a tool has made an edit of the mask."""
    grid = Grid.of(mask)
    box = edit.box if trail is None else boxes.union([edit.box, grid.box_around(Grid.of(trail).corners())])
    part = grid.cropped(box)
    bits = np.zeros(part.shape, np.uint8) if trail is None else sitk.GetArrayFromImage(labels_on(trail, part))
    changed = sitk.GetArrayViewFromImage(mask)[edit.box] != edit.labels
    bits[boxes.relative_to(edit.box, box)][changed] |= np.uint8(1) << edit.labels[changed].astype(np.uint8)
    marked = boxes.bounding_box(bits) or boxes.whole((1, 1, 1))
    return part.cropped(marked).image(bits[marked].copy())


def own_strokes(labels: sitk.Image, original: sitk.Image, trail: sitk.Image | None) -> sitk.Image | None:
    """1 wherever the mask has a label that neither came with it nor was written by a tool. None if nowhere."""
    voxels = sitk.GetArrayViewFromImage(labels)
    edited = voxels != sitk.GetArrayViewFromImage(original)
    box = boxes.bounding_box(edited)
    if not box:
        return None
    grid = Grid.of(labels).cropped(box)
    if trail is None:
        return grid.image(edited[box].copy())
    by_tool = (sitk.GetArrayFromImage(labels_on(trail, grid)) >> voxels[box]) & 1
    return grid.image(edited[box] & (by_tool == 0))
