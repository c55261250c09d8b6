"""Shape features of a mask (z, y, x) that is cropped to its region."""

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist

from bratskit.radiomics.surface_cells import CORNERS, area_vectors, cell_triangles

NAMES = (
    *("Elongation", "Flatness", "LeastAxisLength", "MajorAxisLength", "Maximum2DDiameterColumn"),
    *("Maximum2DDiameterRow", "Maximum2DDiameterSlice", "Maximum3DDiameter", "MeshVolume", "MinorAxisLength"),
    *("Sphericity", "SurfaceArea", "SurfaceVolumeRatio", "VoxelVolume"),
)


def shape_features(mask: np.ndarray, spacing: np.ndarray) -> dict[str, float]:
    """`spacing` runs (z, y, x)."""
    padded = np.pad(mask, 1)
    area, volume = _mesh_area_and_volume(padded, spacing)
    points = np.argwhere(mask) * spacing
    least, minor, major = (
        np.linalg.eigvalsh(np.cov(points.T, bias=True)).clip(min=0) if len(points) > 1 else np.zeros(3)
    )
    vertices = _outermost_vertices(padded)
    solid = vertices * spacing / 2
    return {
        "Elongation": np.sqrt(minor / major) if major else np.nan,
        "Flatness": np.sqrt(least / major) if major else np.nan,
        "LeastAxisLength": 4 * np.sqrt(least),
        "MajorAxisLength": 4 * np.sqrt(major),
        "Maximum2DDiameterColumn": _widest_plane(vertices[:, 1], solid),
        "Maximum2DDiameterRow": _widest_plane(vertices[:, 2], solid),
        "Maximum2DDiameterSlice": _widest_plane(vertices[:, 0], solid),
        "Maximum3DDiameter": pdist(solid[ConvexHull(solid).vertices]).max(),
        "MeshVolume": volume,
        "MinorAxisLength": 4 * np.sqrt(minor),
        "Sphericity": np.cbrt(36 * np.pi * volume**2) / area,
        "SurfaceArea": area,
        "SurfaceVolumeRatio": area / volume,
        "VoxelVolume": len(points) * spacing.prod(),
    }


def _mesh_area_and_volume(padded: np.ndarray, spacing: np.ndarray) -> tuple[float, float]:
    """Sums over the kinds of cell, so that no mesh is built."""
    cells = np.zeros([n - 1 for n in padded.shape], np.uint8)
    for bit, corner in enumerate(CORNERS):
        cells |= (
            padded[*(slice(start, start + n) for start, n in zip(corner, cells.shape, strict=True))].view(np.uint8)
            << bit
        )
    positions = np.nonzero((cells != 0) & (cells != 255))
    kinds = cells[positions]
    triangles, kind_of = cell_triangles()
    counts = np.bincount(kinds, minlength=256)[kind_of]
    position_sums = np.column_stack([np.bincount(kinds, axis, 256) for axis in positions])[kind_of]
    area = counts @ np.linalg.norm(area_vectors(triangles * spacing), axis=1)
    volume = (area_vectors(triangles) * (counts[:, None] * triangles[:, 0] + position_sums)).sum() / 3
    return area, volume * spacing.prod()


def _outermost_vertices(padded: np.ndarray) -> np.ndarray:
    """The mesh vertices, in half voxels, that can end a diameter of the solid or of a plane through it."""
    found = []
    for axis in range(3):
        crossings = np.diff(padded, axis=axis)
        # A vertex between two others on a line ends no diameter in a plane that holds the line.
        is_end = []
        for along in range(3):
            ends = np.zeros_like(crossings)
            np.put_along_axis(ends, crossings.argmax(along, keepdims=True), True, along)
            np.put_along_axis(np.flip(ends, along), np.flip(crossings, along).argmax(along, keepdims=True), True, along)
            is_end.append(ends.view(np.uint8))
        found.append(2 * np.argwhere(crossings & (sum(is_end) >= 2)) + np.eye(3, dtype=int)[axis])
    return np.concatenate(found)


def _widest_plane(planes: np.ndarray, points: np.ndarray) -> float:
    order = np.argsort(planes, kind="stable")
    starts = np.flatnonzero(np.diff(planes[order], prepend=-1))
    points = points[order]
    bounds = np.linalg.norm(np.maximum.reduceat(points, starts) - np.minimum.reduceat(points, starts), axis=1)
    groups, widest = np.split(points, starts[1:]), 0.0
    for plane in np.argsort(-bounds):
        if bounds[plane] <= widest:
            break
        widest = max(widest, pdist(groups[plane]).max())
    return widest
