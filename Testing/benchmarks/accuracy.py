"""Scores on labelled cases, as they are and made harder: python -m Testing.benchmarks.accuracy CASES

To pair two sets of weights, keep the first's scores with `--rows FILE` and give the second `--against FILE`.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np
import SimpleITK as sitk

import bratskit
from bratskit import Label, Region, Sequence, Study
from bratskit.segmentation.labels import labels_for
from bratskit.spatial.geometry import Grid, labels_on
from Testing.benchmarks.cohort import interval, parser_for, rows_of
from Testing.benchmarks.rows import print_row
from Testing.support.scanner import rescan
from Testing.support.studies import array

FLAIR, T1, T1CE, T2 = Sequence
REGIONS = ("enhancing", "whole", "core")
SETS = {
    "FLAIR and T1ce": {FLAIR, T1CE},
    "T1ce alone": {T1CE},
    "FLAIR alone": {FLAIR},
    "without T2": {FLAIR, T1, T1CE},
    "without T1": {FLAIR, T1CE, T2},
    "without FLAIR": {T1, T1CE, T2},
}


def shaded(image, seed):
    """With a bias field that makes one side of the brain 2.7 times as bright as the other, 140 mm away."""
    direction = np.random.default_rng(seed).normal(size=3)
    grid = Grid.of(image)
    steps = direction / np.linalg.norm(direction) * grid.spacing[::-1] / 140
    field = sum(axis * step for axis, step in zip(np.indices(grid.shape, sparse=True), steps, strict=True))
    return grid.image((array(image) * np.exp(field - field.mean())).astype(np.float32))


def halved(image, truth):
    """Without the slices above the middle of the tumor."""
    return image[:, :, : int(np.median(np.nonzero(array(truth))[0]))]


def variants(case, truth):
    """Each form of the case's images, with the transform that takes the truth's points to it."""
    images = case.study().images
    seed = list(case.name.encode())
    unmoved = sitk.Transform()
    yield "as given", images, unmoved
    has_parts = Label.UNSPECIFIED not in array(truth)
    for name, kept in SETS.items():
        if kept < set(images) and (has_parts or FLAIR in kept):
            yield name, {sequence: images[sequence] for sequence in kept}, unmoved
    if has_parts:
        yield "half a FLAIR", images | {FLAIR: halved(images[FLAIR], truth)}, unmoved
        yield "a strong bias field", {sequence: shaded(image, seed) for sequence, image in images.items()}, unmoved
        scans, to_original = rescan(images, sum(seed))
        yield "moved, with 5 mm FLAIR and T2", scans, to_original["t1ce"].GetInverse()


def calibration_bins(result, truth):
    """For each region and each tenth of its probability from 0.02 up: voxels, summed probability, true voxels."""
    true = array(labels_on(truth, result.prepared.grid))
    bins = []
    for region in (Region.WHOLE, Region.CORE, Region.ENHANCING):
        chances = result.probabilities[region.holds_parts].sum(0)
        possible = (chances > 0.02) & result.prepared.brain
        tenths = np.minimum(10 * chances[possible], 9).astype(int)
        bins.append(
            [np.bincount(tenths, w, 10).tolist() for w in (None, chances[possible], region.mask(true)[possible])]
        )
    if Label.UNSPECIFIED in true:
        bins[1:] = np.zeros_like(bins[1:]).tolist()
    return bins


@cache
def segmenter_for(weights, model):
    return bratskit.Segmenter(model, "cpu", weights=weights)


def score_case(case, options):
    truth = case.truth()
    rows = []
    for name, images, transform in variants(case, truth):
        if options.only and name not in options.only:
            continue
        try:
            result = segmenter_for(options.weights, options.model).segment(Study(images))
        except bratskit.BratsError as error:
            print(f"{case.name}, {name}, was refused: {error}")
            continue
        mask = sitk.Resample(result.labels, truth, transform, sitk.sitkNearestNeighbor)
        row = {"case": case.name, "grade": case.grade, "input": name}
        row["enhancing_ml"] = np.count_nonzero(array(mask) == Label.ENHANCING) * Grid.of(mask).voxel_ml
        for region, scores in bratskit.evaluate(mask, truth).items():
            if scores and (region is not Region.WHOLE or set(labels_for(images)) & {Label.EDEMA, Label.UNSPECIFIED}):
                row |= {region.key: scores.dice, f"lesion_{region.key}": scores.lesion_dice}
                row |= {f"false_{region.key}": scores.false_lesions, f"missed_{region.key}": scores.missed_lesions}
        if name == "as given":
            row["calibration"] = calibration_bins(result, truth)
        rows.append(row)
    return rows


def column(rows, key):
    return np.array([row.get(key, np.nan) for row in rows], float)


def print_scores(title, rows, baseline, prefix=""):
    keys = [prefix + region for region in REGIONS]
    cells = [interval(column(rows, key)) for key in keys]
    pairs = [(row, baseline[row["case"], row["input"]]) for row in rows if (row["case"], row["input"]) in baseline]
    if pairs:
        ours, theirs = (np.array([column(side, key) for key in keys]) for side in zip(*pairs, strict=True))
        cells.append(" / ".join(f"{mean:.3f}" for mean in theirs.mean(1) if np.isfinite(mean)))
        cells.append(interval(np.nanmean(ours - theirs, axis=0), "+.3f") + f", n = {len(pairs)}")
    print_row(title, len(rows), *cells)


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--model")
    parser.add_argument("--only", nargs="+", metavar="INPUT", help="such as 'as given'")
    parser.add_argument("--against", type=Path, help="the rows of the weights to compare with")
    options = parser.parse_args()
    rows = rows_of(score_case, options)
    earlier = json.loads(options.against.read_text()) if options.against else []
    baseline = {(row["case"], row["input"]): row for row in earlier}
    print_row("Dice", "n", *REGIONS, "baseline", "gain in their mean")
    for name in dict.fromkeys(row["input"] for row in rows):
        print_scores(name, [row for row in rows if row["input"] == name], baseline)
    given = [row for row in rows if row["input"] == "as given"]
    for grade in sorted({row["grade"] for row in given} - {""}):
        print_scores(grade, [row for row in given if row["grade"] == grade], baseline)
    for title, prefix in (("lesion-wise Dice", "lesion_"), ("false lesions", "false_"), ("missed lesions", "missed_")):
        print_scores(title, given, baseline, prefix)
    for title, scored in (("these weights", given), ("baseline", [row for row in earlier if "calibration" in row])):
        if scored:
            voxels, expected, true = np.sum([row["calibration"] for row in scored], axis=0).swapaxes(0, 1)
            errors = np.abs(expected - true).sum(1) / np.where(voxels.any(1), voxels.sum(1), np.nan)
            print(f"Calibration error (whole, core, enhancing), {title}: {errors.round(3)}")


if __name__ == "__main__":
    main()
