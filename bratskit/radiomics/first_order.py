"""Features of a region's histogram."""

import numpy as np

NAMES = (
    *("10Percentile", "90Percentile", "Energy", "Entropy", "InterquartileRange", "Kurtosis", "Maximum"),
    *("MeanAbsoluteDeviation", "Mean", "Median", "Minimum", "Range", "RobustMeanAbsoluteDeviation"),
    *("RootMeanSquared", "Skewness", "TotalEnergy", "Uniformity", "Variance"),
)


def entropy(probabilities: np.ndarray) -> float:
    seen = probabilities[probabilities > 0]
    return float(-seen @ np.log2(seen))


def first_order_features(values: np.ndarray, levels: np.ndarray, voxel_mm3: float) -> dict[str, float]:
    values = np.sort(values).astype(np.float64)
    p10, p25, median, p75, p90 = np.interp(
        np.array([0.1, 0.25, 0.5, 0.75, 0.9]) * (len(values) - 1), np.arange(len(values)), values
    )
    deviations = values - values.mean()
    squares = deviations * deviations
    variance = squares.mean() if values[0] < values[-1] else 0.0
    middle = values[np.searchsorted(values, p10) : np.searchsorted(values, p90, "right")]
    histogram, energy = np.bincount(levels) / len(levels), values @ values
    return {
        "10Percentile": p10,
        "90Percentile": p90,
        "Energy": energy,
        "Entropy": entropy(histogram),
        "InterquartileRange": p75 - p25,
        "Kurtosis": squares @ squares / len(values) / variance**2 if variance else 0.0,
        "Maximum": values[-1],
        "MeanAbsoluteDeviation": np.abs(deviations).mean(),
        "Mean": values.mean(),
        "Median": median,
        "Minimum": values[0],
        "Range": values[-1] - values[0],
        "RobustMeanAbsoluteDeviation": np.abs(middle - middle.mean()).mean() if len(middle) else np.nan,
        "RootMeanSquared": np.sqrt(energy / len(values)),
        "Skewness": squares @ deviations / len(values) / variance**1.5 if variance else 0.0,
        "TotalEnergy": energy * voxel_mm3,
        "Uniformity": histogram @ histogram,
        "Variance": variance,
    }
