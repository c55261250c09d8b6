"""A simulated reviewer: python -m Testing.benchmarks.review CASES"""

import sys
from pathlib import Path

import numpy as np
from scipy import ndimage

import bratskit
from bratskit.analysis.places import RADIUS_MM
from bratskit.spatial.geometry import Grid, labels_on
from bratskit.spatial.overlap import dice
from Testing.support.studies import array
from training.cases import find_cases

TOP = 5
RANDOM_DRAWS = 20


def simulate(exam, truth):
    """Dice of each region: as it is, with the top places put right, and with random places on the border put right."""
    grid = Grid.of(exam.labels)
    labels = array(exam.labels)
    true = array(labels_on(truth, grid))
    in_either = (labels > 0) | (true > 0)
    points = grid.points(np.argwhere(in_either)[:, ::-1])
    border = grid.points(np.argwhere((labels > 0) & ~ndimage.binary_erosion(labels > 0))[:, ::-1])

    def dice_after(centres):
        is_mended = np.zeros(len(points), bool)
        for centre in centres:
            is_mended |= np.linalg.norm(points - centre, axis=1) <= RADIUS_MM
        mended = np.where(is_mended, true[in_either], labels[in_either])
        return [dice(region.mask(mended), region.mask(true[in_either])) for region in bratskit.Region]

    guided = [place.centre for place in exam.review().places()[:TOP]]
    draws = np.random.default_rng(0).choice(border, (RANDOM_DRAWS, TOP))
    return dice_after([]), dice_after(guided), np.mean([dice_after(centres) for centres in draws], axis=0)


if __name__ == "__main__":
    segmenter = bratskit.Segmenter()
    cases = find_cases(Path(sys.argv[1]))
    rows = [simulate(bratskit.Exam.from_segmentation(segmenter.segment(case.study())), case.truth()) for case in cases]
    print(f"n = {len(rows)}; mean Dice of", [region.key for region in bratskit.Region])
    for name, scores in zip(("before", "guided", "random"), np.mean(rows, axis=0), strict=True):
        print(name, scores.round(3))
