import numpy as np


def dice(a: np.ndarray, b: np.ndarray) -> float:
    """The overlap of two boolean arrays: 1 where both are empty."""
    total = np.count_nonzero(a) + np.count_nonzero(b)
    return float(2 * np.count_nonzero(a & b) / total) if total else 1.0
