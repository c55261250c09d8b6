"""Features of the grey-level run-length matrix, for one direction."""

import numpy as np

from bratskit.radiomics.first_order import entropy

NAMES = (
    *("GrayLevelNonUniformity", "GrayLevelNonUniformityNormalized", "GrayLevelVariance", "HighGrayLevelRunEmphasis"),
    *("LongRunEmphasis", "LongRunHighGrayLevelEmphasis", "LongRunLowGrayLevelEmphasis", "LowGrayLevelRunEmphasis"),
    *("RunEntropy", "RunLengthNonUniformity", "RunLengthNonUniformityNormalized", "RunPercentage", "RunVariance"),
    *("ShortRunEmphasis", "ShortRunHighGrayLevelEmphasis", "ShortRunLowGrayLevelEmphasis"),
)


def count_runs(flat: np.ndarray, ends: np.ndarray, step: int, level_count: int) -> np.ndarray:
    """Runs by length and level (from 1), found by walking back from the positions at which they end."""
    levels, reaching = flat[ends], []
    while len(ends):
        reaching.append(np.bincount(levels, minlength=level_count + 1)[1:])
        ends = ends - step
        going_on = np.flatnonzero(flat[ends] == levels)
        ends, levels = ends[going_on], levels[going_on]
    return -np.diff(reaching, axis=0, append=0)


def glrlm_features(counts: np.ndarray, greys: np.ndarray) -> dict[str, float]:
    """`counts[k, i]` is the number of runs of length k + 1 at the level `greys[i]`."""
    runs = counts.sum()
    p = counts / runs
    of_length, of_level = p.sum(1), p.sum(0)
    lengths = np.arange(1, len(p) + 1)
    long, high = lengths**2.0, greys**2.0
    return {
        "GrayLevelNonUniformity": of_level @ of_level * runs,
        "GrayLevelNonUniformityNormalized": of_level @ of_level,
        "GrayLevelVariance": of_level @ (greys - of_level @ greys) ** 2,
        "HighGrayLevelRunEmphasis": of_level @ high,
        "LongRunEmphasis": of_length @ long,
        "LongRunHighGrayLevelEmphasis": long @ p @ high,
        "LongRunLowGrayLevelEmphasis": long @ p @ (1 / high),
        "LowGrayLevelRunEmphasis": of_level @ (1 / high),
        "RunEntropy": entropy(p),
        "RunLengthNonUniformity": of_length @ of_length * runs,
        "RunLengthNonUniformityNormalized": of_length @ of_length,
        "RunPercentage": 1 / (of_length @ lengths),
        "RunVariance": of_length @ (lengths - of_length @ lengths) ** 2,
        "ShortRunEmphasis": of_length @ (1 / long),
        "ShortRunHighGrayLevelEmphasis": (1 / long) @ p @ high,
        "ShortRunLowGrayLevelEmphasis": (1 / long) @ p @ (1 / high),
    }
