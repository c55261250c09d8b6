"""Overlap and surface distances between a mask and the truth, as BraTS scores them."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from scipy.spatial import KDTree

from bratskit.base.errors import BratsError
from bratskit.segmentation.labels import Label, Region
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, labels_on
from bratskit.spatial.overlap import dice

# BraTS's distance where only one of the two masks has the region: the diagonal of its images.
MISSED_REGION_MM = 373.13


@dataclass(frozen=True)
class Scores:
    dice: float
    sensitivity: float
    specificity: float
    hausdorff: float
    hd95: float


def evaluate(prediction: sitk.Image, truth: sitk.Image) -> dict[Region, Scores | None]:
    """Scores for each region; distances are in mm. None where a mask does not tell the tumor's parts apart."""
    grids = Grid.of(truth), Grid.of(prediction)
    grid = next((outer for outer, inner in (grids, grids[::-1]) if outer.contains_lattice(inner)), None)
    if not grid:
        raise BratsError("The two masks lie on different grids. Resample one to the other first.")
    masks = [sitk.GetArrayFromImage(labels_on(mask, grid)) for mask in (prediction, truth)]
    box = boxes.bounding_box(masks[0] | masks[1]) or boxes.whole((1, 1, 1))
    predicted, true = (mask[box] for mask in masks)
    has_parts = Label.UNSPECIFIED not in predicted and Label.UNSPECIFIED not in true
    return {
        region: _scores(region.mask(predicted), region.mask(true), grid)
        if has_parts or region is Region.WHOLE
        else None
        for region in Region
    }


def _scores(predicted: np.ndarray, true: np.ndarray, grid: Grid) -> Scores:
    positives, false_positives = int(true.sum()), int((predicted & ~true).sum())
    negatives = int(np.prod(grid.size)) - positives
    sensitivity = int((predicted & true).sum()) / positives if positives else float(not false_positives)
    if positives and predicted.any():
        a, b = (np.argwhere(mask & ~ndimage.binary_erosion(mask)) * grid.spacing[::-1] for mask in (predicted, true))
        distances = KDTree(a).query(b)[0], KDTree(b).query(a)[0]
        hausdorff, hd95 = (max(float(np.percentile(one_way, q)) for one_way in distances) for q in (100, 95))
    else:
        hausdorff = hd95 = MISSED_REGION_MM if positives or false_positives else 0.0
    return Scores(dice(predicted, true), sensitivity, 1 - false_positives / max(negatives, 1), hausdorff, hd95)
