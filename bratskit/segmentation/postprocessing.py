"""From probabilities to labels: nothing outside the brain, no specks, and no enhancement that is in doubt."""

import cc3d
import numpy as np
import SimpleITK as sitk

from bratskit.segmentation.labels import Label, likeliest_labels
from bratskit.segmentation.removed import Removed, RemovedComponent
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, labels_on, resample

SMALLEST_COMPONENT_ML = 0.1
# A smaller component is kept if this much of it enhances. The rim of a 5 mm ring has about 0.05 mL.
SMALLEST_ENHANCING_ML = 0.015
# A spot of up to this size, away from the tumor and without enhancement, needs a voxel that the network is sure of.
# Both limits were set on 28 training cases.
_LARGEST_FAINT_SPOT_ML = 3.0
_SURE = 0.98


def clean_labels(probabilities: np.ndarray, brain: np.ndarray, grid: Grid) -> tuple[np.ndarray, Removed]:
    """The labels for probabilities (necrosis, edema, enhancing; z, y, x), and what was taken out of them."""
    labels = likeliest_labels(probabilities)
    box = boxes.bounding_box(labels)
    if not box:
        return labels, Removed()
    part = labels[box]
    outside = part[~brain[box]]
    part[~brain[box]] = 0
    specks = _remove_specks(part, probabilities[:, *box].sum(0) >= _SURE, grid.cropped(box))
    outside_ml = round(np.count_nonzero(outside) * grid.voxel_ml, 3)
    enhancing_outside_ml = round(np.count_nonzero(outside == Label.ENHANCING) * grid.voxel_ml, 3)
    return labels, Removed(specks, outside_ml, enhancing_outside_ml)


def _remove_specks(labels: np.ndarray, is_sure: np.ndarray, grid: Grid) -> tuple[RemovedComponent, ...]:
    """Clear the smallest and the faintest components in place. Returns them, the most enhancing first."""
    components = cc3d.connected_components(labels > 0)
    statistics = cc3d.statistics(components, no_slice_conversion=True)
    volumes = statistics["voxel_counts"] * grid.voxel_ml
    enhancing = np.bincount(components[labels == Label.ENHANCING], minlength=len(volumes)) * grid.voxel_ml
    is_speck = (volumes.round(5) < SMALLEST_COMPONENT_ML) & (enhancing.round(5) < SMALLEST_ENHANCING_ML)
    is_faint = np.bincount(components[is_sure], minlength=len(volumes)) == 0
    is_minor = volumes < min(_LARGEST_FAINT_SPOT_ML, volumes[1:].max(initial=0))
    is_speck |= is_faint & is_minor & (enhancing == 0)
    is_speck[0] = False
    labels[is_speck[components]] = 0
    centres = grid.points(statistics["centroids"][:, ::-1]).round(1).tolist()
    specks = [
        RemovedComponent(round(volumes[i], 3), round(enhancing[i], 3), tuple(centres[i]))
        for i in np.flatnonzero(is_speck)
    ]
    return tuple(sorted(specks, key=lambda speck: (-(speck.enhancing_ml or 0), -speck.volume_ml)))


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
