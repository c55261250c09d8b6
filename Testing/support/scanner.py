"""Making an aligned study look as it would have come off a scanner."""

import numpy as np
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

from bratskit.spatial.geometry import Grid, resample

_AXES = {
    "axial": np.eye(3),
    "coronal": np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "sagittal": np.array([[0, 0, -1], [1, 0, 0], [0, -1, 0]]),
}
_SPACING = {"flair": (0.9, 0.9, 5), "t2": (0.7, 0.7, 5), "t1": (1.1, 1.1, 1.2), "t1ce": (0.95, 0.95, 1)}


def _unit(random):
    vector = random.normal(size=3)
    return vector / np.linalg.norm(vector)


def brain_points(image):
    return Grid.of(image).points(np.argwhere(sitk.GetArrayFromImage(image) > 0)[::200, ::-1])


def rescan(images, seed, degrees=15, mm=20):
    """Each sequence moved, on a tilted grid of its own, with thick FLAIR and T2 slices.

    Also gives, for each, the transform from its points to those of the original study.
    """
    random = np.random.default_rng(seed)
    points = brain_points(images["t1ce"])
    centre, side_mm = (points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0).max() + 30
    scans, to_original = {}, {}
    for name, image in images.items():
        motion = sitk.Euler3DTransform(centre.tolist())
        motion.SetMatrix(
            Rotation.from_rotvec(_unit(random) * degrees * random.uniform(0.5, 1), True).as_matrix().ravel().tolist()
        )
        motion.SetTranslation((_unit(random) * mm * random.uniform(0.5, 1)).tolist())
        plane = "axial" if name == "flair" else random.choice(list(_AXES))
        spacing = np.array(_SPACING[name])
        thin = round(spacing[2])
        size = (side_mm / spacing).astype(int) * (1, 1, thin)
        affine = np.eye(4)
        affine[:3, :3] = (
            Rotation.from_rotvec(_unit(random) * 10, True).as_matrix() @ _AXES[plane] * spacing / (1, 1, thin)
        )
        affine[:3, 3] = motion.GetInverse().TransformPoint(centre.tolist()) - affine[:3, :3] @ (size / 2)
        fine = resample(image, Grid(tuple(size.tolist()), affine), transform=motion, pixel_type=sitk.sitkFloat32)
        scans[name], to_original[name] = sitk.BinShrink(fine, [1, 1, thin]), motion
    return scans, to_original


def alignment_errors(prepared, to_original):
    """For each sequence, the mean distance (mm) over the brain between where it was put and where it belongs."""
    points = brain_points(prepared.grid.image(prepared.brain))[::10].tolist()
    truth = np.array([to_original["t1ce"].TransformPoint(point) for point in points])
    errors = {}
    for name, transform in prepared.transforms.items():
        found = [to_original[name].TransformPoint(transform.TransformPoint(point)) for point in points]
        errors[name] = float(np.linalg.norm(found - truth, axis=1).mean())
    return errors
