"""Mending a mask where the user clicks."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import cc3d
import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from bratskit.base.choices import Device, Model
from bratskit.base.errors import BratsError
from bratskit.inference.devices import choose_device, load_runtime
from bratskit.segmentation.click_input import CLASS_OF_LABEL, click_channels, image_channels, mask_channels, shaded_by
from bratskit.segmentation.clicks import WINDOW_MM, Click
from bratskit.segmentation.labels import Label
from bratskit.segmentation.probabilities import probabilities_on
from bratskit.segmentation.weights import load_weights, shipped_weights
from bratskit.spatial import boxes
from bratskit.spatial.boxes import Box
from bratskit.spatial.geometry import Grid, labels_on, resample
from bratskit.spatial.smooth_labels import smooth_labels_on
from bratskit.study.sequences import Sequence

# A longer scribble is mended in pieces, so that each of its points has context on every side.
_LONGEST_STROKE_MM = 40
_CONNECTIVITY = 6
# A voxel takes the clicked label where that has this much of the chance, and more than its present label has.
# On 36 training cases, looser limits gained no more, and let twice as many clicks do harm.
_LEAST_CHANCE = 0.4


class Mender:
    """Keeps the click network loaded. On the CPU it needs no torch.

    Example:
        >>> click = Click(((-104.0, 96.0, 71.0),), Label.ENHANCING)
        >>> mended = Mender().mend(normalised(result.prepared.images()), result.labels, (click,))  # doctest: +SKIP
    """

    def __init__(self, device: Device | str = Device.CPU, weights: Path | None = None) -> None:
        self._weights = load_weights(weights, True) if weights else shipped_weights(Model.UNET3D, True)
        self._runtime = load_runtime(self._weights.parameters, choose_device(Device(device))[0])

    def mend(
        self,
        sequences: Mapping[Sequence, sitk.Image],
        labels: sitk.Image,
        clicks: tuple[Click, ...],
        protected: sitk.Image | None = None,
        probabilities: sitk.Image | None = None,
    ) -> sitk.Image:
        """The mask after the last of the clicks. Each voxel that changes takes its label, and is joined to it.

        Args:
            sequences: The `normalised` sequences on one 1 mm grid, zero wherever they show no brain.
            labels: The present mask, on any grid. The result lies on the same one.
            clicks: The user's clicks, oldest first. The mask already reflects all but the last.
            protected: Non-zero where nothing may change, such as the user's own strokes. On any grid.
            probabilities: Those of the network that made the mask, as an exam keeps them. On any grid.
        """
        click = clicks[-1]
        points = click.points_in(Grid.of(labels))
        if click.label and not any(_values_at(image, points).any() for image in sequences.values()):
            raise BratsError("That point lies outside the brain.")
        if Sequence.T1CE not in sequences:
            # The mask then has no parts for them to describe.
            probabilities = None
        mended = sitk.Cast(labels, sitk.sitkUInt8)
        for stroke in _strokes(points):
            mended = self._mend_stroke(sequences, mended, clicks, stroke, protected, probabilities)
        return mended

    def _mend_stroke(
        self,
        sequences: Mapping[Sequence, sitk.Image],
        labels: sitk.Image,
        clicks: tuple[Click, ...],
        stroke: np.ndarray,
        protected: sitk.Image | None,
        probabilities: sitk.Image | None,
    ) -> sitk.Image:
        label = clicks[-1].label
        image_grid = Grid.of(next(iter(sequences.values())))
        box = _box_around(stroke, image_grid)
        window = image_grid.cropped(box)
        before = sitk.GetArrayFromImage(smooth_labels_on(labels, window))
        images = image_channels(sequences, box)
        mask = mask_channels(CLASS_OF_LABEL[before])
        if probabilities is not None:
            mask = shaded_by(mask, probabilities_on(probabilities, window))
        chances = self._chances(images, mask, click_channels(clicks, window))

        def mended(present: np.ndarray, grid: Grid, chances: np.ndarray, is_free: np.ndarray) -> np.ndarray:
            clicked = _voxels_at(stroke, grid)
            proposal = _proposal(present, chances, label)
            # Only the user draws a cavity, so only a click on it may take from it.
            if Label.CAVITY not in present[clicked]:
                is_free = is_free & (present != Label.CAVITY)
            proposal = np.where(is_free, proposal, present)
            proposal[clicked] = label or 0
            if protected is not None:
                is_protected = sitk.GetArrayFromImage(labels_on(protected, grid)) != 0
                proposal[is_protected] = present[is_protected]
            return np.where(_joined_to(proposal != present, clicked), proposal, present)

        # The change is found at 1 mm, and only its own box is worked out again on the mask's grid, which may be finer.
        in_brain = images.any(0) | (before > 0)
        changed = (mended(before, window, chances, in_brain) != before) | _voxels_at(stroke, window)
        near = boxes.grow(boxes.bounding_box(changed) or boxes.whole(window.shape), 2, window.shape)
        near_grid = window.cropped(near)
        reach = ndimage.binary_dilation(changed[near]) & in_brain[near]

        grid = Grid.of(labels)
        target_box = grid.box_around(np.vstack([near_grid.corners(), stroke]))
        target = grid.cropped(target_box)
        voxels = sitk.GetArrayFromImage(labels)
        moved = np.stack([sitk.GetArrayFromImage(resample(near_grid.image(c), target)) for c in chances[:, *near]])
        is_free = sitk.GetArrayFromImage(labels_on(near_grid.image(reach), target)) > 0
        voxels[target_box] = mended(voxels[target_box], target, moved, is_free)
        result = sitk.GetImageFromArray(voxels)
        result.CopyInformation(labels)
        return result

    def _chances(self, images: np.ndarray, mask: np.ndarray, clicks: np.ndarray) -> np.ndarray:
        network = self._weights.spec.network
        given = np.concatenate([images, mask, clicks], dtype=np.float32)
        return self._runtime.run({network.images: given[None]}, network.probabilities[:1])[0][0]


def _proposal(present: np.ndarray, chances: np.ndarray, asked: Label | None) -> np.ndarray:
    """The mask with the asked label wherever the network's answer (4, z, y, x) favours it. No other label is given."""
    proposal = present.copy()
    if asked is Label.UNSPECIFIED:
        proposal[(present == 0) & (chances[0] < 0.5)] = asked
        return proposal
    of_asked = chances[CLASS_OF_LABEL[asked or 0]]
    of_present = np.take_along_axis(chances, CLASS_OF_LABEL[present][None], 0)[0]
    proposal[(of_asked > _LEAST_CHANCE) & (of_asked > of_present)] = asked or 0
    return proposal


def _strokes(points: np.ndarray) -> Iterator[np.ndarray]:
    """The points, in runs that each fit well into one window."""
    if np.linalg.norm(np.ptp(points, axis=0)) <= _LONGEST_STROKE_MM:
        yield points
        return
    for half in np.array_split(points, 2):
        yield from _strokes(half)


def _box_around(points: np.ndarray, grid: Grid) -> Box:
    middle = (points.min(0) + points.max(0)) / 2
    starts = np.rint(grid.indices(middle)).astype(int)[::-1] - WINDOW_MM // 2
    return tuple(slice(start, start + WINDOW_MM) for start in starts.tolist())


def _values_at(image: sitk.Image, points: np.ndarray) -> np.ndarray:
    return Grid.of(image).values_at(sitk.GetArrayViewFromImage(image), points)


def _voxels_at(points: np.ndarray, grid: Grid) -> np.ndarray:
    indices = np.rint(grid.indices(points)).astype(int).clip(0, np.array(grid.size) - 1)
    mask = np.zeros(grid.shape, bool)
    mask[*indices.T[::-1]] = True
    return mask


def _joined_to(candidates: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    components, count = cc3d.connected_components(candidates | seeds, connectivity=_CONNECTIVITY, return_N=True)
    is_joined = np.zeros(count + 1, bool)
    is_joined[components[seeds]] = True
    return is_joined[components]
