"""A smooth displacement that improves on a map from a patient's brain to the template."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from bratskit.anatomy.similarity import Similarity
from bratskit.spatial.geometry import Grid
from bratskit.spatial.separable import Separable, cubic_spline


@dataclass(frozen=True, eq=False)
class Spline:
    """A cubic B-spline of displacements (3, z, y, x), in the template's mm, with a knot at each voxel of `knots`."""

    knots: Grid
    coefficients: np.ndarray

    def on(self, grid: Grid) -> np.ndarray:
        """The displacements (3, z, y, x) on a grid that has the knots' axes."""
        return _basis(self.knots, grid)(self.coefficients)


def fit_spline(similarity: Similarity, start: np.ndarray, knot_mm: float, stiffness: float, iterations: int) -> Spline:
    """The displacement to add to `start`, the template's points (3, n) for the counted voxels.

    The cost is `stiffness` times the mean squared strain, less the similarity. In the tumor the strain alone counts,
    so the displacement there continues that of the brain around it.
    """
    knots = similarity.grid.with_spacing(knot_mm).with_margin(knot_mm)
    shape = (3, *knots.shape)
    spread = _basis(knots, similarity.grid)
    gather = spread.transposed
    # With this factor each knot's share of the cost is of order one, whatever their number.
    knots_in_brain = len(similarity.counted) * similarity.grid.voxel_ml / knots.voxel_ml
    strain_weight = stiffness / knot_mm**2

    def cost(flat: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients = flat.reshape(shape).astype(np.float32)
        match, slopes = similarity(start + similarity.at_counted(spread(coefficients)))
        total = -knots_in_brain * match
        gradient = -knots_in_brain * gather(similarity.as_volumes(slopes))
        for axis in (1, 2, 3):
            steps = np.diff(coefficients, axis=axis)
            total += strain_weight * float(np.square(steps).sum())
            gradient -= 2 * strain_weight * np.diff(steps, axis=axis, prepend=np.float32(0), append=np.float32(0))
        return total, gradient.ravel().astype(float)

    options = {"maxfun": iterations, "maxcor": 5, "gtol": 0, "ftol": 1e-6}
    best = optimize.minimize(cost, np.zeros(np.prod(shape)), jac=True, method="L-BFGS-B", options=options).x
    return Spline(knots, best.reshape(shape).astype(np.float32))


def _basis(knots: Grid, grid: Grid) -> Separable:
    first = knots.indices(grid.origin)
    steps = grid.spacing / knots.spacing
    matrices = [
        cubic_spline(first[axis] + steps[axis] * np.arange(grid.size[axis]), np.arange(knots.size[axis]))
        for axis in (2, 1, 0)
    ]
    return Separable(tuple(matrices))
