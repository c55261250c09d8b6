"""How far the fast path is from --exact: python -m Testing.benchmarks.fast_path CASES... [--model M] [--every N]"""

from argparse import ArgumentParser
from pathlib import Path

import cc3d
import numpy as np

import bratskit
from bratskit.spatial.geometry import Grid, labels_on
from bratskit.spatial.overlap import dice
from Testing.support.studies import agreement, array
from training.cases import find_cases


def unshared_ml(labels, other):
    """The volume of each connected piece of tumor that the other mask does not touch."""
    pieces = cc3d.connected_components(array(labels) > 0)
    sizes = np.bincount(pieces.ravel())
    alone = np.setdiff1d(np.arange(1, len(sizes)), pieces[array(other) > 0])
    return (sizes[alone] * Grid.of(labels).voxel_ml).round(3).tolist()


def dices(labels, truth):
    """For each region, the Dice, or NaN where the truth has none of it."""
    found = array(labels_on(labels, Grid.of(truth)))
    pairs = [(region.mask(found), region.mask(array(truth))) for region in bratskit.Region]
    return np.array([dice(ours, theirs) if theirs.any() else np.nan for ours, theirs in pairs])


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", metavar="CASES")
    parser.add_argument("--model", default="unet3d")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every N-th case")
    options = parser.parse_args()
    segmenters = [bratskit.Segmenter(options.model, "cpu", exact=exact) for exact in (False, True)]
    agreements = []
    changes = []
    for case in [case for folder in options.folders for case in find_cases(folder)][:: options.every]:
        prepared = bratskit.prepare(case.study())
        fast, exact = (segmenter.segment(prepared) for segmenter in segmenters)
        truth = case.truth()
        agreements.append(agreement(fast.labels, exact.labels))
        changes.append(dices(fast.labels, truth) - dices(exact.labels, truth))
        pieces = f"lost {unshared_ml(exact.labels, fast.labels)}, gained {unshared_ml(fast.labels, exact.labels)} mL"
        print(f"{case.name}, {fast.precision}: {agreements[-1]:.2%}; Dice {changes[-1].round(4)}; {pieces}", flush=True)
    print(
        f"n = {len(changes)}: {np.mean(agreements):.2%} of tumor voxels agree, and {min(agreements):.2%} at the least"
    )
    for region, column in zip(bratskit.Region, np.transpose(changes), strict=True):
        print(f"{region.key}: the Dice changes by {np.nanmean(column):+.4f}, and at worst by {np.nanmin(column):+.4f}")


if __name__ == "__main__":
    main()
