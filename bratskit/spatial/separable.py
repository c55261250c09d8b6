"""Linear maps of a volume that act on each axis in turn. As matrix products they run many times faster than filters."""

from dataclasses import dataclass

import numpy as np

# In standard deviations.
_GAUSSIAN_REACH = 2.5


@dataclass(frozen=True, eq=False)
class Separable:
    """One matrix (outputs, inputs) for each of the axes z, y and x."""

    matrices: tuple[np.ndarray, ...]

    def __call__(self, volume: np.ndarray) -> np.ndarray:
        """Map the last three axes."""
        along_z, along_y, along_x = self.matrices
        # Stacks of small products: BLAS starts no threads for them, which would stall on a busy machine.
        volume = along_y @ (volume @ along_x.T)
        return np.swapaxes(along_z @ np.swapaxes(volume, -3, -2), -3, -2)

    @property
    def transposed(self) -> "Separable":
        """The adjoint map, which carries a gradient back."""
        return Separable(tuple(np.ascontiguousarray(matrix.T) for matrix in self.matrices))


def cubic_spline(positions: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """The weight (positions, knots) of each evenly spaced knot's cubic B-spline at each position."""
    distance = np.abs(positions[:, None] - knots) / (knots[1] - knots[0])
    weights = (2 - distance).clip(min=0) ** 3 - 4 * (1 - distance).clip(min=0) ** 3
    return (weights / 6).astype(np.float32)


def gaussian(size: int, sigma: float) -> np.ndarray:
    """The matrix that blurs so many values, whose ends are taken to go on. With a `sigma` of zero it keeps them."""
    radius = round(_GAUSSIAN_REACH * sigma)
    offsets = np.arange(-radius, radius + 1)
    weights = np.exp(-0.5 * (offsets / sigma) ** 2) if radius else np.ones(1)
    rows = np.arange(size)[:, None]
    matrix = np.zeros((size, size), np.float32)
    np.add.at(matrix, (rows, (rows + offsets).clip(0, size - 1)), weights / weights.sum())
    return matrix
