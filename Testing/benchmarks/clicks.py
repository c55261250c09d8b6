"""A simulated reviewer who always clicks in the deepest error: python -m Testing.benchmarks.clicks CASES

The same clicks also go to the tools of bratskit 0.1.0, and to a 5 mm brush. Those are helped: of Add, Relabel and doing
nothing, and of the brush and doing nothing, each click takes whichever scores best. No click of ours is undone.
"""

import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy import ndimage

import bratskit
from bratskit import Label, Sequence
from bratskit.segmentation.click_input import normalised
from bratskit.segmentation.clicks import Click
from bratskit.segmentation.mender import Mender
from bratskit.segmentation.probabilities import probability_image
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, labels_on
from Testing.benchmarks import flood
from Testing.benchmarks.cohort import interval, mean_dice, parser_for, rows_of
from Testing.benchmarks.rows import print_row
from Testing.support.studies import array

CLICKS = 5
TOOLS = ("click network", "Add and Relabel", "brush")


def deepest_error(labels, truth, spacing):
    """The voxel that lies furthest inside an error, and the label that it needs. Missed outline is called edema."""
    wanted = truth
    if Label.UNSPECIFIED in truth:
        wanted = np.where(truth > 0, np.where(labels > 0, labels, Label.EDEMA), 0)
    wrong = labels != wanted
    box = boxes.grow(boxes.bounding_box(wrong), 1, wrong.shape)
    needed = np.unique(wanted[wrong])
    depth = sum(ndimage.distance_transform_edt(wrong[box] & (wanted[box] == label), spacing) for label in needed)
    voxel = tuple(
        int(i + side.start) for i, side in zip(np.unravel_index(depth.argmax(), depth.shape), box, strict=True)
    )
    return voxel, int(wanted[voxel])


def score_case(case, options):
    try:
        result = bratskit.Segmenter(device="cpu", weights=options.weights).segment(case.study())
    except bratskit.BratsError as error:
        print(f"{case.name} was refused: {error}")
        return []
    mender = Mender(weights=options.click_weights)
    sequences = result.prepared.images()
    images = normalised(sequences)
    probabilities = probability_image(result.probabilities, result.prepared.grid)
    grid = Grid.of(result.labels)
    truth = array(labels_on(case.truth(), grid))
    masks = dict.fromkeys(TOOLS, array(result.labels))
    row = {"case": case.name, "seconds": []} | {tool: [mean_dice(mask, truth)] for tool, mask in masks.items()}
    clicks = ()
    for _ in range(CLICKS):
        ours, flooded, brushed = masks.values()
        voxel, label = deepest_error(ours, truth, grid.spacing[::-1])
        point = grid.points(np.array(voxel[::-1]))
        clicks += (Click((tuple(point),), Label(label) if label else None),)
        began = time.perf_counter()
        # An expert's outline may reach beyond our brain mask. Such a click is spent for nothing.
        with suppress(bratskit.BratsError):
            ours = array(mender.mend(images, grid.image(ours), clicks, probabilities=probabilities))
        row["seconds"].append(time.perf_counter() - began)
        floods = [flooded, flood.relabel(flooded, voxel, label)]
        if label:
            image = sequences[Sequence.FLAIR if label == Label.EDEMA else Sequence.T1CE]
            floods.append(flood.add(flooded, voxel, label, result.labels, image))
        strokes = [brushed, np.where(grid.distances_mm(point) <= 5, np.uint8(label), brushed)]
        for tool, candidates in zip(TOOLS, ([ours], floods, strokes), strict=True):
            scores = [mean_dice(candidate, truth) for candidate in candidates]
            masks[tool] = candidates[np.argmax(scores)]
            row[tool].append(max(scores))
    return [row]


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--click-weights", type=Path, help="in place of the shipped click network")
    rows = rows_of(score_case, parser.parse_args())
    print_row(f"n = {len(rows)}", "no click", "1", "3", "5", "gain after 5", "of the missing Dice")
    for tool in TOOLS:
        curves = np.array([row[tool] for row in rows])
        gains = curves[:, 5] - curves[:, 0]
        means = (f"{mean:.3f}" for mean in curves.mean(0)[[0, 1, 3, 5]])
        print_row(tool, *means, interval(gains, "+.3f"), f"{gains.sum() / (1 - curves[:, 0]).sum():.0%}")
    steps = np.diff([row[TOOLS[0]] for row in rows])
    print(f"{np.mean(steps < -0.005):.1%} of our clicks lose more than .005; the worst loses {-steps.min():.3f}.")
    print(f"A click takes a median of {np.median([row['seconds'][1:] for row in rows]):.2f} s.")


if __name__ == "__main__":
    main()
