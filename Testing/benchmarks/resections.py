"""Simulated resections of labelled glioblastomas: python -m Testing.benchmarks.resections CASES [COUNT]

A plane cuts each tumor's core, and all that lies on one side of it becomes a cavity. The cavity takes the brightness
and the noise of the patient's own ventricles; in every other case it holds protein, and is as bright as brain on FLAIR.
A clot lies in half of the cavities. The network then segments the study, as it would after real surgery.
The brain does not sag, and nothing enhances from the surgery itself, so real scans are harder than these.
"""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

import bratskit
from bratskit import Label, Region, Sequence
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid
from bratskit.spatial.overlap import dice
from bratskit.timeline.cavity import without_blood
from bratskit.timeline.resection import resect_class
from Testing.benchmarks.rows import print_row

SHARES_REMOVED = (1.0, 0.97, 0.85, 0.6)
CLOT_RADIUS_MM = 6
# As shares of the brain's 80th percentile, which on a T1 is white matter.
CLOT_BRIGHTNESS = {Sequence.T1: 1.4, Sequence.T1CE: 1.4, Sequence.T2: 0.5, Sequence.FLAIR: 1.1}


@dataclass(frozen=True)
class Outcome:
    true_ml: float
    network_ml: float
    found_ml: float
    true_percent: float
    found_percent: float
    true_class: str
    found_class: str
    cavity_dice: float
    non_enhancing_error_ml: float
    network_non_enhancing_error_ml: float
    has_clot: bool
    false_blood_percent: float


def cavity_of(labels, share, random):
    core = ndimage.binary_fill_holes(ndimage.binary_dilation(Region.CORE.mask(labels), iterations=2))
    heights = np.argwhere(core) @ random.normal(size=3)
    cavity = np.zeros_like(core)
    cavity[core] = heights <= np.quantile(heights, share)
    return cavity


def operated(images, labels, box, cavity, clot, holds_protein, random):
    """`cavity` and `clot` lie in `box`."""
    voxels = {sequence: sitk.GetArrayFromImage(image).astype(np.float32) for sequence, image in images.items()}
    samples = {sequence: values[::2, ::2, ::2].copy() for sequence, values in voxels.items()}
    brain = samples[Sequence.T1] > 0
    deep = ndimage.minimum_filter(brain, 11) & (labels[::2, ::2, ::2] == 0)
    wetness = samples[Sequence.T2][deep] / samples[Sequence.T1][deep]
    is_ventricle = wetness > np.quantile(wetness, 0.99)
    # Partial volume blurs the wall.
    weight = ndimage.gaussian_filter(cavity.astype(np.float32), 0.7) * (voxels[Sequence.T1][box] > 0)
    clot_weight = ndimage.gaussian_filter(clot.astype(np.float32), 0.7)
    for sequence, values in voxels.items():
        median, bright = np.quantile(samples[sequence][brain], [0.5, 0.8])
        fluid = ndimage.uniform_filter(random.choice(samples[sequence][deep][is_ventricle], cavity.shape), 2)
        if holds_protein and sequence is Sequence.FLAIR:
            fluid += median - fluid.mean()
        values[box] += weight * (fluid - values[box])
        values[box] += clot_weight * (CLOT_BRIGHTNESS[sequence] * bright - values[box])
    return bratskit.Study({sequence: Grid.of(images[sequence]).image(values) for sequence, values in voxels.items()})


def non_enhancing_ml(volumes):
    return volumes["whole"] - volumes["enhancing"]


def trial(study, before, number, segmenter):
    random = np.random.default_rng(number)
    share = SHARES_REMOVED[number % len(SHARES_REMOVED)]
    grid = Grid.of(before.labels)
    labels = sitk.GetArrayFromImage(before.labels)
    box = boxes.grow(boxes.bounding_box(labels), 5, labels.shape)
    part = grid.cropped(box)
    cavity = cavity_of(labels[box], share, random)
    has_clot = number // len(SHARES_REMOVED) % 2 == 1
    depths = ndimage.distance_transform_edt(cavity)
    deepest = part.points(np.array(np.unravel_index(depths.argmax(), depths.shape))[::-1])
    clot = cavity & (part.distances_mm(deepest) <= CLOT_RADIUS_MM) & has_clot
    holds_protein = (number + number // len(SHARES_REMOVED)) % 2 == 1
    after = bratskit.Exam.from_segmentation(
        segmenter.segment(operated(study.images, labels, box, cavity, clot, holds_protein, random))
    )
    found = bratskit.assess_resection(before, after)
    accepted = found.accepted(after)

    left = replace(before, labels=part.image(np.where(cavity, 0, labels[box]).astype(np.uint8))).volumes_ml
    before_ml = before.volumes_ml["enhancing"]
    return Outcome(
        true_ml=left["enhancing"],
        network_ml=after.volumes_ml["enhancing"],
        found_ml=found.enhancing.left_ml,
        true_percent=100 * (1 - left["enhancing"] / before_ml),
        found_percent=found.enhancing.resected_percent,
        true_class=str(resect_class(before_ml, left["enhancing"], non_enhancing_ml(left))),
        found_class=str(found.resect_class),
        cavity_dice=dice(sitk.GetArrayViewFromImage(accepted.labels)[box] == Label.CAVITY, cavity),
        non_enhancing_error_ml=abs(found.non_enhancing.left_ml - non_enhancing_ml(left)),
        network_non_enhancing_error_ml=abs(non_enhancing_ml(after.volumes_ml) - non_enhancing_ml(left)),
        has_clot=has_clot,
        false_blood_percent=100 * (1 - without_blood(before).volumes_ml["enhancing"] / before_ml),
    )


def summarise(outcomes):
    def row(name, values):
        print_row(name, len(values), f"{np.median(values):.2f}", f"{min(values):.2f} to {max(values):.2f}")

    print_row("", "n", "median", "range")
    row("cavity, Dice", [o.cavity_dice for o in outcomes])
    row("error in residual enhancement, mL", [abs(o.found_ml - o.true_ml) for o in outcomes])
    row("error in the share resected, points", [abs(o.found_percent - o.true_percent) for o in outcomes])
    row("error in the non-enhancing residue, mL", [o.non_enhancing_error_ml for o in outcomes])
    row("the same, by the network's mask alone", [o.network_non_enhancing_error_ml for o in outcomes])
    clots = [o for o in outcomes if o.has_clot]
    if clots:
        row("with a clot: error of the network's mask, mL", [abs(o.network_ml - o.true_ml) for o in clots])
        row("with a clot: error without the blood, mL", [abs(o.found_ml - o.true_ml) for o in clots])
    row("true enhancement taken for blood before surgery, %", [o.false_blood_percent for o in outcomes])
    print(f"The class is right in {sum(o.true_class == o.found_class for o in outcomes)} of {len(outcomes)}.")


def main(cases, count=None):
    segmenter = bratskit.Segmenter(device="cpu")
    folders = sorted(path for path in Path(cases).iterdir() if path.is_dir())[: count and int(count)]
    outcomes = []
    for folder in folders:
        study = bratskit.load_study(folder)
        before = bratskit.Exam.from_study(study, bratskit.load_mask(next(folder.glob("*seg*"))))
        if before.measure().basis == "enhancing":
            outcomes.append(trial(study, before, len(outcomes), segmenter))
            print(folder.name, outcomes[-1], flush=True)
    summarise(outcomes)


if __name__ == "__main__":
    main(*sys.argv[1:])
