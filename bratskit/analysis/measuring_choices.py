"""What a reader decides about a measurement. Lesions are named by places, since an edit may renumber them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from bratskit.base.choices import Basis, DiameterKind, Plane
from bratskit.spatial.points import Point, as_point, moved_point

if TYPE_CHECKING:
    from bratskit.analysis.lesions import Lesion

_NEAR_MM = 5


@dataclass(frozen=True)
class HandDiameter:
    """A line that the reader drew. It stands in for the computed one in the plane and on the basis that it had."""

    kind: DiameterKind
    ends: tuple[Point, Point]
    plane: Plane
    basis: Basis

    def moved(self, matrix: np.ndarray) -> "HandDiameter":
        start, end = (moved_point(point, matrix) for point in self.ends)
        return replace(self, ends=(start, end))


@dataclass(frozen=True)
class MeasuringChoices:
    """A `basis` or `targets` of None is left to the default. Each target is a point in its lesion.

    Where both kinds of lesion are measured one point may lie in two, so the FLAIR lesions have `flair_targets`.
    """

    plane: Plane = Plane.AXIAL
    basis: Basis | None = None
    targets: tuple[Point, ...] | None = None
    diameters: tuple[HandDiameter, ...] = ()
    flair_targets: tuple[Point, ...] | None = None

    def moved(self, matrix: np.ndarray) -> "MeasuringChoices":
        def move(places: tuple[Point, ...] | None) -> tuple[Point, ...] | None:
            return places and tuple(moved_point(point, matrix) for point in places)

        diameters = tuple(line.moved(matrix) for line in self.diameters)
        return replace(self, targets=move(self.targets), diameters=diameters, flair_targets=move(self.flair_targets))


def place_of(lesion: "Lesion") -> Point:
    """The lesion's own voxel nearest to the middle of its long diameter, which in a ring lies outside it."""
    points = lesion.points()
    distances = np.linalg.norm(points - lesion.long.mean(0), axis=1)
    return as_point(points[distances.argmin()])


def lesion_at(lesions: list["Lesion"], point: Point) -> int | None:
    """The index of the lesion at or near a point."""
    distances = {
        index: lesion.grid.distances_mm(np.array(point))[lesion.labels > 0].min()
        for index, lesion in enumerate(lesions)
        if lesion.grid.with_margin(_NEAR_MM).covers(point)
    }
    return min(distances, key=distances.__getitem__, default=None)


def with_hand_diameters(lesions: list["Lesion"], diameters: Iterable[HandDiameter]) -> list["Lesion"]:
    """The same lesions in the same order, with the reader's lines in place of the computed ones."""
    changed = list(lesions)
    for line in diameters:
        ends = np.array(line.ends)
        index = lesion_at(lesions, as_point(ends.mean(0)))
        if index is None:
            continue
        lesion = changed[index]
        lesion = replace(lesion, long=ends) if line.kind is DiameterKind.LONG else replace(lesion, perpendicular=ends)
        kinds = tuple(kind for kind in DiameterKind if kind in (*lesion.set_by_hand, line.kind))
        changed[index] = replace(lesion, set_by_hand=kinds)
    return changed
