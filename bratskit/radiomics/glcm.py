"""Features of the grey-level co-occurrence matrix, for one direction."""

import numpy as np

from bratskit.radiomics.first_order import entropy

NAMES = (
    *("Autocorrelation", "ClusterProminence", "ClusterShade", "ClusterTendency", "Contrast", "Correlation"),
    *("DifferenceAverage", "DifferenceEntropy", "DifferenceVariance", "Id", "Idm", "Idmn", "Idn", "Imc1", "Imc2"),
    *("InverseVariance", "JointAverage", "JointEnergy", "JointEntropy", "MCC", "MaximumProbability"),
    *("SumAverage", "SumEntropy", "SumSquares"),
)


def glcm_features(counts: np.ndarray, greys: np.ndarray) -> dict[str, float]:
    """`counts[i, j]` is how often the level `greys[j]` follows `greys[i]`."""
    joint = (counts + counts.T) / (2 * counts.sum())
    rows, columns = np.nonzero(joint)
    p, i, j = joint[rows, columns], greys[rows], greys[columns]
    marginal = joint.sum(1)
    mean = marginal @ greys
    variance = marginal @ (greys - mean) ** 2
    of_sum, of_difference = np.bincount(i + j, p), np.bincount(np.abs(i - j), p)
    spread, difference = np.arange(len(of_sum)) - 2 * mean, np.arange(len(of_difference))
    mean_difference, joint_entropy, single_entropy = of_difference @ difference, entropy(p), entropy(marginal)
    is_flat = len(p) == 1
    information = max(0.0, 2 * single_entropy - joint_entropy)
    return {
        "Autocorrelation": p @ (i * j),
        "ClusterProminence": of_sum @ spread**4,
        "ClusterShade": of_sum @ spread**3,
        "ClusterTendency": of_sum @ spread**2,
        "Contrast": of_difference @ difference**2,
        "Correlation": 1.0 if is_flat else p @ ((i - mean) * (j - mean)) / variance,
        "DifferenceAverage": mean_difference,
        "DifferenceEntropy": entropy(of_difference),
        "DifferenceVariance": of_difference @ (difference - mean_difference) ** 2,
        "Id": of_difference @ (1 / (1 + difference)),
        "Idm": of_difference @ (1 / (1 + difference**2)),
        "Idmn": of_difference @ (1 / (1 + (difference / greys[-1]) ** 2)),
        "Idn": of_difference @ (1 / (1 + difference / greys[-1])),
        "Imc1": 0.0 if is_flat else -information / single_entropy,
        "Imc2": np.sqrt(-np.expm1(-2 * information)),
        "InverseVariance": of_difference[1:] @ (1 / difference[1:] ** 2),
        "JointAverage": mean,
        "JointEnergy": p @ p,
        "JointEntropy": joint_entropy,
        "MCC": _maximal_correlation(joint, marginal),
        "MaximumProbability": p.max(),
        "SumAverage": 2 * mean,
        "SumEntropy": entropy(of_sum),
        "SumSquares": variance,
    }


def _maximal_correlation(joint: np.ndarray, marginal: np.ndarray) -> float:
    """The matrix of the usual definition is similar to the square of this symmetric one, which solves far faster."""
    if len(joint) == 1:
        return 1.0
    scale = np.divide(1, np.sqrt(marginal), out=np.zeros_like(marginal), where=marginal > 0)
    return np.sort(np.abs(np.linalg.eigvalsh(joint * np.outer(scale, scale))))[-2]
