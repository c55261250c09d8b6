"""Exams of one head with round lesions of known sizes."""

from dataclasses import replace

import numpy as np
import SimpleITK as sitk

from bratskit import Label
from bratskit.spatial.geometry import Grid
from bratskit.timeline.synthetic import painted

# Places in the small synthetic brain.
A = (18, -10, 5)
B = (-20, 18, 0)
C = (-18, -25, 5)


def ball(diameter_mm, centre=A, label=Label.ENHANCING):
    return label, diameter_mm, centre


def flair(diameter_mm, centre=A):
    return ball(diameter_mm, centre, Label.EDEMA)


def voxels_of(grid, balls):
    voxels = np.zeros(grid.shape, np.uint8)
    for label, diameter_mm, centre in balls:
        voxels[grid.distances_mm(np.array(centre)) <= diameter_mm / 2] = label
    return voxels


def with_balls(exam, *balls):
    """Reviewed, and with the images as they were."""
    grid = Grid.of(exam.labels)
    return replace(exam, labels=grid.image(voxels_of(grid, balls))).marked_reviewed()


def scanned_with(exam, *balls):
    """Reviewed, and with images that show the lesions."""
    return painted(exam, voxels_of(Grid.of(exam.labels), balls)).marked_reviewed()


# For each exam: its day, the scale of the tumor, the diameter of a second lesion in mm, and the right verdict.
REAL_COURSE = (
    ("2024-01-08", 1.0, 0, "Baseline"),
    ("2024-03-04", 0.9, 0, "Stable disease"),
    ("2024-05-06", 0.6, 0, "Partial response, confirmed"),
    ("2024-07-01", 0.62, 7, "Partial response, confirmed"),
    ("2024-09-02", 0.8, 14, "Progression"),
)


def real_course(first):
    """A real tumor scaled about its centre, with the head placed anew each time. Undated."""
    grid = Grid.of(first.labels)
    found = first.measure()
    centre = found.lesions[0].points().mean(0)
    midline = found.context.midline
    opposite = centre - 2 * midline.offsets_mm(centre[None])[0] * midline.leftward
    random = np.random.default_rng(0)
    exams = []
    for _, scale, second_mm, _ in REAL_COURSE:
        scaling = sitk.ScaleTransform(3, [1 / scale] * 3)
        scaling.SetCenter(centre.tolist())
        voxels = sitk.GetArrayFromImage(sitk.Resample(first.labels, scaling, sitk.sitkNearestNeighbor))
        voxels[grid.distances_mm(opposite) < second_mm / 2] = Label.ENHANCING
        motion = np.eye(4)
        motion[:3, 3] = random.uniform(-20, 20, 3)
        exams.append(painted(first, voxels).marked_reviewed().moved(motion))
    return exams
