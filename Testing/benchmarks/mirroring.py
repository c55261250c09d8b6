"""What the mean with a mirror image's answer would gain: python -m Testing.benchmarks.mirroring CASES

It also gives the log loss at several temperatures. The one with the least belongs in the recipe.
"""

from dataclasses import replace

import numpy as np

from bratskit.segmentation.postprocessing import clean_labels
from bratskit.spatial.geometry import labels_on
from Testing.benchmarks.accuracy import segmenter_for
from Testing.benchmarks.cohort import interval, labelled_regions, mean_dice, parser_for, rows_of
from Testing.benchmarks.rows import print_row
from Testing.support.studies import array

TEMPERATURES = (0.7, 0.85, 1, 1.2, 1.5, 2)


def mirrored(prepared):
    """Left for right."""
    voxels = {sequence: values[..., ::-1].copy() for sequence, values in prepared.voxels.items()}
    partial = {sequence: part[..., ::-1].copy() for sequence, part in prepared.partial.items()}
    return replace(prepared, voxels=voxels, partial=partial, brain=prepared.brain[..., ::-1].copy(), head=None)


def log_loss(parts, truth, regions, temperature):
    """Over the voxels that the network has looked at closely, as a mean of the regions."""
    looked_at = parts.any(0)
    chances = np.vstack([1 - parts[:, looked_at].sum(0), parts[:, looked_at]]).clip(1e-6) ** (1 / temperature)
    chances /= chances.sum(0)
    losses = []
    for region in regions:
        inside = chances[1:][region.holds_parts].sum(0)
        losses.append(-np.log(np.where(region.mask(truth[looked_at]), inside, 1 - inside).clip(1e-6)).mean())
    return float(np.mean(losses))


def score_case(case, options):
    segmenter = segmenter_for(options.weights, None)
    result = segmenter.segment(case.study())
    prepared = result.prepared
    truth = array(labels_on(case.truth(), prepared.grid))
    regions = labelled_regions(truth)
    plain = result.probabilities
    mirror = segmenter.segment(mirrored(prepared)).probabilities[..., ::-1]
    row = {"case": case.name, "losses": [log_loss(plain, truth, regions, each) for each in TEMPERATURES]}
    for name, parts in (("plain", plain), ("both", (plain + mirror) / 2)):
        labels, _ = clean_labels(parts, prepared.brain, prepared.grid)
        row[name] = mean_dice(labels, truth)
    return [row]


def main():
    rows = rows_of(score_case, parser_for(__doc__).parse_args())
    gain = interval([row["both"] - row["plain"] for row in rows], "+.3f")
    print(f"n = {len(rows)}: mirroring changes the mean Dice by {gain}.")
    print_row("temperature", *TEMPERATURES)
    print_row("log loss", *np.mean([row["losses"] for row in rows], axis=0).round(4))


if __name__ == "__main__":
    main()
