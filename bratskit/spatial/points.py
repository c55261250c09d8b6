"""Single points in patient space (LPS, mm), as plain numbers that a record can hold and compare."""

import numpy as np
from numpy.typing import ArrayLike

Point = tuple[float, float, float]


def as_point(coordinates: ArrayLike) -> Point:
    x, y, z = np.asarray(coordinates, float).tolist()
    return x, y, z


def moved_points(points: ArrayLike, matrix: np.ndarray) -> np.ndarray:
    """Points (..., 3) after a 4 x 4 transform."""
    return np.asarray(points) @ matrix[:3, :3].T + matrix[:3, 3]


def moved_point(point: Point, matrix: np.ndarray) -> Point:
    return as_point(moved_points(point, matrix))
