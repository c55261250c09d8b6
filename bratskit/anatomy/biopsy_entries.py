"""Ranking the places on the brain's surface from which a needle could reach a target."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from bratskit.anatomy.biopsy_target import Target
from bratskit.anatomy.brain_map import BrainMap, Tissue
from bratskit.anatomy.distances import Obstacle, surface_voxels
from bratskit.anatomy.names import CRITICAL_STRUCTURES, Lobe, Parcel
from bratskit.anatomy.route import DEEP_PARCELS, SINUS_MM, is_outside_tissue, under_the_occiput, under_the_vault
from bratskit.spatial.geometry import Grid

# The cutting window of a common side-cutting needle. Its middle is put on the target.
WINDOW_MM = 10.0
_SURFACE_VOXEL_MM = 3.0
_SKULL_SMOOTHING_MM = 7.0
# How much longer than the shortest path the others are. The longer ones are tried only if the shorter do not do.
_DETOURS_MM = ((0, 45), (45, 90))
_ENTRIES = 3
# Entries closer than this would share a burr hole.
_APART_MM = 15
_MOST_CANDIDATES = 900
# Distances to the user's own structures are exact, and several times as slow.
_MOST_CANDIDATES_WITH_OWN = 350
_STEP_MM = 1.25
# Beyond this, a drill skids on the skull.
_STEEPEST_DEGREES = 55

# Costs are in millimetres of path: a hit on a vessel is worth any detour, and 10 degrees are worth 4 mm.
_COST_OF_DEGREE = 0.4
_COST_OF_WINDOW_MM_OUTSIDE = 4.0
_COST_OF_SULCUS_MM = 4.0
_COST_OF_DEEP_MM = 1.5
_COST_OF_OTHER_HEMISPHERE = 400.0


@dataclass(frozen=True)
class _Hazard:
    """The cost rises from nothing at `safe_mm` to `near_cost` at contact, where `hit_cost` is added."""

    safe_mm: float
    near_cost: float
    hit_cost: float

    def cost(self, clearance_mm: np.ndarray) -> np.ndarray:
        nearness = (1 - clearance_mm / self.safe_mm).clip(0, 1)
        # Sampling is coarse, so a near miss counts as a hit.
        return self.near_cost * nearness + np.where(clearance_mm < _STEP_MM / 2, self.hit_cost, 0)


_OWN_STRUCTURE = _Hazard(safe_mm=4, near_cost=30, hit_cost=200)
_CRITICAL_STRUCTURE = _Hazard(safe_mm=7, near_cost=30, hit_cost=50)
_OTHER_STRUCTURE = _Hazard(safe_mm=3, near_cost=5, hit_cost=5)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A point on the brain's surface (LPS). The angle is that between the path and the skull's normal."""

    point: np.ndarray
    angle_degrees: float
    window_mm: float
    cost: float


def best_entries(
    brain_map: BrainMap, labels: sitk.Image, target: Target, radius_mm: float, avoid: Mapping[str, Obstacle]
) -> list[Candidate]:
    """Up to three entries that lie apart, best first."""
    points, normals = _reachable_surface(brain_map, target.point)
    lengths = np.linalg.norm(points - target.point, axis=1)
    outward = (points - target.point) / lengths[:, None].clip(min=1e-6)
    angles = np.degrees(np.arccos((outward * normals).sum(1).clip(-1, 1)))
    is_usable = (angles <= _STEEPEST_DEGREES) & (lengths >= 1)
    if not is_usable.any():
        return []
    detours = lengths - lengths[is_usable].min()

    def candidates_among(tried: np.ndarray) -> list[Candidate]:
        tried = tried[:: 1 + len(tried) // (_MOST_CANDIDATES_WITH_OWN if avoid else _MOST_CANDIDATES)]
        windows = _window_in_tissue(labels, target, outward[tried])
        costs = lengths[tried] + _COST_OF_DEGREE * angles[tried] + _COST_OF_WINDOW_MM_OUTSIDE * (WINDOW_MM - windows)
        costs += _cost_of_paths(brain_map, target.point, outward[tried], lengths[tried], radius_mm, avoid)
        return list(map(Candidate, points[tried], angles[tried].tolist(), windows.tolist(), costs.tolist()))

    candidates = []
    for least_mm, most_mm in _DETOURS_MM:
        if len(tried := np.flatnonzero(is_usable & (detours >= least_mm) & (detours < most_mm))):
            candidates += candidates_among(tried)
        chosen = _cheapest_apart(candidates)
        if len(chosen) == _ENTRIES and chosen[-1].cost < _OWN_STRUCTURE.hit_cost:
            break
    return chosen


def _cheapest_apart(candidates: list[Candidate]) -> list[Candidate]:
    chosen: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda candidate: candidate.cost):
        if all(np.linalg.norm(candidate.point - other.point) >= _APART_MM for other in chosen):
            chosen.append(candidate)
        if len(chosen) == _ENTRIES:
            break
    return chosen


def _reachable_surface(brain_map: BrainMap, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points on the brain's surface under which a burr hole can be made, and the skull's normals there."""
    factor = round(_SURFACE_VOXEL_MM)
    coarse = sitk.BinShrink(brain_map.mask(Tissue.BRAIN) * 255, [factor] * 3)
    grid = Grid.of(coarse)
    fullness = sitk.GetArrayFromImage(coarse).astype(np.float32)
    indices = surface_voxels(ndimage.binary_fill_holes(fullness > 127))
    smooth = ndimage.gaussian_filter(fullness, _SKULL_SMOOTHING_MM / _SURFACE_VOXEL_MM, mode="constant")
    inward = np.column_stack([slope[*indices.T[::-1]] for slope in np.gradient(smooth)[::-1]]) @ grid.direction.T
    normals = -inward / np.linalg.norm(inward, axis=1, keepdims=True).clip(min=1e-9)
    # The outermost voxels' centres lie half a voxel below the surface.
    points = grid.points(indices) + normals * _SURFACE_VOXEL_MM / 2

    in_template = brain_map.in_template(points)
    lobe = Parcel(brain_map.atlas.parcels_at(target[None])[0]).lobe if brain_map.atlas else None
    is_reachable = under_the_vault(in_template)
    if lobe is Lobe.CEREBELLUM:
        is_reachable = under_the_occiput(in_template)
    elif lobe is Lobe.BRAINSTEM:
        is_reachable |= under_the_occiput(in_template)
    is_reachable &= np.abs(in_template[:, 0]) >= SINUS_MM + _SURFACE_VOXEL_MM
    return points[is_reachable], normals[is_reachable]


def _window_in_tissue(labels: sitk.Image, target: Target, directions: np.ndarray) -> np.ndarray:
    """For each direction, how many mm of the window lie in the target's tissue."""
    steps = 50
    offsets = ((np.arange(steps) + 0.5) / steps - 0.5) * WINDOW_MM
    points = (target.point + directions[:, None] * offsets[:, None]).reshape(-1, 3)
    along = Grid.of(labels).values_at(sitk.GetArrayViewFromImage(labels), points)
    return target.region.mask(along).reshape(-1, steps).mean(1) * WINDOW_MM


def _cost_of_paths(
    brain_map: BrainMap,
    target: np.ndarray,
    outward: np.ndarray,
    lengths: np.ndarray,
    radius_mm: float,
    avoid: Mapping[str, Obstacle],
) -> np.ndarray:
    """What each path risks, from the needle's tip to just outside the brain."""
    heights = np.arange(-WINDOW_MM / 2, lengths.max() + _SURFACE_VOXEL_MM, _STEP_MM)
    path_of, step_of = np.nonzero(heights < lengths[:, None] + _SURFACE_VOXEL_MM)
    points = target + outward[path_of] * heights[step_of, None]
    starts = np.flatnonzero(step_of == 0)

    def least(values: np.ndarray) -> np.ndarray:
        return np.minimum.reduceat(values, starts)

    def length_where(condition: np.ndarray) -> np.ndarray:
        return np.bincount(path_of, condition) * _STEP_MM

    hazards = [(obstacle, _OWN_STRUCTURE) for obstacle in brain_map.tissue_obstacles.values()]
    for structure, obstacle in brain_map.structure_obstacles.items():
        hazards.append((obstacle, _CRITICAL_STRUCTURE if structure in CRITICAL_STRUCTURES else _OTHER_STRUCTURE))
    costs = np.zeros(len(lengths))
    for obstacle, hazard in hazards:
        costs += hazard.cost(least(obstacle.roughly(points, hazard.safe_mm + radius_mm)) - radius_mm)
    for own in avoid.values():
        costs += _OWN_STRUCTURE.cost(least(own(points)) - radius_mm)

    is_below_surface = heights[step_of] < lengths[path_of] - 2 * _SURFACE_VOXEL_MM
    costs += _COST_OF_SULCUS_MM * length_where(is_outside_tissue(brain_map, points) & is_below_surface)
    if brain_map.atlas:
        costs += _COST_OF_DEEP_MM * length_where(np.isin(brain_map.atlas.parcels_at(points), DEEP_PARCELS))
    target_side = np.sign(brain_map.in_template(target[None])[0, 0])
    entry_sides = np.sign(brain_map.in_template(target + outward * lengths[:, None])[:, 0])
    return costs + np.where(entry_sides == target_side, 0, _COST_OF_OTHER_HEMISPHERE)
