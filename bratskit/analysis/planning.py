"""Geometry for planning: margins, the scalp, and what a straight trajectory meets."""

from collections.abc import Callable, Mapping
from itertools import groupby
from typing import Any

import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from scipy.spatial import KDTree

from bratskit.base.choices import DISCLAIMER
from bratskit.base.errors import BratsError
from bratskit.segmentation.labels import Label, Region, require_parts
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, flip_ras_lps, labels_on, resample

NOT_ASSESSED = "Vessels and eloquent areas were not assessed: no structure is marked as one to avoid."
MAX_MARGIN_MM = 50
_MAX_LENGTH_MM = 500
_STEP_MM = 0.1
_SCALP_MM = 2.0
_COARSEST_MARGIN_VOXEL_MM = 1.05
# In voxels. With this much, 5 mm around balls of 8 and 15 mm radius has the true volume to 1% on 1 mm voxels.
_SURFACE_BEYOND_CENTRES = 0.2

# The distance in mm from each point (n, 3) to a structure; zero inside it.
Obstacle = Callable[[np.ndarray], np.ndarray]


def margin_around(mask: sitk.Image, region: Region, margin_mm: float, brain: sitk.Image) -> sitk.Image:
    """The region and all brain within a distance of its surface.

    The result lies on a part of the mask's grid, with thick slices divided into layers of about 1 mm or less, so
    that the margin is as wide above and below as it is within a slice.
    """
    if not 0 <= margin_mm <= MAX_MARGIN_MM:
        raise BratsError(f"A margin is 0 to {MAX_MARGIN_MM} mm wide.")
    voxels = sitk.GetArrayViewFromImage(mask)
    if region is not Region.WHOLE:
        require_parts(voxels, f"A margin around the {region.key} region")
    in_region = region.mask(voxels)
    tight = boxes.bounding_box(in_region)
    if not tight:
        raise BratsError(f"The mask has no {region.key} region to put a margin around.")

    whole_grid = Grid.of(mask)
    box = whole_grid.box_around(whole_grid.cropped(tight).with_margin(margin_mm + 1).corners())
    part = whole_grid.cropped(box)
    grid = _subdivided(part)
    inside = labels_on(part.image(in_region[box]), grid)

    to_centres = sitk.SignedMaurerDistanceMap(inside, squaredDistance=False, useImageSpacing=True)
    reach_mm = margin_mm + _SURFACE_BEYOND_CENTRES * grid.spacing.min()
    is_near = sitk.GetArrayViewFromImage(to_centres) <= reach_mm
    in_brain = sitk.GetArrayFromImage(resample(sitk.Cast(brain > 0, sitk.sitkFloat32), grid)) >= 0.5
    return grid.image((is_near & in_brain) | (sitk.GetArrayViewFromImage(inside) > 0))


def _subdivided(grid: Grid) -> Grid:
    """Each coarse voxel is cut into an odd number of layers, so that the middle one keeps its centre."""
    layers = np.ceil(grid.spacing / _COARSEST_MARGIN_VOXEL_MM).astype(int)
    layers[layers % 2 == 0] += 1
    return grid.with_spacing(grid.spacing / layers)


def scalp_of(head: sitk.Image) -> sitk.Image:
    """Everything inside the skin of an image with a skull, at 2 mm."""
    grid = Grid.of(head).with_spacing(_SCALP_MM)
    voxels = sitk.GetArrayFromImage(resample(head, grid, pixel_type=sitk.sitkFloat32))
    air, bright = np.quantile(voxels, [0.05, 0.95])
    tissue = ndimage.binary_opening(voxels > air + 0.15 * (bright - air))
    components, _ = ndimage.label(tissue)
    largest = components == np.bincount(components[tissue]).argmax()
    # Bone and sinuses are as dark as air; wherever a slice encloses them, they are head.
    for axis in range(3):
        largest = np.stack([ndimage.binary_fill_holes(plane) for plane in np.moveaxis(largest, axis, 0)], axis)
    return grid.image(largest)


def mask_obstacle(mask: sitk.Image) -> Obstacle:
    """Distances to the nearest face of the mask's voxels, not to their centres."""
    voxels = sitk.GetArrayViewFromImage(mask) != 0
    box = boxes.bounding_box(voxels)
    if not box:
        raise BratsError("A structure to avoid is empty.")
    grid, inside = Grid.of(mask).cropped(box), voxels[box]
    centres = np.argwhere(inside & ~ndimage.binary_erosion(inside))[:, ::-1] * grid.spacing
    tree = KDTree(centres)

    def distances(points: np.ndarray) -> np.ndarray:
        local = grid.indices(points) * grid.spacing
        nearest = centres[tree.query(local, list(range(1, min(16, len(centres)) + 1)))[1]]
        gaps = (np.abs(nearest - local[:, None]) - grid.spacing / 2).clip(min=0)
        return np.linalg.norm(gaps, axis=2).min(1) * ~grid.values_at(inside, points)

    return distances


def trajectory(
    mask: sitk.Image,
    entry: np.ndarray,
    target: np.ndarray,
    radius_mm: float = 1.0,
    avoid: Mapping[str, Obstacle] | None = None,
) -> dict[str, Any]:
    """Plain data for JSON, for two points in LPS. Depths run from the entry; a clearance of 0 or less is a hit."""
    length = float(np.linalg.norm(target - entry))
    if not 1 <= length <= _MAX_LENGTH_MM:
        raise BratsError(f"The entry and the target must lie 1 to {_MAX_LENGTH_MM} mm apart.")
    if not Grid.of(mask).covers(target):
        raise BratsError("The target lies outside the image. Points are RAS, in mm, as Slicer shows them.")
    depths = np.linspace(0, length, round(length / _STEP_MM) + 1)
    points = entry + np.outer(depths / length, target - entry)
    labels = Grid.of(mask).values_at(sitk.GetArrayViewFromImage(mask), points)
    runs = [
        (value, [depth for _, depth in run])
        for value, run in groupby(zip(labels, depths, strict=True), lambda pair: pair[0])
    ]
    in_tumor = Region.WHOLE.mask(labels)
    clearances = []
    for name, obstacle in (avoid or {}).items():
        distances = obstacle(points)
        clearance = round(float(distances.min() - radius_mm), 1)
        clearances.append(
            {"structure": name, "clearance_mm": clearance, "at_depth_mm": round(depths[distances.argmin()], 1)}
        )
    return {
        "entry_ras_mm": flip_ras_lps(entry).round(2).tolist(),
        "target_ras_mm": flip_ras_lps(target).round(2).tolist(),
        "length_mm": round(length, 1),
        "depth_to_tumor_mm": round(depths[in_tumor.argmax()], 1) if in_tumor.any() else None,
        "crosses": [
            {"label": Label(v).key, "from_mm": round(run[0], 1), "to_mm": round(run[-1], 1)} for v, run in runs if v
        ],
        "instrument_radius_mm": radius_mm,
        "clearances": clearances,
        "note": "Only the structures listed were assessed." if clearances else NOT_ASSESSED,
        "notice": DISCLAIMER,
    }


def describe_trajectory(plan: dict[str, Any]) -> list[str]:
    depth = plan["depth_to_tumor_mm"]
    crossed = ", ".join(f"{run['label']} {run['from_mm']} to {run['to_mm']} mm" for run in plan["crosses"])
    return [
        f"Length {plan['length_mm']} mm; "
        + ("it does not reach the tumor." if depth is None else f"tumor from {depth} mm deep."),
        *([f"Crosses {crossed}."] if crossed else []),
        *(
            f"{'HITS' if c['clearance_mm'] <= 0 else 'Clears'} {c['structure']}: "
            f"{c['clearance_mm']} mm, at {c['at_depth_mm']} mm deep."
            for c in plan["clearances"]
        ),
        plan["note"],
    ]
