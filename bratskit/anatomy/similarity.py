"""How well the template matches a patient's brain: their correlation within small windows.

Each window has its own brightness and contrast, so neither a bias field nor the scanner's scale matters.
"""

import numpy as np
import SimpleITK as sitk

from bratskit.spatial.geometry import Grid
from bratskit.spatial.separable import Separable, cubic_spline

# White matter is 1 in both images. A window that varies by less than 3% is mostly noise, and counts for little.
_NOISE_VARIANCE = 0.03**2


class Similarity:
    """The match at one resolution.

    Args:
        patient: The brain, with white matter at about 1.
        weights: How much each voxel counts: zero in the tumor, far from the brain and outside the field of view.
        template: The template, as sharp as the patient's image.
        window_voxels: The distance between the windows' centres; each is about twice as wide.
    """

    def __init__(self, patient: sitk.Image, weights: np.ndarray, template: sitk.Image, window_voxels: float) -> None:
        self.grid = Grid.of(patient)
        self.counted = np.flatnonzero(weights)
        indices = np.column_stack(np.unravel_index(self.counted, weights.shape)[::-1])
        self.points = np.ascontiguousarray(self.grid.points(indices).T, np.float32)
        self._template = _Trilinear(template)
        self._weights = weights.ravel()[self.counted].astype(np.float32)
        self._patient = sitk.GetArrayViewFromImage(patient).ravel()[self.counted]

        self._spread = Separable(
            tuple(cubic_spline(np.arange(n), np.arange(0, n + window_voxels, window_voxels)) for n in weights.shape)
        )
        self._gather = self._spread.transposed
        self._volume = np.zeros((3, weights.size), np.float32)
        sizes, sums, squares = self._window_sums(np.ones_like(self._patient), self._patient, self._patient**2)
        self._sizes = sizes + 1e-6
        self._mean = sums / self._sizes
        self._variance = (squares / self._sizes - self._mean**2).clip(min=0) + _NOISE_VARIANCE

    def __call__(self, template_points: np.ndarray) -> tuple[float, np.ndarray]:
        """The mean correlation if the counted voxels lie at these points (3, n), and its gradient by the points."""
        values, slopes = self._template(template_points)
        mean, square, product = self._window_sums(values, values**2, values * self._patient) / self._sizes
        variance = (square - mean**2).clip(min=0) + _NOISE_VARIANCE
        scale = 1 / np.sqrt(variance * self._variance)
        correlation = (product - mean * self._mean) * scale

        # A window's derivative by one of its voxels is linear in the two images' values there.
        by_template = -correlation / variance
        constant = -scale * self._mean - by_template * mean
        terms = self.at_counted(self._spread(np.stack([scale, by_template, constant])))
        total = self._sizes.sum()
        by_value = (terms[0] * self._patient + terms[1] * values + terms[2]) * (self._weights / total)
        return float((self._sizes * correlation).sum() / total), slopes * by_value

    def at_counted(self, volumes: np.ndarray) -> np.ndarray:
        """The values (3, n) that three volumes have at the counted voxels."""
        return volumes.reshape(3, -1).take(self.counted, axis=1)

    def as_volumes(self, values: np.ndarray | list[np.ndarray]) -> np.ndarray:
        """The reverse of `at_counted`. The next call overwrites the answer."""
        for volume, row in zip(self._volume, values, strict=True):
            volume[self.counted] = row
        return self._volume.reshape(3, *self.grid.shape)

    def _window_sums(self, *values: np.ndarray) -> np.ndarray:
        return self._gather(self.as_volumes([row * self._weights for row in values]))


class _Trilinear:
    """An image whose axes are those of patient space, with its exact slope at any point."""

    def __init__(self, image: sitk.Image) -> None:
        grid = Grid.of(image)
        self._voxels = sitk.GetArrayFromImage(image).ravel()
        self._origin = grid.origin.astype(np.float32)[:, None]
        self._per_mm = (1 / grid.affine.diagonal()[:3]).astype(np.float32)[:, None]
        self._last = np.array(grid.size, np.float32)[:, None] - 1.001
        self._row = grid.size[0]
        self._plane = grid.size[0] * grid.size[1]

    def __call__(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        position = ((points - self._origin) * self._per_mm).clip(0, self._last)
        corner = np.floor(position)
        x, y, z = position - corner
        first = (corner[0] + corner[1] * self._row + corner[2] * self._plane).astype(np.intp)

        def on_edge(offset: int) -> tuple[np.ndarray, np.ndarray]:
            start = self._voxels[offset:].take(first)
            step = self._voxels[offset + 1 :].take(first) - start
            return start + x * step, step

        def on_face(offset: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            near, near_step = on_edge(offset)
            far, far_step = on_edge(offset + self._row)
            step = far - near
            return near + y * step, near_step + y * (far_step - near_step), step

        low, low_x, low_y = on_face(0)
        high, high_x, high_y = on_face(self._plane)
        step = high - low
        slopes = np.stack([low_x + z * (high_x - low_x), low_y + z * (high_y - low_y), step])
        return low + z * step, slopes * self._per_mm
