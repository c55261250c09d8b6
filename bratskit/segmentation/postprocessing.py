"""From probabilities to labels: nothing outside the brain, no specks, and no enhancement that is in doubt."""

import cc3d
import numpy as np
import SimpleITK as sitk

from bratskit.segmentation.labels import TUMOR_PARTS, Label, Region, likeliest_labels
from bratskit.segmentation.removed import Removed, RemovedComponent
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, labels_on, resample

_SMALLEST_COMPONENT_ML = 0.1
# A smaller component is kept if this much of it enhances. The rim of a 5 mm ring has about 0.05 mL.
_SMALLEST_ENHANCING_ML = 0.015
# A spot of up to this size, away from the tumor, needs a voxel that the network is sure of. Less is asked of
# enhancement, which may be a recurrence. The limits were set on training cases.
_LARGEST_FAINT_SPOT_ML = 3.0
_SURE = 0.98
_SURE_OF_ENHANCEMENT = 0.9
# On a fine grid, the probabilities of a whole tumor would take hundreds of megabytes.
_SLICES_AT_ONCE = 16


class _Pieces:
    """A mask's connected pieces. Arrays of their volumes begin with a zero for the background."""

    def __init__(self, mask: np.ndarray, grid: Grid) -> None:
        self.numbers, self._count = cc3d.connected_components(mask, return_N=True)
        self._voxel_ml = grid.voxel_ml
        self.volumes_ml = self.ml_of(mask)

    def ml_of(self, voxels: np.ndarray) -> np.ndarray:
        counts = np.bincount(self.numbers[voxels], minlength=self._count + 1)
        counts[0] = 0
        return (counts * self._voxel_ml).round(5)


def clean_labels(probabilities: np.ndarray, brain: np.ndarray, grid: Grid) -> tuple[np.ndarray, Removed]:
    """The labels for probabilities (necrosis, edema, enhancing; z, y, x), and what was taken out of them.

    Where a voxel is given another part of the tumor, its probabilities are changed in place to agree.
    """
    labels = likeliest_labels(probabilities)
    box = boxes.bounding_box(labels)
    if not box:
        return labels, Removed()
    part, chances, part_grid = labels[box], probabilities[:, *box], grid.cropped(box)
    outside = part[~brain[box]]
    part[~brain[box]] = 0
    pieces = _Pieces(part > 0, part_grid)
    specks = _remove_specks(part, chances.sum(0), pieces, part_grid)
    _merge_faint_islands(part, chances, (pieces.volumes_ml >= _LARGEST_FAINT_SPOT_ML)[pieces.numbers], part_grid)
    outside_ml = round(np.count_nonzero(outside) * grid.voxel_ml, 3)
    enhancing_outside_ml = round(np.count_nonzero(outside == Label.ENHANCING) * grid.voxel_ml, 3)
    return labels, Removed(specks, outside_ml, enhancing_outside_ml)


def _remove_specks(labels: np.ndarray, chance: np.ndarray, pieces: _Pieces, grid: Grid) -> tuple[RemovedComponent, ...]:
    """Clear the smallest and the faintest pieces in place. Returns them, the most enhancing first."""
    volumes = pieces.volumes_ml
    enhancing = pieces.ml_of(labels == Label.ENHANCING)
    is_tiny = (volumes < _SMALLEST_COMPONENT_ML) & (enhancing < _SMALLEST_ENHANCING_ML)
    sure_ml = np.where(enhancing > 0, pieces.ml_of(chance >= _SURE_OF_ENHANCEMENT), pieces.ml_of(chance >= _SURE))
    is_minor = volumes < min(_LARGEST_FAINT_SPOT_ML, volumes.max())
    is_speck = (volumes > 0) & (is_tiny | (is_minor & (sure_ml == 0)))
    if not is_speck.any():
        return ()
    labels[is_speck[pieces.numbers]] = 0
    centroids = cc3d.statistics(pieces.numbers, no_slice_conversion=True)["centroids"]
    centres = grid.points(centroids[:, ::-1]).round(1).tolist()
    specks = [
        RemovedComponent(round(volumes[i], 3), round(enhancing[i], 3), tuple(centres[i]))
        for i in np.flatnonzero(is_speck)
    ]
    return tuple(sorted(specks, key=lambda speck: (-(speck.enhancing_ml or 0), -speck.volume_ml)))


def _merge_faint_islands(labels: np.ndarray, chances: np.ndarray, is_in_mass: np.ndarray, grid: Grid) -> None:
    """Within a large mass, a faint speck of enhancement or of core is most often noise, and gets the next best part."""
    parts = np.array(TUMOR_PARTS, np.uint8)
    for region in (Region.ENHANCING, Region.CORE):
        inside = np.array(region.holds_parts)
        islands = _Pieces(region.mask(labels) & is_in_mass, grid)
        is_faint = islands.ml_of(chances[inside].sum(0) >= _SURE_OF_ENHANCEMENT) == 0
        is_speck = (islands.volumes_ml > 0) & (islands.volumes_ml < _SMALLEST_COMPONENT_ML)
        where = np.nonzero((is_faint & is_speck)[islands.numbers])
        best = chances[:, *where].argmax(0)
        next_best = np.flatnonzero(~inside)[chances[:, *where][~inside].argmax(0)]
        chances[best, *where], chances[next_best, *where] = chances[next_best, *where], chances[best, *where]
        labels[where] = parts[next_best]


def labels_on_grid(labels: np.ndarray, probabilities: np.ndarray, grid: Grid, target: Grid) -> np.ndarray:
    """The labels on another grid. Between voxels the probabilities decide, which leaves no 1 mm stair-steps."""
    result = np.zeros(target.shape, np.uint8)
    box = boxes.bounding_box(labels)
    if not box:
        return result
    box = boxes.grow(box, 2, grid.shape)
    part = grid.cropped(box)
    target_box = target.box_around(part.corners())
    if target.contains_lattice(part):
        result[target_box] = sitk.GetArrayFromImage(labels_on(part.image(labels[box]), target.cropped(target_box)))
        return result
    kept = probabilities[:, *box] * ((labels[box] > 0) | (likeliest_labels(probabilities[:, *box]) == 0))
    channels = [part.image(channel) for channel in kept]
    slices, *plane = target_box
    for start in range(slices.start, slices.stop, _SLICES_AT_ONCE):
        slab = (slice(start, min(start + _SLICES_AT_ONCE, slices.stop)), *plane)
        moved = [sitk.GetArrayFromImage(resample(channel, target.cropped(slab))) for channel in channels]
        result[slab] = likeliest_labels(np.stack(moved))
    return result
