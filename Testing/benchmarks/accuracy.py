"""Dice on labelled cases, as they are and made harder: python -m Testing.benchmarks.accuracy CASES [WEIGHTS...]

With two weights files, also prints the second's paired difference from the first.
"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import SimpleITK as sitk

import bratskit
from bratskit import Region, Sequence, Study
from bratskit.spatial.overlap import dice
from Testing.support.dicom_writer import write_exam
from Testing.support.scanner import alignment_errors, rescan
from Testing.support.studies import array
from training.cases import find_cases

REGIONS = (Region.ENHANCING, Region.WHOLE, Region.CORE)


def dices(mask, truth):
    has_parts = bratskit.Label.UNSPECIFIED not in array(mask)
    return [
        dice(r.mask(array(mask)), r.mask(array(truth))) if has_parts or r is Region.WHOLE else np.nan for r in REGIONS
    ]


def variants(case, seed, errors):
    """Each form of the case, prepared, with the transform that takes the truth's points to it."""
    study = case.study()
    yield "as given", bratskit.prepare(study), sitk.Transform()
    yield "with N4", bratskit.prepare(study, bias_correction=True), sitk.Transform()
    for missing in Sequence:
        rest = {sequence: image for sequence, image in study.images.items() if sequence is not missing}
        yield f"without {missing.display_name}", bratskit.prepare(Study(rest)), sitk.Transform()
    scans, to_original = rescan(study.images, seed)
    with tempfile.TemporaryDirectory() as folder:
        write_exam(scans, Path(folder))
        prepared = bratskit.prepare(bratskit.load_study(folder))
    errors += [error for name, error in alignment_errors(prepared, to_original).items() if name != "t1ce"]
    yield "scanner-like", prepared, to_original["t1ce"].GetInverse()


def interval(values):
    means = np.random.default_rng(0).choice(values, (2000, len(values))).mean(1)
    return "{:.3f} ({:.3f} to {:.3f})".format(np.mean(values), *np.quantile(means, [0.025, 0.975]))


def main(folder, *weights):
    segmenters = [bratskit.Segmenter(weights=path) for path in weights or [None]]
    scores, errors = defaultdict(list), []
    for seed, case in enumerate(find_cases(Path(folder))):
        truth = case.truth()
        for name, prepared, transform in variants(case, seed, errors):
            masks = (
                sitk.Resample(s.segment(prepared).labels, truth, transform, sitk.sitkNearestNeighbor)
                for s in segmenters
            )
            scores[name].append([dices(mask, truth) for mask in masks])
    print("Mean Dice: enhancing | whole | core")
    for name, rows in scores.items():
        by_weights = np.moveaxis(rows, 0, -1)
        for number, columns in enumerate(by_weights, 1):
            print(f"{name}, weights {number}, n = {len(rows)}:", " | ".join(map(interval, columns)))
        if len(weights) == 2:
            print("  paired difference of their mean:", interval(np.nanmean(by_weights[1] - by_weights[0], axis=0)))
    print(
        f"Alignment error, n = {len(errors)}: median {np.median(errors):.2f} mm; largest", np.sort(errors)[-4:].round(2)
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
