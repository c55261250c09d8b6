"""Putting the labels on the reference's grid, which grows where the tumor goes beyond it."""

import numpy as np
import SimpleITK as sitk

from bratskit.preprocessing.brain import extended_to
from bratskit.preprocessing.prepared import PreparedStudy
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid
from bratskit.study.nifti import copy_placement


def result_grid(labels: np.ndarray, prepared: PreparedStudy) -> Grid:
    """The reference's own grid, with as many more of its voxels as the labels on the prepared grid need."""
    grid = Grid.of(prepared.study.images[prepared.study.reference])
    box = boxes.bounding_box(labels)
    if not box:
        return grid
    extended = extended_to(grid, np.vstack([grid.corners(), prepared.grid.cropped(box).corners()]))
    return grid if extended.size == grid.size else extended


def result_image(voxels: np.ndarray, grid: Grid, prepared: PreparedStudy) -> sitk.Image:
    """Labels on the result's grid. Where that is the reference's, so are the NIfTI fields that place it."""
    image = grid.image(voxels)
    reference = prepared.study.images[prepared.study.reference]
    if grid.size == reference.GetSize():
        copy_placement(reference, image)
    return image
