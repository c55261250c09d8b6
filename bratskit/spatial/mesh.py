"""A surface or a bundle of fibres, and how far points lie from it."""

from dataclasses import dataclass, replace

import numpy as np

from bratskit.spatial.points import moved_points

# Among pieces this small, the nearest is one of the few whose middles are nearest.
_LONGEST_EDGE_MM = 2.0
_PIECES_TRIED = 16


@dataclass(frozen=True, eq=False)
class Mesh:
    """`cells` (n, 3) index `vertices` (m, 3; LPS). A piece of a fibre is a cell that repeats its last vertex."""

    vertices: np.ndarray
    cells: np.ndarray
    is_closed: bool

    def moved(self, matrix: np.ndarray) -> "Mesh":
        return replace(self, vertices=moved_points(self.vertices, matrix))

    def distances_mm(self, points: np.ndarray) -> np.ndarray:
        """From each point (n, 3) to the mesh; zero inside a closed one."""
        triangles = self.vertices[self.cells].astype(float)
        pieces = _subdivided(triangles)
        from scipy.spatial import KDTree

        tree = KDTree(pieces.mean(1), balanced_tree=False, compact_nodes=False)
        _, nearest = tree.query(points, list(range(1, min(_PIECES_TRIED, len(pieces)) + 1)))
        distances = _distances(points[:, None], pieces[nearest]).min(1)
        if self.is_closed:
            distances[_inside(triangles, points, distances)] = 0
        return distances


def _subdivided(triangles: np.ndarray) -> np.ndarray:
    """The same surface, with each long edge halved until none is left."""
    small = []
    while len(triangles):
        edges = np.linalg.norm(np.roll(triangles, -1, 1) - triangles, axis=2)
        is_large = edges.max(1) > _LONGEST_EDGE_MM
        small.append(triangles[~is_large])
        longest_first = (edges[is_large].argmax(1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(triangles[is_large], longest_first[..., None], 1).swapaxes(0, 1)
        middle = (a + b) / 2
        # Each half of a fibre stays a piece of a fibre.
        is_fibre = ((c == a).all(1) | (c == b).all(1))[:, None]
        apex = np.where(is_fibre, middle, c)
        triangles = np.concatenate([np.stack([a, middle, apex], 1), np.stack([middle, b, apex], 1)])
    return np.concatenate(small)


def _distances(points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """From points (..., 3) to triangles (..., 3, 3): to the nearest edge, or to the face where a point is over it."""
    edges = np.roll(triangles, -1, -2) - triangles
    offsets = points[..., None, :] - triangles
    along = np.vecdot(offsets, edges) / np.vecdot(edges, edges).clip(min=1e-12)
    to_edges = np.linalg.norm(offsets - along.clip(0, 1)[..., None] * edges, axis=-1).min(-1)
    normals = np.cross(edges[..., 0, :], edges[..., 1, :])
    is_over_face = (np.vecdot(np.cross(edges, offsets), normals[..., None, :]) > 1e-12).all(-1)
    to_face = np.abs(np.vecdot(offsets[..., 0, :], normals)) / np.linalg.norm(normals, axis=-1).clip(min=1e-12)
    return np.where(is_over_face, to_face, to_edges)


def _inside(triangles: np.ndarray, points: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """A point lies on the same side as the one before it, unless the surface is near enough to pass between them."""
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    may_differ = np.concatenate([[True], distances[1:] + distances[:-1] <= 1.5 * steps])
    sides = np.array([_encloses(triangles, point) for point in points[may_differ]])
    return sides[np.cumsum(may_differ) - 1]


def _encloses(triangles: np.ndarray, point: np.ndarray) -> bool:
    """Seen from inside, a closed surface fills the whole sphere (Van Oosterom and Strackee's solid angles)."""
    rays = triangles - point
    rays /= np.linalg.norm(rays, axis=2, keepdims=True).clip(min=1e-12)
    a, b, c = rays.swapaxes(0, 1)
    half_angles = np.arctan2(np.vecdot(a, np.cross(b, c)), 1 + np.vecdot(a, b) + np.vecdot(b, c) + np.vecdot(c, a))
    return bool(abs(half_angles.sum()) > np.pi)
