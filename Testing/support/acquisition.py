"""Scanning an aligned image again: with the head moved, in any plane, with any slices, whole or as a slab."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

from bratskit.spatial.geometry import Grid, resample

PLANES = {
    "axial": np.eye(3),
    "coronal": np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "sagittal": np.array([[0, 0, -1], [1, 0, 0], [0, -1, 0]]),
}


@dataclass(frozen=True)
class Acquisition:
    """`motion` (4, 4) takes the original's points to the new scan's. A slab lies `slab_offset_mm` off the middle."""

    motion: np.ndarray
    plane: str = "axial"
    slice_mm: float = 1
    pixel_mm: float = 1
    tilt_degrees: tuple[float, ...] = (0, 0, 0)
    slab_mm: float | None = None
    slab_offset_mm: float = 0


def motion_about(centre, degrees, mm):
    """A turn by a rotation vector about the centre, and then a shift."""
    motion = np.eye(4)
    motion[:3, :3] = Rotation.from_rotvec(degrees, degrees=True).as_matrix()
    motion[:3, 3] = centre + mm - motion[:3, :3] @ centre
    return motion


def distance_mm(pose, other, points):
    """How far apart two poses (4, 4) put the points, on average."""
    difference = (pose - other)[:3]
    return float(np.linalg.norm(points @ difference[:, :3].T + difference[:, 3], axis=1).mean())


def _vector(random, longest):
    direction = random.normal(size=3)
    return direction / np.linalg.norm(direction) * random.uniform(0, longest)


def random_acquisition(random, centre, moves=True, is_slab=False):
    """Motion of up to 20° and 30 mm, slices of 1 to 7 mm, and slabs of 40 to 80 mm."""
    motion = motion_about(centre, _vector(random, 20), _vector(random, 30)) if moves else np.eye(4)
    slice_mm = int(random.integers(1, 8))
    return Acquisition(
        motion,
        plane=str(random.choice(list(PLANES))),
        slice_mm=slice_mm,
        pixel_mm=random.uniform(0.9, 1.4),
        tilt_degrees=tuple(_vector(random, 12)),
        slab_mm=max(random.uniform(40, 80), 8 * slice_mm) if is_slab else None,
        slab_offset_mm=random.uniform(-30, 30) if is_slab else 0,
    )


def acquire(image, brain_points, acquisition):
    """The image as that acquisition shows it. The field of view is planned on the brain, with 20 mm to spare."""
    axes = Rotation.from_rotvec(acquisition.tilt_degrees, degrees=True).as_matrix() @ PLANES[acquisition.plane]
    along_axes = brain_points @ axes
    middle = (along_axes.min(0) + along_axes.max(0)) / 2
    extent = np.ptp(along_axes, axis=0) + 40
    if acquisition.slab_mm:
        middle[2] += acquisition.slab_offset_mm
        extent[2] = acquisition.slab_mm
    # A slice is the mean of several thin ones.
    layers = int(np.ceil(acquisition.slice_mm / 2))
    spacing = np.array([acquisition.pixel_mm, acquisition.pixel_mm, acquisition.slice_mm])
    size = np.ceil(extent / spacing).astype(int) * (1, 1, layers)
    affine = np.eye(4)
    affine[:3, :3] = axes * spacing / (1, 1, layers)
    affine[:3, 3] = axes @ middle - affine[:3, :3] @ (size - 1) / 2
    thin = resample(image, Grid(tuple(size.tolist()), affine), pixel_type=sitk.sitkFloat32)
    scan = sitk.BinShrink(thin, [1, 1, layers])
    return Grid.of(scan).moved(acquisition.motion).place(scan)


def mirrored(image):
    """The voxels flipped from left to right, under the same header."""
    grid = Grid.of(image)
    axis = 2 - int(np.abs(grid.direction[0]).argmax())
    return grid.image(np.ascontiguousarray(np.flip(sitk.GetArrayViewFromImage(image), axis)))
