"""Overlap, surface distances and lesion-wise scores between a mask and the truth, as BraTS scores them."""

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
# As in BraTS 2023: true pieces this near each other are one lesion, and a smaller one need not be found.
_LESION_REACH_MM = 3
_SMALLEST_LESION_ML = 0.05
_TOUCHING = np.ones((3, 3, 3), bool)


@dataclass(frozen=True)
class Scores:
    """One region's scores. Distances are in mm.

    `lesion_dice` is the mean Dice of the true lesions, with a zero for each false one, so a small lesion counts as much
    as a large one. A lesion is missed, or false, if nothing of the other mask lies within 3 mm of it.
    """

    dice: float
    sensitivity: float
    specificity: float
    hausdorff: float
    hd95: float
    lesion_dice: float
    missed_lesions: int
    false_lesions: int


def evaluate(prediction: sitk.Image, truth: sitk.Image) -> dict[Region, Scores | None]:
    """Each region's scores, or None for the core and the enhancing tumor where a mask does not tell the parts apart.

    Args:
        prediction: A mask of `Label` values.
        truth: Another, on the same voxels. Either may be cropped, or have its axes in another order.

    Example:
        >>> bratskit.evaluate(exam.labels, exam.labels)[bratskit.Region.WHOLE].dice
        1.0
    """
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
    positives = int(np.count_nonzero(true))
    false_positives = int(np.count_nonzero(predicted & ~true))
    negatives = int(np.prod(grid.size)) - positives
    sensitivity = np.count_nonzero(predicted & true) / positives if positives else float(not false_positives)
    specificity = 1 - false_positives / max(negatives, 1)
    hausdorff, hd95 = _distances(predicted, true, grid)
    lesion_dice, missed, false = _lesion_scores(predicted, true, grid)
    return Scores(dice(predicted, true), float(sensitivity), specificity, hausdorff, hd95, lesion_dice, missed, false)


def _distances(predicted: np.ndarray, true: np.ndarray, grid: Grid) -> tuple[float, float]:
    """The Hausdorff distance and its 95th percentile."""
    if not predicted.any() or not true.any():
        distance = MISSED_REGION_MM if predicted.any() or true.any() else 0.0
        return distance, distance
    ours, theirs = (
        np.argwhere(mask & ~ndimage.binary_erosion(mask)) * grid.spacing[::-1] for mask in (predicted, true)
    )
    both_ways = (KDTree(ours).query(theirs)[0], KDTree(theirs).query(ours)[0])
    hausdorff, hd95 = (max(float(np.percentile(one_way, q)) for one_way in both_ways) for q in (100, 95))
    return hausdorff, hd95


def _lesion_scores(predicted: np.ndarray, true: np.ndarray, grid: Grid) -> tuple[float, int, int]:
    """The lesion-wise Dice, and the numbers of missed and of false lesions."""
    reach = np.rint(_LESION_REACH_MM / grid.spacing[::-1]).astype(int)
    surroundings, _ = ndimage.label(ndimage.maximum_filter(true, 2 * reach + 1), _TOUCHING)
    pieces, piece_count = ndimage.label(predicted, _TOUCHING)
    piece_sizes = np.bincount(pieces[predicted], minlength=piece_count + 1)
    is_matched = np.zeros(piece_count + 1, bool)
    dices = []
    missed = 0
    for number, box in enumerate(ndimage.find_objects(surroundings), 1):
        around = surroundings[box] == number
        lesion = true[box] & around
        matches = np.unique(pieces[box][around & predicted[box]])
        is_matched[matches] = True
        if np.count_nonzero(lesion) * grid.voxel_ml > _SMALLEST_LESION_ML:
            overlap = np.count_nonzero(lesion & predicted[box])
            dices.append(2 * overlap / (np.count_nonzero(lesion) + piece_sizes[matches].sum()))
            if not matches.size:
                missed += 1
    false = piece_count - int(np.count_nonzero(is_matched))
    counted = len(dices) + false
    return float(sum(dices) / counted) if counted else 1.0, missed, false
