"""The size and shape of a tumor's parts, defined as in UPENN-GBM's table of CaPTk features."""

import math

import numpy as np
import SimpleITK as sitk

from bratskit.segmentation.labels import TUMOR_PARTS
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, resample

# The diameters are those of the ellipsoid with the same volume and proportions. A ball has a roundness of 1.
SHAPE_MEASURES = ("short_diameter", "middle_diameter", "long_diameter", "surface", "roundness")
NO_SHAPE = (0.0, 0.0, 0.0, 0.0, math.nan)
_TABLE_SPACING_MM = 1.0


def named_shape(part: str, measures: tuple[float, ...]) -> dict[str, float]:
    """One part's `SHAPE_MEASURES`, under the names that a model knows them by."""
    return {f"{part}_{name}": value for name, value in zip(SHAPE_MEASURES, measures, strict=True)}


def shape_inputs(mask: sitk.Image) -> dict[str, float]:
    """The measures, in mm and mm², of the largest connected piece of each part."""
    labels = sitk.GetArrayViewFromImage(mask)
    inputs: dict[str, float] = {}
    for part in TUMOR_PARTS:
        inputs |= named_shape(part.key, _shape_of(labels == part.value, Grid.of(mask)))
    return inputs


def _shape_of(inside: np.ndarray, grid: Grid) -> tuple[float, ...]:
    box = boxes.bounding_box(inside)
    if not box:
        return NO_SHAPE
    part = _at_table_spacing(inside[box], grid.cropped(box))
    pieces = sitk.RelabelComponent(sitk.ConnectedComponent(part))
    largest = sitk.LabelShapeStatisticsImageFilter()
    largest.Execute(pieces == 1)
    if not largest.HasLabel(1):
        return NO_SHAPE
    return (*largest.GetEquivalentEllipsoidDiameter(1), largest.GetPerimeter(1), largest.GetRoundness(1))


def _at_table_spacing(inside: np.ndarray, grid: Grid) -> sitk.Image:
    """A surface depends on the voxels that it is counted on, and the steps of thick slices would add to it."""
    if np.allclose(grid.spacing, _TABLE_SPACING_MM, atol=0.01):
        return grid.image(inside.astype(np.uint8))
    bordered = grid.cropped(tuple(slice(-1, length + 1) for length in grid.shape))
    field = bordered.image(np.pad(inside, 1).astype(np.float32))
    return resample(field, bordered.with_spacing(_TABLE_SPACING_MM)) >= 0.5
