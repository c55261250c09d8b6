"""What a user says about an error in a mask. Light enough for Slicer's own process."""

from dataclasses import dataclass

from bratskit.base.errors import BratsError
from bratskit.segmentation.labels import Label
from bratskit.spatial.points import Point


@dataclass(frozen=True)
class Click:
    """One click, or the points along a scribble (LPS, mm), and the label that belongs there. None is no tumor."""

    points: tuple[Point, ...]
    label: Label | None

    def __post_init__(self) -> None:
        if not self.points:
            raise BratsError("A click needs at least one point.")
