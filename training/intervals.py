"""How far a mean over a few cases can be trusted."""

import numpy as np

_RESAMPLES = 2000


def mean_with_interval(values: np.ndarray) -> tuple[float, float, float]:
    """The mean, and the ends of its 95% interval from resampling the values."""
    means = np.random.default_rng(0).choice(values, (_RESAMPLES, len(values))).mean(1)
    low, high = np.quantile(means, [0.025, 0.975]).tolist()
    return float(values.mean()), low, high
