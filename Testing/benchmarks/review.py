"""A simulated reviewer: python -m Testing.benchmarks.review CASES"""

import sys
from pathlib import Path

import numpy as np
from scipy import ndimage

import bratskit
from bratskit.analysis.review import RADIUS_MM
from bratskit.spatial.geometry import Grid, labels_on
from bratskit.spatial.overlap import dice
from Testing.support.studies import array
from training.cases import find_cases

TOP, RANDOM_DRAWS = 5, 50


def simulate(result, truth):
    """Wrong voxels in the top places and in random ones; mean Dice before and after taking good proposals."""
    grid, labels = Grid.of(result.labels), array(result.labels)
    true = array(labels_on(truth, grid))
    errors = grid.points(np.argwhere(labels != true)[:, ::-1])
    border = grid.points(np.argwhere((labels > 0) & ~ndimage.binary_erosion(labels > 0))[:, ::-1])

    def held_by(centres):
        return np.any([np.linalg.norm(errors - centre, axis=1) <= RADIUS_MM for centre in centres], axis=0).sum()

    def mean_dice():
        return np.mean([dice(region.mask(labels), region.mask(true)) for region in bratskit.Region])

    places = result.review().places()
    at_random = np.mean([held_by(centres) for centres in np.random.default_rng(0).choice(border, (RANDOM_DRAWS, TOP))])
    scores = [mean_dice()]
    for batch in (places[:TOP], places[TOP:]):
        for place in batch:
            edit = place.edit(grid.image(labels))
            if (edit.labels == true[edit.box]).sum() > (labels[edit.box] == true[edit.box]).sum():
                labels[edit.box] = edit.labels
        scores.append(mean_dice())
    return held_by(place.centre for place in places[:TOP]), at_random, *scores


def describe(rows):
    ours, random, before, after_top, after_all = np.transpose(rows)
    return (
        f"n = {len(rows)}: error held {ours.sum() / random.sum():.2f}x random "
        f"(median case {np.median(ours / random):.2f}x, "
        f"least {min(ours / random):.2f}x); mean Dice {before.mean():.3f}, {after_top.mean():.3f} after the top {TOP} "
        f"proposals, {after_all.mean():.3f} after all"
    )


if __name__ == "__main__":
    segmenter = bratskit.Segmenter()
    print(
        describe(
            [
                simulate(bratskit.Exam.from_segmentation(segmenter.segment(case.study())), case.truth())
                for case in find_cases(Path(sys.argv[1]))
            ]
        )
    )
