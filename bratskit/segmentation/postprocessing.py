"""From probabilities to labels, as in the papers: nothing outside the brain, and no small components."""

from dataclasses import dataclass, replace

import cc3d
import numpy as np
import SimpleITK as sitk

from bratskit.segmentation.labels import Label, likeliest_labels
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, labels_on, resample

SMALLEST_COMPONENT_ML = 0.1


@dataclass(frozen=True)
class RemovedComponent:
    volume_ml: float
    enhancing_ml: float | None
    centre_lps_mm: tuple[float, ...]


@dataclass(frozen=True)
class Removed:
    components: tuple[RemovedComponent, ...] = ()
    outside_brain_ml: float = 0.0
    enhancing_outside_brain_ml: float | None = 0.0

    def without_parts(self) -> "Removed":
        """For a study with no T1ce, where enhancement is unknown."""
        return Removed(tuple(replace(c, enhancing_ml=None) for c in self.components), self.outside_brain_ml, None)


def clean_labels(probabilities: np.ndarray, brain: np.ndarray, grid: Grid) -> tuple[np.ndarray, Removed]:
    labels = likeliest_labels(probabilities)
    box = boxes.bounding_box(labels)
    if not box:
        return labels, Removed()
    part, part_grid = labels[box], grid.cropped(box)
    outside = part[~brain[box]]
    part *= brain[box]
    components = cc3d.connected_components(part > 0)
    statistics = cc3d.statistics(components, no_slice_conversion=True)
    volumes = statistics["voxel_counts"] * grid.voxel_ml
    enhancing = np.bincount(components[part == Label.ENHANCING], minlength=len(volumes)) * grid.voxel_ml
    is_small = volumes.round(5) < SMALLEST_COMPONENT_ML
    is_small[0] = False
    part[is_small[components]] = 0
    centres = part_grid.points(statistics["centroids"][:, ::-1]).round(1).tolist()
    small = [
        RemovedComponent(round(volumes[i], 3), round(enhancing[i], 3), tuple(centres[i]))
        for i in np.flatnonzero(is_small)
    ]
    outside_ml = (
        round(np.count_nonzero(voxels) * grid.voxel_ml, 3) for voxels in (outside, outside == Label.ENHANCING)
    )
    return labels, Removed(tuple(sorted(small, key=lambda c: (-(c.enhancing_ml or 0), -c.volume_ml))), *outside_ml)


def labels_on_grid(labels: np.ndarray, probabilities: np.ndarray, grid: Grid, target: Grid) -> np.ndarray:
    """The labels on another grid. Between voxels the probabilities decide, which leaves no 1 mm stair-steps."""
    result = np.zeros(target.shape, np.uint8)
    box = boxes.bounding_box(labels)
    if not box:
        return result
    box = boxes.grow(box, 2, grid.shape)
    part = grid.cropped(box)
    target_box = target.box_around(part.corners())
    target_part = target.cropped(target_box)
    if target.contains_lattice(part):
        result[target_box] = sitk.GetArrayFromImage(labels_on(part.image(labels[box]), target_part))
    else:
        kept = probabilities[:, *box] * ((labels[box] > 0) | (likeliest_labels(probabilities[:, *box]) == 0))
        moved = [sitk.GetArrayFromImage(resample(part.image(channel), target_part)) for channel in kept]
        result[target_box] = likeliest_labels(np.stack(moved))
    return result
