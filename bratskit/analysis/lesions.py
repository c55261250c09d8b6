"""Lesions, measured as RANO 2.0 describes."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from bratskit.analysis.diameters import longest_chords, within_hull
from bratskit.base.choices import Basis, DiameterKind, Plane
from bratskit.segmentation.labels import Label, Region
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, plane_axes, resample

MEASURABLE_MM = 10
TOUCHING = np.ones((3, 3, 3), bool)
_LEAST_ENHANCING_ML = 0.1
_SLICES_TRIED = 5


@dataclass(frozen=True, eq=False)
class Lesion:
    """`labels` holds this lesion alone, on `grid`. The diameters are pairs of points (LPS)."""

    labels: np.ndarray
    grid: Grid
    long: np.ndarray
    perpendicular: np.ndarray
    is_measurable: bool
    is_rim_only: bool
    set_by_hand: tuple[DiameterKind, ...] = ()

    @property
    def diameters_mm(self) -> tuple[float, float]:
        return float(np.linalg.norm(np.subtract(*self.long))), float(np.linalg.norm(np.subtract(*self.perpendicular)))

    @property
    def product_mm2(self) -> float:
        return float(np.prod(self.diameters_mm))

    @property
    def volume_ml(self) -> float:
        return float(np.count_nonzero(self.labels) * self.grid.voxel_ml)

    def diameter(self, kind: DiameterKind) -> np.ndarray:
        return self.long if kind is DiameterKind.LONG else self.perpendicular

    def points(self) -> np.ndarray:
        return self.grid.points(np.argwhere(self.labels)[:, ::-1])


def natural_basis(enhancing_ml: float | None) -> Basis:
    return Basis.ENHANCING if (enhancing_ml or 0) >= _LEAST_ENHANCING_ML else Basis.FLAIR


def number_lesions(labels: np.ndarray, basis: Basis) -> np.ndarray:
    """Each lesion's voxels with a number of its own. This is the one definition of a lesion.

    It is a connected part of the core that enhances or, on the FLAIR basis, a connected part of the whole tumor.
    A cavity is never part of one.
    """
    region = Region.CORE if basis is Basis.ENHANCING else Region.WHOLE
    components, count = ndimage.label(region.mask(labels), TOUCHING)
    if basis is Basis.ENHANCING:
        enhances = np.bincount(components[labels == Label.ENHANCING.value], minlength=count + 1) > 0
        components[~enhances[components]] = 0
    return components


def find_lesions(labels: np.ndarray, grid: Grid, basis: Basis, plane: Plane, slice_mm: float) -> list[Lesion]:
    """Measurable lesions first, and the largest of them first."""
    components = number_lesions(labels, basis)
    lesions = []
    for number, box in enumerate(ndimage.find_objects(components), 1):
        if box:
            own = np.where(components[box] == number, labels[box], 0)
            lesions.append(_measured(own, grid.cropped(box), basis, plane, slice_mm))
    return sorted(lesions, key=lambda lesion: (-lesion.is_measurable, -lesion.product_mm2))


def _in_planes(masks: list[np.ndarray], grid: Grid, plane: Plane) -> tuple[list[np.ndarray], Grid]:
    """The masks as stacks of slices in the patient's plane, with an empty border."""
    axes = plane_axes(plane)
    padded = grid.cropped(tuple(slice(-1, n + 1) for n in grid.shape))
    fields = [np.pad(mask, 1).astype(np.float32) for mask in masks]
    alignment = np.abs(axes[:, 2] @ grid.direction)
    if alignment.max() > 1 - 1e-6:
        order = np.roll(np.arange(3), 2 - alignment.argmax())
        stacked = Grid(tuple(padded.size[axis] for axis in order), padded.affine[:, [*order, 3]])
        return [field.transpose(2 - order[::-1]) for field in fields], stacked
    stacked = padded.along(axes, float(np.clip(grid.spacing.min(), 0.5, 1)))
    return [sitk.GetArrayFromImage(resample(padded.image(field), stacked)) for field in fields], stacked


def _measured(labels: np.ndarray, grid: Grid, basis: Basis, plane: Plane, slice_mm: float) -> Lesion:
    has_necrosis = basis is Basis.ENHANCING and Label.NECROSIS.value in labels
    fields, stacked = _in_planes([labels > 0, labels == Label.ENHANCING.value][: 1 + has_necrosis], grid, plane)
    whole, solid = fields[0], fields[-1]
    pixel_mm, least_mm = stacked.spacing[1::-1], max(MEASURABLE_MM, 2 * slice_mm)
    areas = np.count_nonzero((whole > 0.5) & (solid.max((1, 2), keepdims=True) > 0.5), axis=(1, 2))
    is_speck = np.linalg.norm(grid.spacing * grid.size) < least_mm

    def diameters(z: int) -> np.ndarray:
        field = whole[z]
        if has_necrosis:
            field = np.where(within_hull(field > solid[z], solid[z] > 0.5), field, solid[z])
        chords = longest_chords(field, pixel_mm)
        ends = np.concatenate([chords.long, chords.perpendicular])
        return stacked.points(np.column_stack([ends[:, ::-1], np.full(4, z)])).reshape(2, 2, 3)

    def lengths(pairs: np.ndarray) -> np.ndarray:
        return np.linalg.norm(pairs[:, 1] - pairs[:, 0], axis=1)

    def rank(pairs: np.ndarray) -> tuple[bool, float]:
        return lengths(pairs).min() >= least_mm, lengths(pairs).prod()

    slices = [z for z in np.argsort(-areas, kind="stable")[: 1 if is_speck else _SLICES_TRIED] if areas[z]]
    best = max(map(diameters, slices), key=rank, default=np.tile(grid.corners().mean(0), (2, 2, 1)))
    # RANO wants a lesion to show on two slices.
    depth_mm = np.count_nonzero(areas) * stacked.spacing[2]
    is_measurable = lengths(best).round(1).min() >= least_mm and depth_mm > 1.5 * min(
        slice_mm, _slice_step(grid, plane)
    )
    is_rim_only = has_necrosis and not _has_nodule(solid > 0.5, pixel_mm)
    return Lesion(labels, grid, best[0], best[1], bool(is_measurable), is_rim_only)


def _slice_step(grid: Grid, plane: Plane) -> float:
    return float(grid.spacing[np.abs(plane_axes(plane)[:, 2] @ grid.direction).argmax()])


def _has_nodule(enhancing: np.ndarray, pixel_mm: np.ndarray) -> bool:
    """Whether solid enhancement 10 mm across lies in the slices that cut the lesion through its middle."""
    box = boxes.bounding_box(enhancing)
    if not box:
        return False
    # Near its top and bottom, a slice grazes even a thin shell over a wide area.
    first, last = box[0].start, box[0].stop - 1
    middle = np.unique(np.linspace(first + (last - first) / 4, last - (last - first) / 4, 7).round().astype(int))
    depths = (ndimage.distance_transform_edt(enhancing[z], pixel_mm).max() for z in middle)
    return any(2 * depth - pixel_mm.min() >= MEASURABLE_MM for depth in depths)
