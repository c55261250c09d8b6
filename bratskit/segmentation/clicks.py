"""What a user says about an error in a mask. Light enough for Slicer's own process."""

from dataclasses import dataclass

import numpy as np

from bratskit.base.errors import BratsError
from bratskit.segmentation.labels import Label
from bratskit.spatial.geometry import Grid
from bratskit.spatial.points import Point

# The side of the cube around a click that the network sees, and that can change.
WINDOW_MM = 64


@dataclass(frozen=True)
class Click:
    """One click, or the points along a scribble (LPS, mm), and the label that belongs there. None is no tumor."""

    points: tuple[Point, ...]
    label: Label | None

    def __post_init__(self) -> None:
        if not self.points:
            raise BratsError("A click needs at least one point.")

    def points_in(self, grid: Grid) -> np.ndarray:
        """Those of the points that lie in an image, or an error if none does."""
        points = np.array(self.points, float)
        is_inside = list(map(grid.covers, points)) if np.isfinite(points).all() else []
        if not any(is_inside):
            raise BratsError("That point lies outside the image.")
        return points[is_inside]
