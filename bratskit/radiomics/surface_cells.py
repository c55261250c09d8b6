"""The piece of a mask's surface that lies in each 2 x 2 x 2 cell of voxels, as in marching cubes.

The surface crosses each edge between an inside and an outside voxel at its middle. Where the pieces can be
joined in several ways, the rules here give the surface that pyradiomics measures.
"""

from collections.abc import Iterator
from functools import cache
from itertools import combinations, product

import numpy as np

CORNERS = list(product((0, 1), repeat=3))
# Where two corners of a face are diagonal, those on the other side from this corner are kept apart.
_ANCHOR = (1, 1, 0)
Corner = tuple[int, ...]
Edge = tuple[Corner, Corner]


def _loops(marked: set[Corner]) -> Iterator[list[Edge]]:
    """The edges from marked to unmarked corners, as closed loops along the cell's faces."""
    edges = [
        (a, b) for a in sorted(marked) for b in CORNERS if b not in marked and np.abs(np.subtract(a, b)).sum() == 1
    ]
    links = []
    for axis, side in product(range(3), (0, 1)):
        on_face = [edge for edge in edges if edge[0][axis] == edge[1][axis] == side]
        links += [{a, b} for a, b in combinations(on_face, 2) if len(on_face) == 2 or a[0] == b[0]]
    while edges:
        loop = [edges.pop()]
        while following := next((edge for edge in edges if {loop[-1], edge} in links), None):
            loop.append(following)
            edges.remove(following)
        yield loop


@cache
def _triangulations(first: int, last: int) -> list[list[tuple[int, int, int]]]:
    return [
        [*left, (first, apex, last), *right]
        for apex in range(first + 1, last)
        for left, right in product(_triangulations(first, apex), _triangulations(apex, last))
    ] or [[]]


def area_vectors(triangles: np.ndarray) -> np.ndarray:
    return np.cross(triangles[..., 1, :] - triangles[..., 0, :], triangles[..., 2, :] - triangles[..., 0, :]) / 2


def _fan(edges: np.ndarray) -> np.ndarray:
    """The symmetric span of a loop of seven edges: a fan from the one that lies in the loop's mirror plane.

    Three edges run along one axis and three along another, which the mirror swaps. It is the one along the third.
    """
    axes = np.abs(edges[:, 1] - edges[:, 0]).argmax(1)
    apex = np.bincount(axes)[axes].argmin()
    points = np.roll(edges.mean(1), -apex, axis=0)
    return points[np.array([(0, corner, corner + 1) for corner in range(1, len(points) - 1)])]


def _largest_span(edges: np.ndarray) -> np.ndarray:
    options = edges.mean(1)[np.array(_triangulations(0, len(edges) - 1))]
    areas = np.linalg.norm(area_vectors(options), axis=-1).sum(1)
    options = options[np.isclose(areas, areas.max())]
    # A skew hexagon has its largest area in three ways; the middle one leans to neither side.
    volumes = np.linalg.det(options).sum(1).round(9)
    return options[np.abs(volumes - (volumes.min() + volumes.max()) / 2).argmin()]


def _patch(loop: list[Edge]) -> np.ndarray:
    """Triangles (n, 3, 3) that span the loop, facing away from its marked corners."""
    edges = np.array(loop, float)
    triangles = _fan(edges) if len(loop) == 7 else _largest_span(edges)
    outwards = (edges[:, 1] - edges[:, 0]).sum(0)
    return triangles[:, ::-1] if area_vectors(triangles).sum(0) @ outwards < 0 else triangles


@cache
def cell_triangles() -> tuple[np.ndarray, np.ndarray]:
    """Every triangle (n, 3, 3) of every kind of cell, and its cell's number: a bit for each of CORNERS inside."""
    patches, numbers = [], []
    for number in range(1, 255):
        if not number >> CORNERS.index(_ANCHOR) & 1:
            for patch in map(_patch, _loops({corner for bit, corner in enumerate(CORNERS) if number >> bit & 1})):
                patches += [patch, patch[:, ::-1]]
                numbers += [number] * len(patch) + [255 - number] * len(patch)
    return np.concatenate(patches), np.array(numbers)
