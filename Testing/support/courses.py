"""Exams of one head with round lesions of known sizes."""

import datetime
from dataclasses import replace

import numpy as np
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

from bratskit import Label, save_result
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


def real_course(first, course=REAL_COURSE):
    """A real tumor scaled about its centre. Each exam is undated, has its own noise, and has the head placed anew."""
    grid = Grid.of(first.labels)
    found = first.measure()
    centre = found.lesions[0].points().mean(0)
    midline = found.context.midline
    opposite = centre - 2 * midline.offsets_mm(centre[None])[0] * midline.leftward
    random = np.random.default_rng(0)
    exams = []
    for _, scale, second_mm, _ in course:
        scaling = sitk.ScaleTransform(3, [1 / scale] * 3)
        scaling.SetCenter(centre.tolist())
        voxels = sitk.GetArrayFromImage(sitk.Resample(first.labels, scaling, sitk.sitkNearestNeighbor))
        voxels[grid.distances_mm(opposite) < second_mm / 2] = Label.ENHANCING
        motion = np.eye(4)
        motion[:3, :3] = Rotation.from_rotvec([0, 0, random.uniform(-0.15, 0.15)]).as_matrix()
        motion[:3, 3] = random.uniform(-20, 20, 3)
        exam = painted(first, voxels)
        exams.append(replace(exam, anatomy=_noisy(exam.anatomy, random)).marked_reviewed().moved(motion))
    return exams


def _noisy(anatomy, random):
    levels = sitk.GetArrayFromImage(anatomy)
    noisy = (levels + random.normal(0, 4, levels.shape)).clip(2, 255)
    return Grid.of(anatomy).image(np.where(levels > 1, noisy, levels).astype(np.uint8))


def saved_course(exams, folder, dates=None):
    """Each exam as a result in a patient's folder, without its images."""
    for number, exam in enumerate(exams, 1):
        day = datetime.date.fromisoformat(dates[number - 1]) if dates else exam.date
        save_result(replace(exam, sequences={}, brain=None, date=day), folder / f"visit {number}")
    return folder
