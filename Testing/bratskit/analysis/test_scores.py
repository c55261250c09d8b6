from dataclasses import astuple

import numpy as np
import pytest
import SimpleITK as sitk
import torch
from scipy import ndimage

from bratskit import BratsError, Region, evaluate
from Testing.support.grids import grid_of
from Testing.support.monai_peer import monai

GRID = grid_of((30, 26, 20), (0.8, 1.1, 2.5), (10, 0, 0))


def blobs(seed):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=GRID.shape), 2)
    return np.uint8([0, 2, 4, 1])[np.digitize(field / field.std(), [0.3, 0.9, 1.5])]


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("seed", range(3))
def test_scores_agree_with_monai(seed):
    a, b = blobs(seed), blobs(seed + 10)
    for region, scores in evaluate(GRID.image(a), GRID.image(b)).items():
        pair = [torch.from_numpy(region.mask(mask))[None, None].float() for mask in (a, b)]
        confusion = monai.metrics.get_confusion_matrix(*pair)
        expected = [
            monai.metrics.compute_dice(*pair),
            *(
                monai.metrics.compute_confusion_matrix_metric(name, confusion)
                for name in ("sensitivity", "specificity")
            ),
            *(
                monai.metrics.compute_hausdorff_distance(*pair, True, percentile=q, spacing=GRID.spacing[::-1].tolist())
                for q in (None, 95)
            ),
        ]
        assert astuple(scores)[:5] == pytest.approx([float(value) for value in expected], rel=1e-5)


def test_empty_regions_follow_brats():
    edema, tumor = GRID.image((blobs(0) > 0) * np.uint8(2)), GRID.image(blobs(0))
    assert astuple(evaluate(edema, edema)[Region.ENHANCING]) == (1, 1, 1, 0, 0, 1, 0, 0)
    for pair in ((edema, tumor), (tumor, edema)):
        scores = evaluate(*pair)[Region.ENHANCING]
        assert (scores.dice, scores.sensitivity, scores.hd95) == (0, 0, 373.13)


def test_each_lesion_counts_alike_and_a_false_one_counts_as_zero():
    grid = grid_of((60, 20, 20))
    true = np.zeros(grid.shape, np.uint8)
    true[2:12, 2:12, 0:10] = 4
    # Near enough to be part of the first lesion.
    true[2:12, 2:12, 12:14] = 4
    # A lesion that is missed, and a speck that need not be found.
    true[2:6, 2:6, 25:29] = 4
    true[2:4, 2:4, 40:42] = 4
    predicted = np.zeros_like(true)
    predicted[2:12, 2:12, 0:8] = 4
    predicted[15:18, 15:18, 52:55] = 4
    scores = evaluate(grid.image(predicted), grid.image(true))[Region.ENHANCING]
    assert (scores.missed_lesions, scores.false_lesions) == (1, 1)
    assert scores.lesion_dice == pytest.approx((2 * 800 / 2000 + 0 + 0) / 3)


def test_a_reordered_grid_is_accepted_and_a_shifted_one_is_refused():
    mask = GRID.image(blobs(0))
    other = sitk.DICOMOrient(mask, "RSA")
    assert evaluate(other, mask)[Region.CORE].dice == 1
    other.SetOrigin((0, 0, 0))
    with pytest.raises(BratsError, match="different grids"):
        evaluate(other, mask)
