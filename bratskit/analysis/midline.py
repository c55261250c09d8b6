"""The plane between the hemispheres, and which side of it a lesion lies on."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage, optimize

from bratskit.preprocessing.sampling import Volume
from bratskit.spatial.geometry import Grid

_SAMPLES = 4000
_ONE_SIDED = 0.8
# The normal is (this, turn, tilt), so that a unit of either is about a degree.
_NORMAL_LEFTWARD = 60
_STARTING_ANGLES = range(-30, 31, 15)


@dataclass(frozen=True)
class Midline:
    """`leftward` is the plane's unit normal."""

    point: np.ndarray
    leftward: np.ndarray
    found_from: str

    @classmethod
    def of_grid(cls, grid: Grid) -> "Midline":
        """The sagittal plane through the middle of an image."""
        return cls(grid.corners().mean(0), np.array([1.0, 0, 0]), "the middle of the image")

    @classmethod
    def of_brain(cls, anatomy: sitk.Image) -> "Midline":
        """The plane in which the brain best mirrors itself. Heads lie turned and off centre in the scanner.

        `anatomy` has 2 mm voxels, with values up to 255 in the brain and zero around it.
        """
        grid = Grid.of(anatomy)
        voxels = sitk.GetArrayFromImage(anatomy).astype(np.float32)
        indices = np.argwhere(voxels)
        centre = grid.points(indices.mean(0)[::-1])
        indices = indices[np.random.default_rng(0).integers(len(indices), size=_SAMPLES)]
        # The outline counts most: a tumor changes the intensities of one side.
        smooth = ndimage.gaussian_filter((voxels > 0) + voxels / 512, 1.5)
        volume = Volume(smooth, grid)
        points = grid.points(indices[:, ::-1]).T.astype(np.float32, order="C")
        values = smooth[*indices.T]

        def plane(parameters: np.ndarray) -> "Midline":
            offset_mm, turn, tilt = parameters
            normal = np.array([_NORMAL_LEFTWARD, turn, tilt])
            normal /= np.linalg.norm(normal)
            return cls(centre + offset_mm * normal, normal, "the brain's symmetry")

        def asymmetry(parameters: np.ndarray) -> float:
            (mirrored,) = volume.at(points, plane(parameters).mirror[None])
            mirrored[np.isnan(mirrored)] = 0
            return float(np.abs(mirrored - values).mean())

        starts = (np.array([0.0, turn, tilt]) for turn in _STARTING_ANGLES for tilt in _STARTING_ANGLES)
        start = min(starts, key=asymmetry)
        options = {"initial_simplex": start + np.vstack([np.zeros(3), np.diag([2, 6, 6])]), "xatol": 0.2}
        return plane(optimize.minimize(asymmetry, start, method="Nelder-Mead", options=options).x)

    @property
    def mirror(self) -> np.ndarray:
        """The pose (4, 4) that takes each point to its mirror image."""
        pose = np.eye(4)
        pose[:3, :3] -= 2 * np.outer(self.leftward, self.leftward)
        pose[:3, 3] = 2 * (self.point @ self.leftward) * self.leftward
        return pose

    def offsets_mm(self, points: np.ndarray) -> np.ndarray:
        """How far each point lies to the left."""
        return (points - self.point) @ self.leftward

    def side(self, points: np.ndarray) -> str:
        """Where most of the points lie; see `side_of`."""
        return side_of(self.offsets_mm(points))


def side_of(leftward_mm: np.ndarray) -> str:
    """One of "left" and "right" or, with over a fifth of the points on each side, "both"."""
    share_left = np.mean(leftward_mm > 0)
    if share_left >= _ONE_SIDED:
        return "left"
    if share_left <= 1 - _ONE_SIDED:
        return "right"
    return "both"
