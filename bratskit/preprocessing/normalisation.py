"""Each paper's intensity normalisation, on arrays (z, y, x). Everything outside the brain becomes zero."""

from enum import StrEnum

import numpy as np

_EPSILON = 1e-3


class Normalisation(StrEnum):
    VOLUME = "volume-zscore"
    """Baid et al.: zero mean and unit variance over the brain."""
    SLICE = "clipped-slice-zscore"
    """Kermi et al.: 1% of each tail clipped, then zero mean and unit variance in each axial slice."""


def normalise(voxels: np.ndarray, brain: np.ndarray, method: Normalisation, out: np.ndarray) -> None:
    values = voxels[brain].astype(np.float32, copy=False)
    if method is Normalisation.SLICE:
        values = values.clip(*np.quantile(values[::7], np.array([0.01, 0.99], np.float32)))
    # No epsilon is added here, so that the result is the same in any unit of intensity.
    values -= values.mean()
    values /= values.std() or 1
    if method is Normalisation.SLICE:
        for in_slice in np.split(values, np.cumsum(np.count_nonzero(brain, axis=(1, 2)))[:-1]):
            if in_slice.size:
                in_slice -= in_slice.mean()
                in_slice /= in_slice.std() + _EPSILON
    out[brain] = values
