"""Masks as closed triangle surfaces in patient coordinates."""

from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from skimage.measure import marching_cubes

from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid

_HEADER_BYTES = 80
_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("unused", "<u2")])


def surface_of(mask: sitk.Image) -> np.ndarray:
    """Outward-facing triangles (n, 3, 3), in LPS. Every voxel's centre stays on its own side of them."""
    voxels = sitk.GetArrayViewFromImage(mask) > 0
    box = boxes.bounding_box(voxels)
    if not box:
        return np.empty((0, 3, 3))
    inside = np.pad(voxels[box], 2)
    # Blurring takes off the stair-steps; the clipping keeps thin rims and specks, which it would erase.
    field = ndimage.gaussian_filter(inside.astype(np.float32), 0.7)
    field = np.where(inside, field.clip(min=0.6), field.clip(max=0.4))
    vertices, faces, *_ = marching_cubes(field, 0.5)  # type: ignore[no-untyped-call]
    triangles = Grid.of(mask).cropped(box).points(vertices[:, ::-1] - 2)[faces]
    faces_outwards = np.linalg.det(triangles - triangles[0, 0]).sum() > 0
    return triangles if faces_outwards else triangles[:, ::-1]


def write_stl(triangles: np.ndarray, path: Path, title: str = "bratskit surface") -> None:
    """A binary STL file, whose header starts with the title."""
    # Slicer reads the coordinate system from this text.
    header = f"{title} in mm. SPACE=LPS".encode().ljust(_HEADER_BYTES)
    records = np.zeros(len(triangles), _TRIANGLE)
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    records["normal"] = normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(min=1e-12)
    records["corners"] = triangles
    path.write_bytes(header + len(records).to_bytes(4, "little") + records.tobytes())
