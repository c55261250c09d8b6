"""Comparing two images of a head in many small patches.

Within a patch two sequences are roughly proportional, or inversely so, whatever their contrast and shading elsewhere.
The squared correlations of the patches therefore say how well the images lie on each other.
"""

import numpy as np

from bratskit.preprocessing.sampling import Volume

AT_REST = np.eye(4)
DETAIL_RADIUS_MM = 7
_POINTS = 48
_FEWEST_POINTS = 14
_FEWEST_PATCHES = 40
# A point, and its six neighbours.
_STAR = np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])
# Keeps a patch that correlates almost perfectly from outweighing the rest.
_NOISE_FLOOR = 0.15
_TINY = np.float32(1e-12)
_HEAD_RADIUS_MM = 60
_NUDGE_MM = 3


def shifts(offsets: np.ndarray) -> np.ndarray:
    """Poses (n, 4, 4) that translate by the offsets (n, 3)."""
    poses = np.tile(np.eye(4), (len(offsets), 1, 1))
    poses[:, :3, 3] = offsets
    return poses


def turns(rotation_vectors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Poses (n, 4, 4) that rotate about the centre."""
    # Rodrigues' formula. Importing scipy's takes as long as aligning a sequence.
    angles = np.linalg.norm(rotation_vectors, axis=1)[:, None, None]
    cross = np.cross(np.eye(3), rotation_vectors[:, None])
    rotations = np.eye(3) + np.sinc(angles / np.pi) * cross + np.sinc(angles / (2 * np.pi)) ** 2 / 2 * cross @ cross
    poses = shifts(centre - rotations @ centre)
    poses[:, :3, :3] = rotations
    return poses


def _ball(radius_mm: float, shape: tuple[int, ...]) -> np.ndarray:
    """Seeded random points (3, ...) in a ball. Unlike a lattice, they favour no position against the voxels."""
    random = np.random.default_rng(0)
    directions = random.standard_normal((3, *shape), np.float32)
    return directions / np.linalg.norm(directions, axis=0) * radius_mm * random.random(shape, np.float32) ** (1 / 3)


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...n,...n->...", a, b)[..., None]


def _centred(values: np.ndarray, seen: np.ndarray) -> np.ndarray:
    values = np.where(seen, values, 0)
    values -= values.sum(-1, keepdims=True) / np.maximum(seen.sum(-1, keepdims=True, dtype=np.float32), 1)
    return np.where(seen, values, 0)


class Patches:
    """Balls of the fixed image, to which another image's pose is fitted.

    A pose is a matrix (4, 4) that takes the fixed image's points to the other's.
    """

    def __init__(self, fixed: Volume, centres: np.ndarray, radius_mm: float) -> None:
        self._points = centres.T.astype(np.float32)[..., None] + _ball(radius_mm, (len(centres), _POINTS))
        self._centre = centres.mean(0)
        self._longest_step_mm = radius_mm / 3
        reach = radius_mm / 10
        around = fixed.at(self._points, shifts(_STAR * reach))
        self._seen = np.isfinite(around).all(0)
        self._values = around[0]

        # How each value changes with the six parameters. Angles are in mm at the head's surface.
        gradient = (around[1:4] - around[4:]) / (2 * reach)
        arms = (self._points - self._centre.astype(np.float32)[:, None, None]) / _HEAD_RADIUS_MM
        self._slopes = _centred(np.concatenate([np.cross(arms, gradient, axis=0), gradient]), self._seen)
        values = _centred(self._values, self._seen)
        power = _dot(values, values) + _TINY
        across = self._slopes - values * _dot(self._slopes, values) / power
        self._curvatures = np.einsum("ipn,jpn->pij", across, across) / power[..., None]

    def fit(self, moving: Volume, poses: np.ndarray, steps: int, settled_mm: float) -> tuple[np.ndarray, np.ndarray]:
        """Each of the poses (n, 4, 4) improved by Gauss-Newton steps, and its score. The best comes first."""
        poses = poses.copy()
        scores = np.zeros(len(poses))
        previous = np.zeros((len(poses), 6))
        gains = np.full((len(poses), 1), 1.5)
        active = np.arange(len(poses))
        for _ in range(steps):
            scores[active], step = self._score_and_step(moving, poses[active])
            # Detail that only one image has makes the steps too short. They grow while they keep their direction.
            repeated = _dot(step, previous[active]) / (_dot(previous[active], previous[active]) + _TINY)
            gains[active] = np.clip(gains[active] / np.maximum(1 - repeated, 0.5), 1, 6)
            previous[active] = step
            step = step * gains[active]
            length = np.linalg.norm(step, axis=1, keepdims=True)
            step *= np.minimum(1, self._longest_step_mm / (length + _TINY))
            # The step would move the fixed image, so the other image takes its opposite.
            poses[active] = poses[active] @ turns(-step[:, :3] / _HEAD_RADIUS_MM, self._centre) @ shifts(-step[:, 3:])
            active = active[length[:, 0] > settled_mm]
            if not active.size:
                break
        order = np.argsort(-scores, kind="stable")
        return poses[order], scores[order]

    def scores(self, moving: Volume, poses: np.ndarray) -> np.ndarray:
        """How well the images agree in each pose. Unrelated noise scores zero."""
        return self._score_and_step(moving, poses)[0]

    def _score_and_step(self, moving: Volume, poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        moved = moving.at(self._points, poses)
        seen = self._seen & np.isfinite(moved)
        counts = seen.sum(-1, keepdims=True, dtype=np.float32)
        shares = np.where(counts >= _FEWEST_POINTS, counts / _POINTS, 0)
        fixed = _centred(self._values, seen)
        fixed_length = np.sqrt(_dot(fixed, fixed) + _TINY)
        fixed /= fixed_length
        moved = _centred(moved, seen)
        moved /= np.sqrt(_dot(moved, moved) + _TINY)
        correlations = _dot(fixed, moved)
        unexplained = 1 + _NOISE_FLOOR - correlations**2
        by_chance = 1 / np.maximum(counts, 1)
        scores = (shares * (-np.log(unexplained / (1 + _NOISE_FLOOR)) - by_chance)).mean(axis=(1, 2))

        weights = shares * correlations / unexplained
        pull = np.einsum("ipn,kpn->ki", self._slopes, (moved - correlations * fixed) * (weights / fixed_length))
        curvature = np.einsum("kp,pij->kij", (weights * correlations)[..., 0], self._curvatures).astype(float)
        # Damping keeps a direction that the patches say nothing about from running away.
        curvature += np.eye(6) * (1e-3 * np.trace(curvature, axis1=1, axis2=2)[:, None, None] + _TINY)
        return scores, np.linalg.solve(curvature, pull[..., None])[..., 0]


def match(fixed: Volume, moving: Volume, pose: np.ndarray, centres: np.ndarray) -> float:
    """How much more fine detail the images share in this pose than a little beside it: 0 for none, 1 for all.

    Any two heads agree in their broad shapes, but those agree as well 3 mm away. Only one head has the same folds.
    """
    offsets = _ball(DETAIL_RADIUS_MM, (_POINTS,))
    points = centres.T.astype(np.float32)[..., None] + offsets[:, None]
    values = np.concatenate([fixed.at(points, AT_REST[None]), moving.at(points, pose @ shifts(_STAR * _NUDGE_MM))])
    # A ramp is no detail: it looks the same wherever it is.
    ramps = np.linalg.qr(np.vstack([np.ones(_POINTS, np.float32), offsets]).T)[0].T
    for ramp in ramps:
        values -= _dot(values, ramp) * ramp
    values /= np.sqrt(_dot(values, values) + _TINY)
    shared = _dot(values[0], values[1:])[..., 0] ** 2
    shared = shared[:, np.isfinite(shared[0]) & np.isfinite(shared[1:]).any(0)]
    if shared.shape[1] < _FEWEST_PATCHES:
        return 0.0
    beside = np.nanmean(shared[1:], axis=0).mean()
    return float((shared[0].mean() - beside) / (1 - beside + _TINY))
