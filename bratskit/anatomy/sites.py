"""The site of a mass: its lobes and gyri, its depth, and what lies near it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from bratskit.analysis.lesions import TOUCHING, Lesion
from bratskit.analysis.midline import side_of
from bratskit.anatomy.brain_map import BrainMap, Tissue
from bratskit.anatomy.distances import PointSet, surface_voxels
from bratskit.anatomy.names import AtlasStructure, Lobe, Parcel
from bratskit.base.choices import Basis
from bratskit.base.errors import BratsError
from bratskit.segmentation.labels import Region
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, flip_ras_lps

# A speck of core in a large tumor says nothing of where that tumor is.
_LEAST_CORE_ML = 0.1
# A ball 10 mm across. With less, a tumor counts as one that does not enhance.
_LEAST_ENHANCING_ML = 0.5
_LEAST_GYRUS_SHARE = 0.05
# The fitted midline is good to about 2 mm, so a tumor that only leans on the falx stays within these.
_BEYOND_MIDLINE_MM = 3.0
_LEAST_CROSSING_ML = 0.2
_LEAST_CROSSING_SHARE = 0.1
# From a voxel's centre, and across the blurred voxel that belongs to neither the tumor nor the fluid.
_TOUCHING_MM = 2.0
# Within a tumor the fitted midline is only a guess, and about this far off.
_SIDE_IN_DOUBT_MM = 4.0
_MOST_SAMPLES = 30_000


@dataclass(frozen=True)
class Nearness:
    """How near a structure comes, and on which side of the brain."""

    distance_mm: float
    side: str


@dataclass(frozen=True)
class Site:
    """The place of a tumor or of one lesion.

    Attributes:
        side: "left", "right" or, with over a fifth on each side, "both".
        lobes: Each lobe's share of the volume, largest first.
        gyri: The same for the gyri and deep structures that hold a twentieth or more.
        depth_mm: From the brain's outer surface to the nearest part.
        ventricle_distance_mm: To the patient's own ventricles; None if none was found.
        structures: The atlas's functional areas and tracts, nearest first.
        basis: For a lesion, whether it is an enhancing or a FLAIR one.
    """

    volume_ml: float
    centre: np.ndarray
    centre_in_template: np.ndarray
    side: str
    lobes: Mapping[Lobe, float]
    gyri: Mapping[Parcel, float]
    depth_mm: float
    crosses_midline: bool
    ventricle_distance_mm: float | None
    structures: Mapping[AtlasStructure, Nearness]
    basis: Basis | None = None

    @property
    def lobe(self) -> Lobe:
        """The lobe with the largest share."""
        return next(iter(self.lobes))

    @property
    def touches_ventricle(self) -> bool:
        """Whether it lies against a ventricle."""
        return self.ventricle_distance_mm is not None and self.ventricle_distance_mm <= _TOUCHING_MM

    def as_json(self) -> dict[str, Any]:
        """Plain data."""
        return {
            "side": self.side,
            "lobe": self.lobe.value,
            "lobe_shares": {lobe.value: round(share, 3) for lobe, share in self.lobes.items()},
            "gyri": {parcel.display_name: round(share, 3) for parcel, share in self.gyri.items()},
            "volume_ml": round(self.volume_ml, 3),
            "centre_ras_mm": flip_ras_lps(self.centre).round(1).tolist(),
            "centre_mni_mm": flip_ras_lps(self.centre_in_template).round().tolist(),
            "depth_mm": round(self.depth_mm, 1),
            "crosses_midline": self.crosses_midline,
            "touches_ventricle": self.touches_ventricle,
            "ventricle_distance_mm": self.ventricle_distance_mm,
            "distances_mm": {key.key: round(near.distance_mm, 1) for key, near in self.structures.items()},
        }


class Tumor:
    """A mask, cropped to its tumor."""

    def __init__(self, labels: sitk.Image) -> None:
        box = tumor_box(labels)
        self.grid = Grid.of(labels).cropped(box)
        self.voxels = sitk.GetArrayViewFromImage(labels)[box].copy()

    def volume_ml(self, region: Region) -> float:
        return np.count_nonzero(region.mask(self.voxels)) * self.grid.voxel_ml

    @cached_property
    def _pieces(self) -> np.ndarray:
        """The number of each voxel's connected piece. Only a lesion on the midline needs them."""
        return ndimage.label(Region.WHOLE.mask(self.voxels), TOUCHING)[0]

    @cached_property
    def _indices_of_piece(self) -> dict[int, tuple[np.ndarray, ...]]:
        return ndimage.value_indices(self._pieces, ignore_value=0)

    def side_around(self, points: np.ndarray, brain_map: BrainMap) -> str:
        """A nodule at the inner edge of a large tumor has that tumor's side, even where it pushes the midline over."""
        pieces = np.unique(self.grid.values_at(self._pieces, points))
        around = [self._indices_of_piece[piece] for piece in pieces if piece]
        indices = np.concatenate(around, axis=1).T[:, ::-1]
        sample = indices[:: 1 + len(indices) // _MOST_SAMPLES]
        return side_of(brain_map.in_template(self.grid.points(sample))[:, 0])


def tumor_box(labels: sitk.Image) -> boxes.Box:
    """The box around a mask, or an error if it holds no tumor."""
    voxels = sitk.GetArrayViewFromImage(labels)
    box = boxes.bounding_box(voxels)
    if not box or not Region.WHOLE.mask(voxels[box]).any():
        raise BratsError("The mask holds no tumor to locate.")
    return box


def main_site(brain_map: BrainMap, tumor: Tumor) -> tuple[Region, Site]:
    """The site of the tumor's core or, where there is none, of the whole tumor."""
    region = Region.CORE if tumor.volume_ml(Region.CORE) >= _LEAST_CORE_ML else Region.WHOLE
    return region, _site_of(brain_map, tumor, region.mask(tumor.voxels), tumor.grid)


def unenhancing_site(brain_map: BrainMap, tumor: Tumor) -> Site | None:
    """The site of the whole tumor if it does not enhance. All of it is then the surgeon's target, not just a core."""
    if tumor.volume_ml(Region.ENHANCING) >= _LEAST_ENHANCING_ML:
        return None
    return _site_of(brain_map, tumor, Region.WHOLE.mask(tumor.voxels), tumor.grid)


def lesion_sites(brain_map: BrainMap, tumor: Tumor, lesions: Sequence[Lesion]) -> tuple[Site, ...]:
    """The site of each lesion."""
    return tuple(replace(_site_of(brain_map, tumor, each.labels > 0, each.grid), basis=each.basis) for each in lesions)


def _site_of(brain_map: BrainMap, tumor: Tumor, inside: np.ndarray, grid: Grid) -> Site:
    """The site of `inside`, which lies on `grid` and is a part of the tumor."""
    indices = np.argwhere(inside)[:, ::-1]
    volume_ml = len(indices) * grid.voxel_ml
    sample = indices[:: 1 + len(indices) // _MOST_SAMPLES]
    points = grid.points(sample)
    in_template = brain_map.in_template(points)
    leftward_mm = in_template[:, 0]

    atlas = brain_map.required_atlas()
    parcels = _shares(atlas.parcels_at(points))
    lobes: defaultdict[Lobe, float] = defaultdict(float)
    for parcel, share in parcels.items():
        lobes[parcel.lobe] += share

    surface = PointSet(grid.points(surface_voxels(inside)))
    structures = {}
    for structure, obstacle in brain_map.structure_obstacles.items():
        within = atlas.holds(structure, points)
        if within.any():
            structures[structure] = Nearness(0.0, side_of(leftward_mm[within]))
            continue
        distance_mm, nearest = surface.nearest(obstacle)
        side = "left" if structure.is_language_area else side_of(brain_map.in_template(surface.points[[nearest]])[:, 0])
        structures[structure] = Nearness(distance_mm, side)

    pieces, _ = ndimage.label(inside, TOUCHING)
    ventricles = brain_map.tissue_obstacles.get(Tissue.VENTRICLES)
    depth_mm, _ = surface.nearest(brain_map.outside)
    is_on_midline = np.median(np.abs(leftward_mm)) < _SIDE_IN_DOUBT_MM
    return Site(
        volume_ml=volume_ml,
        centre=points.mean(0),
        centre_in_template=in_template.mean(0),
        side=tumor.side_around(points, brain_map) if is_on_midline else side_of(leftward_mm),
        lobes=dict(sorted(lobes.items(), key=lambda item: -item[1])),
        gyri={parcel: share for parcel, share in parcels.items() if share >= _LEAST_GYRUS_SHARE},
        depth_mm=max(0.0, depth_mm - float(grid.spacing.min()) / 2),
        crosses_midline=_crosses_midline(pieces[*sample.T[::-1]], leftward_mm, volume_ml / len(sample)),
        ventricle_distance_mm=round(surface.nearest(ventricles)[0], 1) if ventricles else None,
        structures=dict(sorted(structures.items(), key=lambda item: item[1].distance_mm)),
    )


def _shares(values: np.ndarray) -> dict[Parcel, float]:
    """Largest first."""
    counts = Counter(values.tolist())
    return {Parcel(value): count / counts.total() for value, count in counts.most_common()}


def _crosses_midline(piece_of_point: np.ndarray, leftward_mm: np.ndarray, point_ml: float) -> bool:
    """Whether one connected piece lies on both sides. Two lesions, one in each hemisphere, cross nothing."""
    totals = np.bincount(piece_of_point)
    on_left = np.bincount(piece_of_point, leftward_mm > _BEYOND_MIDLINE_MM)
    on_right = np.bincount(piece_of_point, leftward_mm < -_BEYOND_MIDLINE_MM)
    lesser = np.minimum(on_left, on_right)
    return bool(np.any((lesser * point_ml >= _LEAST_CROSSING_ML) | (lesser > _LEAST_CROSSING_SHARE * totals)))
