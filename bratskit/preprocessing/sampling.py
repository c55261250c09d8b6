"""Images that can be read at any point, at the resolutions that registration needs."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from bratskit.spatial.geometry import Grid
from bratskit.spatial.separable import Separable, gaussian

# A Gaussian of this many slice thicknesses blurs as much as a slice and the interpolation between slices do.
_SLICE_SIGMA = 0.45
_PIECE = 20_000


def depth_inside_mm(grid: Grid, points: np.ndarray) -> np.ndarray:
    """How far each of the points (n, 3) lies from the nearest face of the grid. It is negative outside."""
    from_first_face = grid.indices(points) + 0.5
    return (np.minimum(from_first_face, grid.size - from_first_face) * grid.spacing).min(1)


def interpolated(voxels: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Linear interpolation at indices (3, n), with NaN beyond the outer voxels. It takes a quarter of scipy's time."""
    last = np.array(voxels.shape, np.float32)[:, None] - 1
    inside = np.fmin(np.fmax(indices, 0), last)
    below = np.minimum(np.floor(inside), np.maximum(last - 1, 0))
    _, height, width = voxels.shape
    z, y, x = below.astype(np.int32)
    first_corner = ((z * height + y) * width + x).astype(np.intp)
    steps = [(0, stride * (n > 1)) for stride, n in zip((height * width, width, 1), voxels.shape, strict=True)]
    flat = voxels.ravel()
    corners = np.array([flat[sum(step) :].take(first_corner, mode="wrap") for step in product(*steps)], np.float32)
    for fractions in inside - below:
        lower, upper = corners.reshape(2, len(corners) // 2, len(fractions))
        upper -= lower
        upper *= fractions
        upper += lower
        corners = upper
    return np.where((np.abs(indices - inside) <= 0.5).all(0), corners[0], np.float32(np.nan))


@dataclass(frozen=True)
class Volume:
    """Voxels (z, y, x) and their grid."""

    voxels: np.ndarray
    grid: Grid

    @cached_property
    def _to_indices(self) -> np.ndarray:
        return np.linalg.inv(self.grid.affine)[2::-1]

    def at(self, points: np.ndarray, poses: np.ndarray) -> np.ndarray:
        """The values (poses, ...) at points (3, ...) that each pose (4, 4) has moved. NaN is outside the image."""
        matrices = (self._to_indices @ poses).astype(np.float32)
        # Unlike a matrix product, einsum starts no threads, which would cost more than they save here.
        indices = np.einsum("kij,jn->ikn", matrices[..., :3], points.reshape(3, -1), order="C")
        indices += matrices[..., 3].T[..., None]
        indices = indices.reshape(3, -1)
        # In pieces, the intermediate arrays stay in the processor's cache.
        starts = range(0, max(indices.shape[1], 1), _PIECE)
        values = np.concatenate([interpolated(self.voxels, indices[:, start : start + _PIECE]) for start in starts])
        return values.reshape(len(poses), *points.shape[1:])

    def holds(self, points: np.ndarray, pose: np.ndarray, margin_mm: float) -> np.ndarray:
        """Whether the pose puts each of the points (n, 3) inside the image, by at least the margin."""
        return depth_inside_mm(self.grid, points @ pose[:3, :3].T + pose[:3, 3]) > margin_mm

    def shrunk(self, spacing_mm: float) -> "Volume":
        """Blocks of voxels averaged, so that each side comes near the spacing."""
        factors = np.clip(np.floor(spacing_mm / self.grid.spacing + 0.4), 1, self.grid.size).astype(int)
        voxels = self.voxels
        for axis, factor in enumerate(factors[::-1]):
            layers = np.moveaxis(voxels, axis, 0)
            end = len(layers) // factor * factor
            total = layers[:end:factor].astype(np.float32)
            for first in range(1, factor):
                total += layers[first:end:factor]
            total /= factor
            voxels = np.moveaxis(total, 0, axis)
        affine = self.grid.affine @ np.diag([*factors, 1])
        affine[:3, 3] = self.grid.points((factors - 1) / 2)
        return Volume(np.ascontiguousarray(voxels), Grid(voxels.shape[::-1], affine))

    def blurred(self, sigma_mm: float | np.ndarray) -> "Volume":
        """Smoothed by one width, or by one for each axis (x, y, z)."""
        sigmas = sigma_mm / self.grid.spacing
        # A narrower Gaussian changes nothing.
        sigmas[sigmas < 0.35] = 0
        if not sigmas.any():
            return self
        blur = Separable(tuple(map(gaussian, self.voxels.shape, sigmas[::-1])))
        return Volume(np.ascontiguousarray(blur(self.voxels)), self.grid)

    def as_blurred_as(self, other: Grid, rotation: np.ndarray) -> "Volume":
        """With no finer detail than the other grid's slices keep. The rotation takes their directions to ours."""
        cosines = self.grid.direction.T @ rotation @ other.direction
        other_spacing = np.linalg.norm(cosines * other.spacing, axis=1)
        return self.blurred(_SLICE_SIGMA * np.sqrt(np.maximum(other_spacing**2 - self.grid.spacing**2, 0)))


class Pyramid:
    """An image at 2, 4 and 8 mm. Each level is made when it is first needed."""

    def __init__(self, full: Volume) -> None:
        self.full = full

    @cached_property
    def fine(self) -> Volume:
        volume = self.full.shrunk(2)
        # A few very bright voxels would otherwise outweigh all their neighbours.
        low, high = np.quantile(volume.voxels.ravel()[::17], np.array([0.001, 0.998], np.float32))
        return Volume((volume.voxels.clip(low, high) - low) / (high - low or 1), volume.grid)

    @cached_property
    def medium(self) -> Volume:
        return self.fine.shrunk(4).blurred(2)

    @cached_property
    def coarse(self) -> Volume:
        return self.medium.blurred(4.5)
