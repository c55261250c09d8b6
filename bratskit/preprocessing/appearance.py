"""Which sequence an image looks like: a logistic model on the shape of its histogram and of its fine detail.

Fluid is thin and bright in a T2 and thin and dark in the others; vessels are thin and very bright in a T1ce.
"""

import json
from functools import cache

import numpy as np

from bratskit.inference import MODELS_FOLDER
from bratskit.preprocessing.agreement import NEIGHBOURS, interior_samples

APPEARANCE_MODEL = MODELS_FOLDER / "appearance.json"
_QUANTILES = [0.002, 0.01, 0.05, 0.16, 0.3, 0.5, 0.7, 0.84, 0.95, 0.99, 0.998]
_REACH_MM = 3


class AppearanceSampler:
    """Samples any image of one brain, on a 1 mm grid, at the same voxels."""

    def __init__(self, brain: np.ndarray) -> None:
        self._points = interior_samples(brain, _REACH_MM + 1)
        offsets = np.vstack([(0, 0, 0), NEIGHBOURS]) * _REACH_MM
        self._indices = np.stack(
            [np.ravel_multi_index(tuple(self._points + o[:, None]), brain.shape, "clip") for o in offsets]
        )

    def values(self, voxels: np.ndarray) -> np.ndarray:
        return voxels.ravel()[self._indices[0]]

    def features(self, voxels: np.ndarray) -> np.ndarray:
        samples = voxels.ravel()[self._indices]
        level, detail = _standardised(samples[0]), _standardised(samples[0] - samples[1:].mean(0))
        roughness = _standardised(samples.std(0))
        radius = np.linalg.norm((self._points.T - self._points.mean(1)) / self._points.std(1), axis=1)
        fifths = np.array_split(np.argsort(level), 5)
        return np.arcsinh(
            [
                *np.quantile(level, _QUANTILES),
                *np.quantile(detail, _QUANTILES),
                *np.quantile(level[radius < np.quantile(radius, 0.1)], _QUANTILES[2:-2]),
                *np.quantile(level[radius > np.quantile(radius, 0.7)], _QUANTILES[1:-1]),
                *np.quantile(level[roughness > np.quantile(roughness, 0.9)], _QUANTILES[2:-2]),
                *(np.median(roughness[fifth]) for fifth in fifths),
                *(np.median(detail[fifth]) for fifth in fifths),
            ]
        )


def _standardised(values: np.ndarray) -> np.ndarray:
    low, middle, high = np.quantile(values, [0.16, 0.5, 0.84])
    return (values - middle) / ((high - low) / 2 or 1)


@cache
def _model() -> dict[str, np.ndarray]:
    return {key: np.array(value) for key, value in json.loads(APPEARANCE_MODEL.read_text("utf-8")).items()}


def sequence_logits(features: np.ndarray) -> np.ndarray:
    """Log-odds of FLAIR, T1, T1ce and T2, up to a shared constant."""
    return _model()["weights"] @ features + _model()["bias"]
