"""Boxes in array coordinates: one slice an axis, with explicit starts and stops."""

from collections.abc import Iterable
from itertools import combinations
from math import prod

import numpy as np

Box = tuple[slice, ...]


def whole(shape: Iterable[int]) -> Box:
    return tuple(slice(0, n) for n in shape)


def shape_of(box: Box) -> tuple[int, ...]:
    return tuple(side.stop - side.start for side in box)


def size_of(box: Box) -> int:
    return prod(shape_of(box))


def bounding_box(mask: np.ndarray) -> Box | None:
    """The smallest box around the non-zero voxels, or None where there are none."""
    box = []
    for _ in range(mask.ndim):
        rows = mask.reshape(len(mask), -1)
        # Of labels, numpy finds the largest many times as fast as it converts them to truth values.
        occupied = np.flatnonzero(rows.max(1, initial=0) if rows.dtype == np.uint8 else rows.any(1))
        if not occupied.size:
            return None
        box.append(slice(int(occupied[0]), int(occupied[-1]) + 1))
        mask = mask[box[-1]].max(0) if mask.dtype == np.uint8 else mask[box[-1]].any(0)
    return tuple(box)


def cropped(voxels: np.ndarray) -> np.ndarray:
    """The part of an array within its bounding box, which is empty if all of it is zero."""
    return voxels[(voxels.size and bounding_box(voxels)) or whole([0] * voxels.ndim)]


def grow(box: Box, margin: int, shape: Iterable[int], multiple: int = 1) -> Box:
    """The box with a margin, rounded outwards to a multiple and clipped to the shape."""
    return tuple(
        slice(
            max(0, (side.start - margin) // multiple * multiple),
            min(n, -(-(side.stop + margin) // multiple) * multiple),
        )
        for side, n in zip(box, shape, strict=True)
    )


def widened(box: Box, sides: Iterable[int], shape: Iterable[int]) -> Box:
    """The box with longer sides, as far as the shape allows. It grows at its far ends where there is room."""
    return tuple(
        slice(max(0, min(own.start, n - side)), min(own.start + side, n))
        for own, side, n in zip(box, sides, shape, strict=True)
    )


def scale(box: Box, factor: float) -> Box:
    return tuple(slice(int(side.start * factor), int(side.stop * factor)) for side in box)


def relative_to(box: Box, outer: Box) -> Box:
    return tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(box, outer, strict=True))


def union(boxes: Iterable[Box]) -> Box:
    return tuple(slice(min(s.start for s in sides), max(s.stop for s in sides)) for sides in zip(*boxes, strict=True))


def merge_where_cheaper(boxes: Iterable[Box], margin: int) -> list[Box]:
    """Join any two boxes that, with a margin around each, hold more voxels than their union does."""

    def cost(box: Box) -> int:
        return prod(n + 2 * margin for n in shape_of(box))

    merged = list(boxes)
    while pair := next((p for p in combinations(merged, 2) if cost(union(p)) <= cost(p[0]) + cost(p[1])), None):
        merged = [union(pair), *(box for box in merged if box not in pair)]
    return merged
