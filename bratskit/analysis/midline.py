"""The plane between the hemispheres, and which side of it a lesion lies on."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage, optimize

from bratskit.spatial.geometry import Grid

_SAMPLES = 4000
_ONE_SIDED = 0.8


@dataclass(frozen=True)
class Midline:
    """`leftward` is the plane's unit normal."""

    point: np.ndarray
    leftward: np.ndarray
    found_from: str

    @classmethod
    def of_grid(cls, grid: Grid) -> "Midline":
        return cls(grid.corners().mean(0), np.array([1.0, 0, 0]), "the middle of the image")

    @classmethod
    def of_brain(cls, anatomy: sitk.Image) -> "Midline":
        """The plane in which the brain best mirrors itself. Heads lie turned and off centre in the scanner."""
        grid, voxels = Grid.of(anatomy), sitk.GetArrayFromImage(anatomy).astype(np.float32)
        indices = np.argwhere(voxels)
        centre = grid.points(indices.mean(0)[::-1])
        indices = indices[np.random.default_rng(0).integers(len(indices), size=_SAMPLES)]
        # The outline counts most: a tumor changes the intensities of one side.
        smooth = ndimage.gaussian_filter((voxels > 0) + voxels / 512, 1.5)
        points, values = grid.points(indices[:, ::-1]), smooth[*indices.T]

        def plane(parameters: np.ndarray) -> "Midline":
            normal = np.array([60, *parameters[1:]])
            normal /= np.linalg.norm(normal)
            return cls(centre + parameters[0] * normal, normal, "the brain's symmetry")

        def asymmetry(parameters: np.ndarray) -> float:
            midline = plane(parameters)
            mirrored = points - 2 * np.outer(midline.offsets_mm(points), midline.leftward)
            return float(
                np.abs(ndimage.map_coordinates(smooth, grid.indices(mirrored).T[::-1], order=1) - values).mean()
            )

        start = min(
            (np.array([0.0, turn, tilt]) for turn in range(-30, 31, 15) for tilt in range(-30, 31, 15)), key=asymmetry
        )
        options = {"initial_simplex": start + np.vstack([np.zeros(3), np.diag([2, 6, 6])]), "xatol": 0.2}
        return plane(optimize.minimize(asymmetry, start, method="Nelder-Mead", options=options).x)

    def offsets_mm(self, points: np.ndarray) -> np.ndarray:
        return (points - self.point) @ self.leftward

    def side(self, points: np.ndarray) -> str:
        share_left = np.mean(self.offsets_mm(points) > 0)
        return "left" if share_left >= _ONE_SIDED else "right" if share_left <= 1 - _ONE_SIDED else "both"
