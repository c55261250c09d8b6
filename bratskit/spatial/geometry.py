"""Voxel grids in patient space (LPS, mm), and moving images between them."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import SimpleITK as sitk
from numpy.typing import ArrayLike

from bratskit.base.choices import Plane
from bratskit.spatial.boxes import Box, shape_of

# Grids whose corners lie closer than this differ only by rounding in their headers.
SAME_PLACE_MM = 0.05


@dataclass(frozen=True, eq=False)
class Grid:
    """Where an image's voxels lie. Sizes and indices run (x, y, z); shapes and boxes run (z, y, x)."""

    size: tuple[int, ...]
    affine: np.ndarray

    @classmethod
    def of(cls, image: sitk.Image) -> "Grid":
        affine = np.eye(4)
        affine[:3, :3] = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
        affine[:3, 3] = image.GetOrigin()
        return cls(image.GetSize(), affine)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.size[::-1]

    @property
    def origin(self) -> np.ndarray:
        return self.affine[:3, 3]

    @property
    def spacing(self) -> np.ndarray:
        return np.linalg.norm(self.affine[:3, :3], axis=0)

    @property
    def direction(self) -> np.ndarray:
        return self.affine[:3, :3] / self.spacing

    @property
    def voxel_ml(self) -> float:
        return abs(float(np.linalg.det(self.affine[:3, :3]))) / 1000

    def points(self, indices: np.ndarray) -> np.ndarray:
        return indices @ self.affine[:3, :3].T + self.origin

    def indices(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) @ np.linalg.inv(self.affine[:3, :3]).T

    def corners(self) -> np.ndarray:
        """The centres of the eight corner voxels."""
        return self.points(np.array(list(product(*((0, n - 1) for n in self.size)))))

    def covers(self, point: ArrayLike) -> bool:
        index = np.rint(self.indices(np.asarray(point)))
        return bool(np.all((index >= 0) & (index < self.size)))

    def matches(self, other: "Grid") -> bool:
        return self.size == other.size and np.allclose(self.corners(), other.corners(), rtol=0, atol=SAME_PLACE_MM)

    def contains_lattice(self, other: "Grid") -> bool:
        """Whether the other grid is this one, or a part of it, in any axis order."""
        indices = self.indices(other.corners())
        nearest = np.rint(indices)
        on_voxels = np.all(np.abs(indices - nearest) * self.spacing <= SAME_PLACE_MM)
        inside = np.all((nearest >= 0) & (nearest < self.size))
        return bool(on_voxels and inside and sorted(np.ptp(nearest, axis=0) + 1) == sorted(other.size))

    def cropped(self, box: Box) -> "Grid":
        affine = self.affine.copy()
        affine[:3, 3] = self.points(np.array([side.start for side in box[::-1]]))
        return Grid(shape_of(box)[::-1], affine)

    def box_of(self, part: "Grid") -> Box | None:
        """The box whose crop is the part, if there is one."""
        starts = np.rint(self.indices(part.origin)).astype(int).tolist()[::-1]
        box = tuple(slice(start, start + n) for start, n in zip(starts, part.shape, strict=True))
        return box if self.contains_lattice(part) and self.cropped(box).matches(part) else None

    def box_around(self, points: np.ndarray) -> Box:
        """The part of this grid that covers the points, which may be empty."""
        indices = self.indices(points).round(3)
        starts = np.clip(np.floor(indices.min(0)), 0, self.size)
        stops = np.clip(np.ceil(indices.max(0)) + 1, 0, self.size)
        return tuple(slice(int(a), int(b)) for a, b in zip(starts[::-1], stops[::-1], strict=True))

    def with_spacing(self, spacing: float | np.ndarray) -> "Grid":
        """The same extent, centre and axes with other voxels."""
        size = np.maximum(1, np.rint(self.spacing * self.size / spacing + 1e-3)).astype(int)
        affine = np.eye(4)
        affine[:3, :3] = self.direction * spacing
        affine[:3, 3] = self.corners().mean(0) - affine[:3, :3] @ ((size - 1) / 2)
        return Grid(tuple(size.tolist()), affine)

    def with_margin(self, margin_mm: float) -> "Grid":
        """The same voxels, and more on every side."""
        margins = np.ceil(margin_mm / self.spacing[::-1]).astype(int).tolist()
        return self.cropped(tuple(slice(-margin, n + margin) for margin, n in zip(margins, self.shape, strict=True)))

    def along(self, axes: np.ndarray, spacing: float) -> "Grid":
        """A grid with other axes (columns) that covers this one and shares its centre."""
        centre = self.corners().mean(0)
        reach = np.ceil(np.abs((self.corners() - centre) @ axes).max(0) / spacing).astype(int)
        affine = np.eye(4)
        affine[:3] = np.column_stack([axes * spacing, centre - axes @ reach * spacing])
        return Grid(tuple((2 * reach + 1).tolist()), affine)

    def moved(self, matrix: np.ndarray) -> "Grid":
        return Grid(self.size, matrix @ self.affine)

    def distances_mm(self, point: np.ndarray) -> np.ndarray:
        """From each voxel (z, y, x) to a point."""
        centre = self.indices(point)
        x, y, z = (
            (np.arange(n, dtype=np.float32) - c) * s for n, c, s in zip(self.size, centre, self.spacing, strict=True)
        )
        return np.sqrt(z[:, None, None] ** 2 + y[:, None] ** 2 + x**2)

    def values_at(self, voxels: np.ndarray, points: np.ndarray) -> np.ndarray:
        """The nearest voxel to each point, or zero outside the grid."""
        indices = np.rint(self.indices(points)).astype(int)
        inside = np.all((indices >= 0) & (indices < self.size), axis=-1)
        return voxels[*indices.clip(0, np.array(self.size) - 1).T[::-1]] * inside

    def image(self, voxels: np.ndarray) -> sitk.Image:
        """An image on this grid from an array (z, y, x), or (z, y, x, channels)."""
        assert voxels.shape[:3] == self.shape
        image = sitk.GetImageFromArray(voxels.view(np.uint8) if voxels.dtype == bool else voxels, voxels.ndim == 4)
        return self.place(image)

    def place(self, image: sitk.Image) -> sitk.Image:
        """Give the image this grid's position, leaving its voxels as they are."""
        image.SetOrigin(self.origin.tolist())
        image.SetSpacing(self.spacing.tolist())
        image.SetDirection(self.direction.ravel().tolist())
        return image


def plane_axes(plane: Plane) -> np.ndarray:
    """Columns: the directions of a view's right, its down, and its normal."""
    right, down = {
        Plane.AXIAL: ((1, 0, 0), (0, 1, 0)),
        Plane.CORONAL: ((1, 0, 0), (0, 0, -1)),
        Plane.SAGITTAL: ((0, 1, 0), (0, 0, -1)),
    }[plane]
    return np.column_stack([right, down, np.cross(right, down)])


def flip_ras_lps(points: ArrayLike) -> np.ndarray:
    """RAS, which users read in Slicer, from LPS, or the reverse."""
    return np.multiply(points, (-1.0, -1.0, 1.0)) + 0.0


def resample(
    image: sitk.Image,
    grid: Grid,
    interpolator: int = sitk.sitkLinear,
    transform: sitk.Transform | None = None,
    outside: float = 0,
    pixel_type: int = sitk.sitkUnknown,
) -> sitk.Image:
    """The image on another grid. The transform takes that grid's points to the image's."""
    return sitk.Resample(
        image,
        grid.size,
        transform or sitk.Transform(),
        interpolator,
        grid.origin.tolist(),
        grid.spacing.tolist(),
        grid.direction.ravel().tolist(),
        outside,
        pixel_type,
    )


def moved_image(image: sitk.Image, matrix: np.ndarray) -> sitk.Image:
    """The same voxels after a rigid transform (4 x 4) of patient space."""
    return Grid.of(image).moved(matrix).place(sitk.Image(image))


def labels_on(labels: sitk.Image, grid: Grid) -> sitk.Image:
    return labels if Grid.of(labels).matches(grid) else resample(labels, grid, sitk.sitkNearestNeighbor)


def oriented(image: sitk.Image, orientation: str = "LPS") -> sitk.Image:
    """The same voxels, with the axes reordered and flipped to lie nearest to an orientation."""
    if sitk.DICOMOrientImageFilter.GetOrientationFromDirectionCosines(image.GetDirection()) == orientation:
        return image
    # ITK's filter is slow on large images, so it only shows on a single voxel where the axes go.
    grid = Grid.of(image)
    turned = Grid.of(sitk.DICOMOrient(grid.place(sitk.Image(1, 1, 1, sitk.sitkUInt8)), orientation))
    steps = np.rint(np.linalg.solve(grid.affine, turned.affine)[:3, :3]).astype(int)
    is_flipped = steps.sum(1) < 0
    affine = turned.affine.copy()
    affine[:3, 3] = grid.points((np.array(grid.size) - 1) * is_flipped)
    flipped = np.flip(sitk.GetArrayViewFromImage(image), tuple(2 - np.flatnonzero(is_flipped)))
    voxels = _contiguous(flipped.transpose(2 - np.abs(steps).argmax(0)[::-1]))
    return Grid(voxels.shape[::-1], affine).image(voxels)


def _contiguous(view: np.ndarray) -> np.ndarray:
    """A transposed volume in its own order. Plane by plane, the copy stays within the processor's cache."""
    voxels = np.empty(view.shape, view.dtype)
    across = int(np.abs(view.strides[:2]).argmax())
    for source, target in zip(np.moveaxis(view, across, 0), np.moveaxis(voxels, across, 0), strict=True):
        target[...] = source.copy(order="K")
    return voxels
