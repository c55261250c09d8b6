"""Lesions, measured as RANO 2.0 describes."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from bratskit.analysis.diameters import longest_chords, within_hull
from bratskit.base.choices import Basis, DiameterKind, Plane
from bratskit.segmentation.labels import Label, Region
from bratskit.segmentation.naming import surrounded_share
from bratskit.segmentation.volumes import volumes_of
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, flip_ras_lps, plane_axes, resample

MEASURABLE_MM = 10
TOUCHING = np.ones((3, 3, 3), bool)
# A ball 2.7 mm across. Less is a speck, and would be listed as 0.00 mL.
SMALLEST_LESION_ML = 0.01
# A lesion is solid, whatever its shape, if this much of its measured slice enhances.
_SOLID_SHARE = 0.75
# The volume of a ball 10 mm across.
_LEAST_RIM_ML = 0.5
# The share of the core that has enhancement on both sides. In experts' masks it is .49 or more in rims, and .05 or
# less where a low-grade glioma enhances in patches.
_LEAST_SURROUNDED = 0.25
_SLICES_TRIED = 5


@dataclass(frozen=True, eq=False)
class Lesion:
    """`labels` holds this lesion alone, on `grid`. The diameters are pairs of points (LPS).

    Attributes:
        basis: Whether it is an enhancing lesion or a FLAIR lesion.
        least_mm: What both diameters must reach, on slices of this thickness.
        is_rim_only: A wall of enhancement with no measurable nodule. It is no target unless the reader makes it one.
        is_patchy: Patches of enhancement in a core that mostly has none. Its diameters span the gaps between them.
    """

    labels: np.ndarray
    grid: Grid
    basis: Basis
    long: np.ndarray
    perpendicular: np.ndarray
    least_mm: float
    shows_on_two_slices: bool
    is_rim_only: bool
    is_patchy: bool
    set_by_hand: tuple[DiameterKind, ...] = ()

    @property
    def is_measurable(self) -> bool:
        """Whether it may be a target."""
        if self.is_patchy and not self.set_by_hand:
            return False
        return self.shows_on_two_slices and round(min(self.diameters_mm), 1) >= self.least_mm

    @property
    def is_natural_target(self) -> bool:
        """Whether it is a target without the reader's word. Lines drawn by hand on a rim are that word."""
        return self.is_measurable and (not self.is_rim_only or bool(self.set_by_hand))

    @property
    def diameters_mm(self) -> tuple[float, float]:
        return float(np.linalg.norm(np.subtract(*self.long))), float(np.linalg.norm(np.subtract(*self.perpendicular)))

    @property
    def product_mm2(self) -> float:
        return float(np.prod(self.diameters_mm))

    @property
    def volume_ml(self) -> float:
        return float(np.count_nonzero(self.labels) * self.grid.voxel_ml)

    @property
    def enhancing_ml(self) -> float:
        return _enhancing_ml(self.labels, self.grid)

    @property
    def burden_ml(self) -> float:
        """The volume that response is judged by: of an enhancing lesion, only what enhances."""
        return self.enhancing_ml if self.basis is Basis.ENHANCING else self.volume_ml

    def diameter(self, kind: DiameterKind) -> np.ndarray:
        return self.long if kind is DiameterKind.LONG else self.perpendicular

    def points(self) -> np.ndarray:
        return self.grid.points(np.argwhere(self.labels)[:, ::-1])

    def as_json(self, segments: Collection[Label]) -> dict[str, Any]:
        """`segments` are the labels that the exam's sequences can show."""
        long, perpendicular = self.diameters_mm
        return {
            "basis": self.basis,
            "volume_ml": round(self.volume_ml, 3),
            "volumes_ml": volumes_of(self.labels, self.grid, segments),
            "centre_ras_mm": flip_ras_lps(self.points().mean(0)).round(1).tolist(),
            "long_diameter_mm": round(long, 1),
            "perpendicular_diameter_mm": round(perpendicular, 1),
            "product_mm2": round(self.product_mm2, 1),
            "long_diameter_ras_mm": flip_ras_lps(self.long).round(2).tolist(),
            "perpendicular_diameter_ras_mm": flip_ras_lps(self.perpendicular).round(2).tolist(),
            "set_by_hand": list(self.set_by_hand),
            "measurable": self.is_measurable,
            "rim_only": self.is_rim_only,
        }


@dataclass(frozen=True)
class _Section:
    """One slice through a lesion: the ends (2, 2, 3) of its diameters, and the share of it that enhances."""

    diameters: np.ndarray
    solid_share: float


def _region_of(basis: Basis) -> Region:
    return Region.WHOLE if basis is Basis.FLAIR else Region.CORE


def number_lesions(labels: np.ndarray, basis: Basis) -> np.ndarray:
    """Each lesion's voxels with a number of its own. This is the one definition of a lesion.

    It is a connected part of the core that enhances or, on the FLAIR basis, a connected part of the whole tumor.
    A cavity is never part of one. Where both are measured, a voxel belongs to its enhancing lesion.
    """
    components, count = ndimage.label(_region_of(basis).mask(labels), TOUCHING)
    if basis is not Basis.FLAIR:
        enhances = np.bincount(components[labels == Label.ENHANCING.value], minlength=count + 1) > 0
        if not enhances[1:].all():
            components[~enhances[components]] = 0
    return components


def find_lesions(labels: np.ndarray, grid: Grid, basis: Basis, plane: Plane, slice_mm: float) -> list[Lesion]:
    """The lesions of one kind, less any specks. Measurable ones come first, and the largest of them first."""
    # A core fills a small part of its tumor's box, and numbering takes time for every voxel.
    extent = boxes.bounding_box(_region_of(basis).mask(labels))
    if not extent:
        return []
    labels = labels[extent]
    grid = grid.cropped(extent)
    components = number_lesions(labels, basis)
    lesions = []
    for number, box in enumerate(ndimage.find_objects(components), 1):
        if not box:
            continue
        own = np.where(components[box] == number, labels[box], 0)
        counted = own == Label.ENHANCING.value if basis is Basis.ENHANCING else own
        if np.count_nonzero(counted) * grid.voxel_ml >= SMALLEST_LESION_ML:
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
    masks = [labels > 0, labels == Label.ENHANCING.value] if has_necrosis else [labels > 0]
    fields, stacked = _in_planes(masks, grid, plane)
    whole = fields[0]
    solid = fields[-1]
    pixel_mm = stacked.spacing[1::-1]
    least_mm = max(MEASURABLE_MM, 2 * slice_mm)
    areas = np.count_nonzero((whole > 0.5) & (solid.max((1, 2), keepdims=True) > 0.5), axis=(1, 2))
    is_small = np.linalg.norm(grid.spacing * grid.size) < least_mm

    def section(z: int) -> _Section:
        field = whole[z]
        if has_necrosis:
            field = np.where(within_hull(field > solid[z], solid[z] > 0.5), field, solid[z])
        chords = longest_chords(field, pixel_mm)
        ends = np.concatenate([chords.long, chords.perpendicular])
        diameters = stacked.points(np.column_stack([ends[:, ::-1], np.full(4, z)])).reshape(2, 2, 3)
        return _Section(diameters, np.count_nonzero(solid[z] > 0.5) / np.count_nonzero(field > 0.5))

    def rank(found: _Section) -> tuple[bool, float]:
        lengths = np.linalg.norm(found.diameters[:, 1] - found.diameters[:, 0], axis=1)
        return lengths.min() >= least_mm, lengths.prod()

    slices = [z for z in np.argsort(-areas, kind="stable")[: 1 if is_small else _SLICES_TRIED] if areas[z]]
    point = _Section(np.tile(grid.corners().mean(0), (2, 2, 1)), solid_share=1)
    best = max(map(section, slices), key=rank, default=point)
    depth_mm = np.count_nonzero(areas) * stacked.spacing[2]
    shows_on_two_slices = depth_mm > 1.5 * min(slice_mm, _slice_step(grid, plane))
    lacks_nodule = bool(best.solid_share < _SOLID_SHARE) and not _has_nodule(solid > 0.5, pixel_mm)
    is_patchy = lacks_nodule and not _is_rim(labels, grid)
    return Lesion(
        labels=labels,
        grid=grid,
        basis=basis,
        long=best.diameters[0],
        perpendicular=best.diameters[1],
        least_mm=least_mm,
        shows_on_two_slices=bool(shows_on_two_slices),
        is_rim_only=lacks_nodule and not is_patchy,
        is_patchy=is_patchy,
    )


def _is_rim(labels: np.ndarray, grid: Grid) -> bool:
    """Whether the enhancement is a wall around the rest of the core, and not patches within it."""
    return _enhancing_ml(labels, grid) >= _LEAST_RIM_ML and surrounded_share(labels) >= _LEAST_SURROUNDED


def _enhancing_ml(labels: np.ndarray, grid: Grid) -> float:
    return float(np.count_nonzero(labels == Label.ENHANCING.value) * grid.voxel_ml)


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
