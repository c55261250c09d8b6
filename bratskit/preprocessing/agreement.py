"""A quick test of whether two images on one grid show the same anatomy in the same place."""

from dataclasses import dataclass

import numpy as np

from bratskit.base.errors import BratsError

_SAMPLES, _FEWEST_SAMPLES = 12_000, 1000
_BINS = 16
NEIGHBOURS = np.concatenate([np.eye(3, dtype=int), -np.eye(3, dtype=int)])
_TURNING_RADIUS_MM = 55


@dataclass(frozen=True)
class Agreement:
    """Mutual information (nats) as the images lie, and the best and mean of it with one of them nudged."""

    in_place: float
    best_nudged: float
    mean_nudged: float

    def is_peak(self, tolerance: float, min_sharpness: float) -> bool:
        return self.in_place * tolerance >= self.best_nudged and self.sharpness > min_sharpness

    @property
    def sharpness(self) -> float:
        return 1 - self.mean_nudged / self.in_place if self.in_place else 0.0


def interior_samples(brain: np.ndarray, depth: int) -> np.ndarray:
    """Indices (3, n) of seeded random voxels at least some depth inside the brain, along each axis."""
    shape = np.array(brain.shape)[:, None]
    points = (np.random.default_rng(0).random((3, 10 * _SAMPLES), np.float32) * shape).astype(int)
    points = points[:, brain[*points]][:, : 2 * _SAMPLES]
    for offset in NEIGHBOURS * depth:
        points = points[:, brain[*(points + offset[:, None]).clip(0, shape - 1)]]
    if points.shape[1] < _FEWEST_SAMPLES:
        raise BratsError("The sequences show too little of one brain to work on. Check their voxel size and coverage.")
    return points[:, :_SAMPLES]


class AlignmentProbe:
    """Compares images with a reference inside the brain only, since a shared outline proves nothing."""

    def __init__(self, reference: np.ndarray, brain: np.ndarray, nudge_mm: int) -> None:
        """The arrays lie on a 1 mm grid."""
        points = interior_samples(brain, nudge_mm + 1)
        arms = (points.T - points.mean(1)) * nudge_mm / _TURNING_RADIUS_MM
        turns = [np.rint(np.cross(axis, arms)).astype(int).T for axis in np.eye(3)]
        shifts = np.eye(3, dtype=int)[..., None] * nudge_mm
        nudges = [0, *(sign * nudge for nudge in (*shifts, *turns) for sign in (1, -1))]
        self._indices = np.stack([np.ravel_multi_index(tuple(points + nudge), brain.shape, "clip") for nudge in nudges])
        self._reference = _binned(reference.ravel()[self._indices[:1]])[0] * _BINS

    def __call__(self, voxels: np.ndarray) -> Agreement:
        in_place, *nudged = (
            _mutual_information(self._reference + row) for row in _binned(voxels.ravel()[self._indices])
        )
        return Agreement(in_place, max(nudged), float(np.mean(nudged)))


def _binned(rows: np.ndarray) -> np.ndarray:
    low, high = np.quantile(rows[0], [0.01, 0.99])
    return ((rows - low) * (_BINS / ((high - low) or 1))).clip(0, _BINS - 1).astype(np.uint8)


def _mutual_information(pairs: np.ndarray) -> float:
    joint = np.bincount(pairs, minlength=_BINS**2).reshape(_BINS, _BINS) / len(pairs)
    seen = joint > 0
    return float(joint[seen] @ np.log(joint[seen] / np.outer(joint.sum(1), joint.sum(0))[seen]))
