"""Telling a reader's own strokes from what our tools have changed. The tools leave the strokes alone.

The tools keep a trail: a small image whose bit n is set wherever one of them has written label n. So the trail
stays true through any undo and redo.
"""

import numpy as np
import SimpleITK as sitk

from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, labels_on


def extended_trail(trail: sitk.Image | None, before: sitk.Image, after: sitk.Image) -> sitk.Image:
    """The trail after a tool has changed one mask into the other."""
    grid = Grid.of(after)
    written = sitk.GetArrayViewFromImage(after)
    changed = sitk.GetArrayViewFromImage(before) != written
    bits = np.zeros(grid.shape, np.uint8) if trail is None else sitk.GetArrayFromImage(labels_on(trail, grid))
    bits[changed] |= np.uint8(1) << written[changed]
    box = boxes.bounding_box(bits) or boxes.whole((1, 1, 1))
    return grid.cropped(box).image(bits[box].copy())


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
