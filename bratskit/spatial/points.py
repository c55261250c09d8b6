"""Single points in patient space (LPS, mm), as plain numbers that a record can hold and compare."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from bratskit.base.errors import BratsError

Point = tuple[float, float, float]
_LONGEST_LINE_MM = 1000


def as_point(coordinates: ArrayLike) -> Point:
    x, y, z = np.asarray(coordinates, float).tolist()
    return x, y, z


def moved_points(points: ArrayLike, matrix: np.ndarray) -> np.ndarray:
    """Points (..., 3) after a 4 x 4 transform."""
    return np.asarray(points) @ matrix[:3, :3].T + matrix[:3, 3]


def moved_point(point: Point, matrix: np.ndarray) -> Point:
    return as_point(moved_points(point, matrix))


def points_along(corners: ArrayLike) -> tuple[Point, ...]:
    """One point as it is; or, of a line through several, points about 1 mm apart."""
    given = np.reshape(np.asarray(corners, float), (-1, 3))
    if not np.isfinite(given).all() or np.ptp(given, axis=0).max() > _LONGEST_LINE_MM:
        raise BratsError("That point lies outside the image.")
    points = [given[0]]
    for start, end in pairwise(given):
        steps = int(np.ceil(np.linalg.norm(end - start)))
        points.extend(np.linspace(start, end, steps + 1)[1:])
    return tuple(map(as_point, points))
