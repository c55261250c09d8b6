"""The expected Dice against the true one: python -m Testing.benchmarks.quality CASES [--fit]

With `--fit`, the cases are also made harder, and it prints new weights for `bratskit.analysis.quality`. Score those on
other cases, which the network has not seen either.
"""

from statistics import fmean

import numpy as np
import SimpleITK as sitk
from scipy import stats
from scipy.optimize import minimize
from scipy.special import log_expit

import bratskit
from bratskit import Exam, Region, Sequence, Study
from bratskit.analysis.quality import Signs, expected_quality, signs_of
from Testing.benchmarks.accuracy import halved, segmenter_for, variants
from Testing.benchmarks.cohort import parser_for, rows_of
from Testing.benchmarks.rows import print_row

HARDER_FORMS = ("without FLAIR", "half a FLAIR", "FLAIR alone", "a strong bias field")
POOR_DICE = 0.7


def row_of(case_name, exam, truth):
    """A region has a true Dice if the sequences can show it, the truth labels it, and either mask holds some of it."""
    mask = sitk.Resample(exam.labels, truth, sitk.Transform(), sitk.sitkNearestNeighbor)
    found_ml = exam.run.volumes_ml
    true_ml = bratskit.volumes_ml(truth)
    true_dice = {
        region.name: scores.dice
        for region, scores in bratskit.evaluate(mask, truth).items()
        if scores and found_ml[region.key] is not None and (found_ml[region.key] or true_ml[region.key])
    }
    signs = {region.name: own for region, own in signs_of(exam.probabilities, exam.run).items()}
    return {"case": case_name, "true": true_dice, "signs": signs}


def score_case(case, options):
    truth = case.truth()
    forms = variants(case, truth)
    _, as_given, _ = next(forms)
    studies = [as_given]
    if options.fit and len(as_given) == len(Sequence):
        studies += [images for name, images, _ in forms if name in HARDER_FORMS]
        studies.append({sequence: halved(image, truth) for sequence, image in as_given.items()})
    results = (segmenter_for(options.weights, None).segment(Study(images)) for images in studies)
    return [row_of(case.name, Exam.from_segmentation(result, keep_aligned=False), truth) for result in results]


def print_fit(rows):
    """A logistic regression of each region's true Dice on its signs, in which every patient counts the same."""
    points = [
        (row["case"], (1, *row["signs"][key]), row["true"][key])
        for row in rows
        for key in row["true"].keys() & row["signs"].keys()
    ]
    cases, signs, dices = map(np.array, zip(*points, strict=True))
    _, case_numbers, counts = np.unique(cases, return_inverse=True, return_counts=True)

    def loss(weights):
        logits = signs @ weights
        return -np.sum((dices * log_expit(logits) + (1 - dices) * log_expit(-logits)) / counts[case_numbers])

    intercept, *weights = minimize(loss, np.zeros(signs.shape[1])).x.round(2).tolist()
    print(f"{len(counts)} patients in {len(rows)} forms: intercept {intercept}, weights {weights}")


def rank_correlation(expected, true):
    """Spearman's, with a 95% interval from resampling the cases."""
    draws = np.random.default_rng(0).integers(len(true), size=(2000, len(true)))
    low, high = np.nanpercentile([stats.spearmanr(expected[d], true[d]).statistic for d in draws], [2.5, 97.5])
    return f"{stats.spearmanr(expected, true).statistic:.2f} ({low:.2f} to {high:.2f})"


def print_scores(rows):
    qualities = [expected_quality({Region[key]: Signs(*own) for key, own in row["signs"].items()}) for row in rows]
    true = np.array([fmean(row["true"].values()) for row in rows])
    # A truth of the whole tumor alone cannot say whether the doubt about a core was right.
    of_labelled = [
        fmean([dice for region, dice in quality.by_region.items() if region.name in row["true"]] or [0])
        for quality, row in zip(qualities, rows, strict=True)
    ]
    estimates = {"quality": [quality.expected_dice for quality in qualities], "its labelled regions": of_labelled}
    print_row("estimate", "n", "rank correlation", "mean error", "mean absolute error")
    for name, values in estimates.items():
        errors = np.array(values) - true
        correlation = rank_correlation(np.array(values), true)
        print_row(name, len(rows), correlation, f"{errors.mean():+.3f}", f"{np.abs(errors).mean():.3f}")
    is_poor = np.array([min(row["true"].values()) < POOR_DICE for row in rows])
    is_flagged = np.array([quality.is_doubtful for quality in qualities])
    print(
        f"To check: {is_flagged[is_poor].sum()} of {is_poor.sum()} cases with a region under {POOR_DICE}, "
        f"and {is_flagged[~is_poor].sum()} of the {np.sum(~is_poor)} others."
    )


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--fit", action="store_true")
    options = parser.parse_args()
    rows = rows_of(score_case, options)
    if options.fit:
        print_fit(rows)
    print_scores(rows)


if __name__ == "__main__":
    main()
