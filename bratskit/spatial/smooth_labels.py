"""Moving a mask from thick slices to finer ones."""

import SimpleITK as sitk

from bratskit.spatial.geometry import Grid, labels_on, resample

_COARSER = 1.5


def smooth_labels_on(labels: sitk.Image, grid: Grid) -> sitk.Image:
    """As `labels_on`, but without the stair-steps that thick slices would leave. The two grids must overlap."""
    own_grid = Grid.of(labels)
    if own_grid.spacing.max() < _COARSER * grid.spacing.max():
        return labels_on(labels, grid)
    # ITK looks through the whole of an image for its labels, so it gets only the part that is needed.
    box = own_grid.box_around(grid.corners())
    part = own_grid.cropped(box).image(sitk.GetArrayViewFromImage(labels)[box])
    return resample(part, grid, sitk.sitkLabelLinear)
