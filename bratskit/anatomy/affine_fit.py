"""The affine map from a patient's brain to the template, however the head lies."""

import numpy as np
import SimpleITK as sitk
from scipy import optimize
from scipy.spatial.transform import Rotation

from bratskit.anatomy.similarity import Similarity
from bratskit.spatial.geometry import Grid

_STARTS_REFINED = 3
# A change of the matrix by one part in this many moves a typical voxel by 1 mm, as a step of the shift does.
_BRAIN_RADIUS_MM = 40
# Keeps a brain that the scan covers only in part from being stretched over the whole template.
_STRETCH_PENALTY = 0.3


def search_affine(similarity: Similarity, brain: sitk.Image, template_brain: sitk.Image) -> np.ndarray:
    """The best 4 x 4 matrix from the header's pose and from each way to pair the two brains' principal axes."""
    centre, axes, size = _shape_of(brain)
    template_centre, template_axes, template_size = _shape_of(template_brain)
    turns = [np.eye(3), *(template_axes @ turn @ axes.T for turn in Rotation.create_group("O").as_matrix())]
    starts = []
    for turn in turns:
        start = np.eye(4)
        start[:3, :3] = turn * template_size / size
        start[:3, 3] = template_centre - start[:3, :3] @ centre
        starts.append(start)

    def match(matrix: np.ndarray) -> float:
        return similarity(apply_affine(matrix, similarity.points))[0]

    by_header, *by_axes = starts
    promising = [by_header, *sorted(by_axes, key=match)[-_STARTS_REFINED:]]
    return max((refine_affine(similarity, start) for start in promising), key=match)


def refine_affine(similarity: Similarity, start: np.ndarray, iterations: int = 20) -> np.ndarray:
    """The nearest best matrix."""
    centre = similarity.points.mean(1)
    normalise = np.diag([*[1 / _BRAIN_RADIUS_MM] * 3, 1.0])
    normalise[:3, 3] = -centre / _BRAIN_RADIUS_MM
    normalised = apply_affine(normalise, similarity.points)

    def matrix_of(change: np.ndarray) -> np.ndarray:
        return start + np.vstack([change.reshape(3, 4) @ normalise, np.zeros(4)])

    def cost(change: np.ndarray) -> tuple[float, np.ndarray]:
        matrix = matrix_of(change)
        match, slopes = similarity(apply_affine(matrix, similarity.points))
        gradient = -np.column_stack([np.einsum("in,jn->ij", slopes, normalised), slopes.sum(1)])

        left, stretches, right = np.linalg.svd(matrix[:3, :3])
        uneven = stretches - stretches.mean()
        gradient[:, :3] += 2 * _STRETCH_PENALTY * (left * uneven) @ right / _BRAIN_RADIUS_MM
        return _STRETCH_PENALTY * float(uneven @ uneven) - match, gradient.ravel().astype(float)

    options = {"maxfun": iterations, "gtol": 0, "ftol": 1e-5}
    return matrix_of(optimize.minimize(cost, np.zeros(12), jac=True, method="L-BFGS-B", options=options).x)


def apply_affine(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Map points (3, n)."""
    matrix = matrix.astype(np.float32)
    return np.einsum("ij,jn->in", matrix[:3, :3], points) + matrix[:3, 3:]


def _shape_of(brain: sitk.Image) -> tuple[np.ndarray, np.ndarray, float]:
    """A mask's centre, its principal axes as the columns of a rotation, and its radius of gyration."""
    points = Grid.of(brain).points(np.argwhere(sitk.GetArrayViewFromImage(brain))[:, ::-1])
    variances, axes = np.linalg.eigh(np.cov(points.T))
    axes[:, 0] *= np.linalg.det(axes)
    return points.mean(0), axes, float(np.sqrt(variances.sum()))
