"""A lesion's longest diameter in one slice, and the longest one perpendicular to it. Both stay inside the lesion."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull, QhullError
from scipy.spatial.distance import pdist

_MAX_OUTLINE_POINTS = 400
_PAIRS_AT_ONCE = 200
# A chord that grazes the outline's stair-steps is still inside.
_INSIDE = 0.2
_STEP_PIXELS = 0.25


@dataclass(frozen=True)
class Chords:
    """The ends (2, 2) of each diameter, as (row, column)."""

    long: np.ndarray
    perpendicular: np.ndarray


def _outline(field: np.ndarray) -> np.ndarray:
    """Where the field crosses one half between neighbouring pixels."""
    points = []
    for axis, step in enumerate(np.eye(2, dtype=int)):
        cells = np.argwhere(np.diff(field > 0.5, axis=axis))
        near, far = field[*cells.T], field[*(cells + step).T]
        points.append(cells + np.outer((0.5 - near) / (far - near), step))
    return np.concatenate(points)


def _sample(field: np.ndarray, points: np.ndarray) -> np.ndarray:
    return ndimage.map_coordinates(field, np.moveaxis(points, -1, 0), order=1)


def longest_chords(field: np.ndarray, pixel_mm: np.ndarray) -> Chords:
    """`field` is the lesion's share of each pixel, and is empty at its border."""
    outline = _outline(field)
    outline = outline[:: 1 + len(outline) // _MAX_OUTLINE_POINTS]
    firsts, seconds = np.triu_indices(len(outline), 1)
    order = np.argsort(-pdist(outline * pixel_mm))
    shares = np.linspace(0, 1, max(field.shape))[:, None]
    long, start, count = outline[:2], 0, _PAIRS_AT_ONCE
    while start < len(order):
        a, b = (outline[ends[order[start : start + count]]] for ends in (firsts, seconds))
        is_inside = (_sample(field, a[:, None] + shares * (b - a)[:, None]) > _INSIDE).all(1)
        if is_inside.any():
            long = np.array([a[is_inside.argmax()], b[is_inside.argmax()]])
            break
        start, count = start + count, 2 * count
    return Chords(long, _longest_across(field, long, pixel_mm))


def _longest_across(field: np.ndarray, long: np.ndarray, pixel_mm: np.ndarray) -> np.ndarray:
    along_mm = (long[1] - long[0]) * pixel_mm
    length = np.linalg.norm(along_mm)
    step_mm = _STEP_PIXELS * pixel_mm.min()
    step = along_mm[::-1] * (1, -1) / length * step_mm / pixel_mm
    feet = np.linspace(long[0], long[1], 2 + int(length / pixel_mm.min()))
    offsets = np.arange(int(length / step_mm) + 3)[:, None] * step
    reaches = []
    for sign in (1, -1):
        values = _sample(field, feet[:, None] + sign * offsets)
        out = np.maximum((values <= 0.5).argmax(1), 1)
        last, first_out = (values[np.arange(len(feet)), index] for index in (out - 1, out))
        reaches.append(out - 1 + ((last - 0.5) / np.maximum(last - first_out, 1e-6)).clip(0, 1))
    best = (reaches[0] + reaches[1]).argmax()
    return feet[best] + np.outer([reaches[0][best], -reaches[1][best]], step)


def within_hull(candidates: np.ndarray, around: np.ndarray) -> np.ndarray:
    """The candidate pixels that lie in the convex hull of the others."""
    kept = np.zeros_like(candidates)
    if candidates.any() and around.any():
        try:
            faces = ConvexHull(np.argwhere(around & ~ndimage.binary_erosion(around))).equations
        except QhullError:  # They lie on one line.
            return kept
        kept[candidates] = (np.argwhere(candidates) @ faces[:, :2].T + faces[:, 2] <= 1e-6).all(1)
    return kept
