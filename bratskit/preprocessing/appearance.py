"""What an image looks like: small models on the shape of its histogram and of its fine detail.

Fluid is thin and bright in a T2 and thin and dark in the others. Vessels and the dura are thin and very bright in a
T1ce, whether or not a tumor enhances. A brain is smooth deep down and folded near its surface.
"""

import json
from functools import cache

import numpy as np

from bratskit.base.errors import BratsError
from bratskit.inference import MODELS_FOLDER

APPEARANCE_MODEL = MODELS_FOLDER / "appearance.json"
_QUANTILES = [0.002, 0.01, 0.05, 0.16, 0.3, 0.5, 0.7, 0.84, 0.95, 0.99, 0.998]
_REACH_MM = 3
_NEIGHBOURS = np.concatenate([np.eye(3, dtype=int), -np.eye(3, dtype=int)])
_DRAWS = 60_000
_SAMPLES = 12_000
_FEWEST_SAMPLES = 500


class AppearanceSampler:
    """Samples any image of one brain, on a 1 mm grid, at the same seeded voxels."""

    def __init__(self, brain: np.ndarray) -> None:
        last = np.array(brain.shape)[:, None] - 1
        points = (np.random.default_rng(0).random((3, _DRAWS), np.float32) * (last + 1)).astype(int).clip(0, last)
        points = points[:, brain[*points]]
        is_deep = np.ones(points.shape[1], bool)
        for offset in _NEIGHBOURS * (_REACH_MM + 1):
            is_deep &= brain[*(points + offset[:, None]).clip(0, last)]
        if np.count_nonzero(is_deep) < _FEWEST_SAMPLES:
            raise BratsError("A sequence shows too little of the brain to work on. Check its voxel size and coverage.")
        self._rim = np.ravel_multi_index(tuple(points[:, ~is_deep]), brain.shape)
        points = points[:, is_deep][:, :_SAMPLES]
        offsets = np.vstack([(0, 0, 0), _NEIGHBOURS]) * _REACH_MM
        self._indices = np.stack(
            [np.ravel_multi_index(tuple(points + o[:, None]), brain.shape, "clip") for o in offsets]
        )
        radius = np.linalg.norm((points.T - points.mean(1)) / points.std(1), axis=1)
        self._is_central = radius < np.quantile(radius, 0.1)
        self._is_outer = radius > np.quantile(radius, 0.7)
        across = np.abs(points[2] - points[2].mean())
        self._is_medial = across <= np.quantile(across, 0.12)

    def values(self, voxels: np.ndarray) -> np.ndarray:
        """The image at the sampled voxels."""
        return voxels.ravel()[self._indices[0]]

    def features(self, voxels: np.ndarray) -> np.ndarray:
        """What the models take. It is the same in any unit of intensity, and with any offset."""
        samples = voxels.ravel()[self._indices]
        middle, spread = _middle_and_spread(samples[0])
        samples = (samples - middle) / spread
        level = samples[0]
        rim = (voxels.ravel()[self._rim] - middle) / spread if self._rim.size else level
        raw_detail = level - samples[1:].mean(0)
        detail_middle, detail_spread = _middle_and_spread(raw_detail)
        detail = (raw_detail - detail_middle) / detail_spread
        raw_roughness = samples.std(0)
        usual_roughness, roughness_spread = _middle_and_spread(raw_roughness)
        roughness = (raw_roughness - usual_roughness) / roughness_spread
        # A vessel outshines even its brighter neighbours, where a ridge of white matter does not.
        peaks = (level - np.sort(samples[1:], axis=0)[-3]) / detail_spread
        fifths = np.array_split(np.argsort(level), 5)
        regions = (self._is_central, self._is_outer, self._is_medial)
        return np.arcsinh(
            [
                *np.quantile(level, _QUANTILES),
                *np.quantile(detail, _QUANTILES),
                *np.quantile(rim, _QUANTILES[2:]),
                *np.quantile(peaks, _QUANTILES[-4:]),
                *np.quantile(roughness, _QUANTILES[2:-1:2]),
                *np.quantile(level[roughness > np.quantile(roughness, 0.9)], _QUANTILES[2:-2]),
                *(value for region in regions for value in np.quantile(level[region], _QUANTILES[1:-1])),
                *(value for region in regions for value in np.quantile(detail[region], [0.01, 0.1, 0.9, 0.99])),
                *(value for region in regions for value in np.quantile(roughness[region], [0.2, 0.8])),
                *(np.median(roughness[fifth]) for fifth in fifths),
                *(np.median(detail[fifth]) for fifth in fifths),
                detail_spread,
                usual_roughness,
                roughness_spread,
            ]
        )


def _middle_and_spread(values: np.ndarray) -> tuple[float, float]:
    low, middle, high = np.quantile(values, [0.16, 0.5, 0.84]).tolist()
    return middle, (high - low) / 2 or 1


@cache
def _model() -> dict[str, np.ndarray]:
    return {key: np.array(value) for key, value in json.loads(APPEARANCE_MODEL.read_text("utf-8")).items()}


def sequence_logits(features: np.ndarray) -> np.ndarray:
    """Log-odds of FLAIR, T1, T1ce and T2, up to a shared constant."""
    return _model()["weights"] @ features + _model()["bias"]


def brain_logit(features: np.ndarray) -> float:
    """The log-odds that the image shows a brain, and not some object with a texture."""
    return float(_model()["brain_weights"] @ features + _model()["brain_bias"])
