"""A made-up, skull-stripped brain with a glioblastoma. It is drawn from noise and ellipsoids, and is nobody's."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from bratskit.spatial.geometry import Grid
from bratskit.study.sequences import Sequence
from bratskit.study.study import Study

_TISSUES = ("outside", "white", "grey", "fluid", "vessel", "edema", "enhancing", "necrosis")
_BRIGHTNESS = {
    Sequence.FLAIR: (0, 380, 470, 130, 330, 800, 680, 600),
    Sequence.T1: (0, 600, 460, 170, 400, 440, 420, 300),
    Sequence.T1CE: (0, 560, 460, 170, 1400, 430, 1150, 300),
    Sequence.T2: (0, 340, 490, 1150, 330, 850, 680, 1100),
}
_MASK_VALUES = (0, 0, 0, 0, 0, 2, 4, 1)


@dataclass(frozen=True)
class SyntheticCase:
    study: Study
    truth: sitk.Image


def synthetic_case(
    seed: int = 0, scale: float = 1.0, tumor_radius_mm: float = 17, tumor_centre: tuple[float, ...] = (0.45, -0.25, 0.2)
) -> SyntheticCase:
    """`scale` shrinks the brain. `tumor_centre` is in brain radii, towards the left, the back and the top."""
    random = np.random.default_rng(seed)
    radii = np.array([64, 80, 58], np.float32) * scale
    size = (2 * radii + 14).astype(int)
    affine = np.eye(4)
    affine[:3, 3] = -(size - 1) / 2
    grid = Grid(tuple(size.tolist()), affine)
    z, y, x = np.meshgrid(
        *(np.arange(n, dtype=np.float32) - (n - 1) / 2 for n in grid.shape), indexing="ij", sparse=True
    )

    def blurred(voxels: np.ndarray, sigma_mm: float) -> np.ndarray:
        return sitk.GetArrayFromImage(sitk.SmoothingRecursiveGaussian(grid.image(voxels), sigma_mm))

    def noise(sigma_mm: float) -> np.ndarray:
        field = blurred(random.standard_normal(grid.shape, np.float32), sigma_mm)
        return field / field[8:-8, 8:-8, 8:-8].std()

    def ellipsoid(centre: np.ndarray, axes: np.ndarray, side: np.ndarray = x) -> np.ndarray:
        return np.sqrt(sum(((a - c) / r) ** 2 for a, c, r in zip((side, y, z), centre, axes, strict=True)))

    lumps, folds, fine = noise(6), np.abs(noise(3.5)), noise(2.5)
    radius = ellipsoid(np.zeros(3), radii, x * (1 - 0.12 * y / radii[1])) + 0.006 * lumps
    cortex = np.clip((radius - 0.55) / 0.35, 0, 1)
    ventricles = ellipsoid(radii * (0.15, 0, 0.1), radii * (0.09, 0.42, 0.2), np.abs(x) - y**2 / (160 * scale))
    tumor = ellipsoid(radii * tumor_centre, max(tumor_radius_mm, 1e-3) * np.array([1, 1.15, 0.95]))
    layers = {
        "white": radius < 1,
        "grey": (folds < 0.62 * cortex) | (radius > 0.93) | ((np.abs(x) < 4) & (radius > 0.45)),
        "fluid": (folds < 0.13 * cortex)
        | (radius > 0.985)
        | ((np.abs(x) < 1) & (radius > 0.45))
        | (ventricles + 0.05 * lumps < 1),
        "vessel": (folds < 0.13 * cortex) & (np.abs(fine) < 0.2),
        "edema": (tumor + 0.16 * lumps + 0.05 * fine < 1.6) & (radius < 0.96),
        "enhancing": tumor + 0.07 * lumps + 0.03 * fine < 1,
        "necrosis": tumor + 0.07 * lumps + 0.07 * fine < 0.68,
    }
    tissue = np.zeros(grid.shape, np.uint8)
    for name, mask in layers.items():
        tissue[mask & layers["white"]] = _TISSUES.index(name)
    images = {}
    for sequence, brightness in _BRIGHTNESS.items():
        clean = blurred(np.array(brightness, np.float32)[tissue] * (1 + 0.025 * fine), 0.7)
        noisy = clean + 14 * random.standard_normal(grid.shape, np.float32)
        images[sequence] = grid.image((noisy.clip(min=1) * layers["white"]).astype(np.int16))
    return SyntheticCase(
        Study(images, dict.fromkeys(images, "synthetic")), grid.image(np.array(_MASK_VALUES, np.uint8)[tissue])
    )
