"""What the click network sees around a click: the images, the present mask, and the clicks so far."""

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np
import SimpleITK as sitk

from bratskit.preprocessing.normalisation import Normalisation, normalise
from bratskit.segmentation.architectures import CLASSES, CLICK_REACH_MM
from bratskit.segmentation.clicks import Click
from bratskit.segmentation.labels import LABEL_OF_CLASS, Label
from bratskit.spatial import boxes
from bratskit.spatial.boxes import Box
from bratskit.spatial.geometry import Grid
from bratskit.study.sequences import Sequence

if TYPE_CHECKING:
    from torch import Tensor

# The network's class for each label. It was fitted to see an outline without parts as edema, and of its classes
# necrosis looks most like a cavity.
CLASS_OF_LABEL = np.zeros(max(Label) + 1, np.uint8)
CLASS_OF_LABEL[LABEL_OF_CLASS] = range(CLASSES)
CLASS_OF_LABEL[Label.UNSPECIFIED] = CLASS_OF_LABEL[Label.EDEMA]
CLASS_OF_LABEL[Label.CAVITY] = CLASS_OF_LABEL[Label.NECROSIS]
# Points of a scribble that lie closer than this add nothing to its map.
_SCRIBBLE_STEP_MM = 2


def normalised(sequences: Mapping[Sequence, sitk.Image], box: Box | None = None) -> dict[Sequence, sitk.Image]:
    """Each aligned sequence normalised over all of its brain, and then cut to the box if there is one."""

    def one(image: sitk.Image) -> sitk.Image:
        voxels = sitk.GetArrayViewFromImage(image)
        values = np.zeros(voxels.shape, np.float32)
        normalise(voxels, voxels != 0, Normalisation.VOLUME, values)
        part = box or boxes.whole(voxels.shape)
        return Grid.of(image).cropped(part).image(values[part])

    with ThreadPoolExecutor() as pool:
        return dict(zip(sequences, pool.map(one, sequences.values()), strict=True))


def image_channels(sequences: Mapping[Sequence, sitk.Image], box: Box) -> np.ndarray:
    """The `normalised` sequences (4, z, y, x) in a box, which may reach beyond their grid."""
    channels = np.zeros((len(Sequence), *boxes.shape_of(box)), np.float32)
    for channel, sequence in zip(channels, Sequence, strict=True):
        if sequence in sequences:
            voxels = sitk.GetArrayViewFromImage(sequences[sequence])
            inside = boxes.grow(box, 0, voxels.shape)
            channel[boxes.relative_to(inside, box)] = voxels[inside]
    return channels


def mask_channels(classes: np.ndarray) -> np.ndarray:
    """One channel for each of the tumor's parts (3, z, y, x)."""
    return np.stack([classes == number for number in range(1, CLASSES)])


def shaded_by[T: (np.ndarray, "Tensor")](mask: T, probabilities: T) -> T:
    """The mask's channels, with how sure the segmenting network was of each part. Errors follow its lines of doubt.

    The roots spread out the probabilities near 0 and 1, where most errors lie. A mask is its own shading.
    """
    sureness = (1 + probabilities ** (1 / 3) - (1 - probabilities) ** (1 / 3)) / 2
    return (mask + sureness) / 2


def click_channels(clicks: Iterable[Click], window: Grid) -> np.ndarray:
    """For each class (4, z, y, x), a map that is 1 where the user asked for it and fades with the distance."""
    channels = np.zeros((CLASSES, *window.shape), np.float32)
    for click in clicks:
        points = np.array(click.points)
        _, kept = np.unique(points // _SCRIBBLE_STEP_MM, axis=0, return_index=True)
        distances = np.full(window.shape, np.inf, np.float32)
        for point in points[kept]:
            np.minimum(distances, window.distances_mm(point), out=distances)
        channel = channels[CLASS_OF_LABEL[click.label or 0]]
        np.maximum(channel, np.exp(distances / -CLICK_REACH_MM), out=channel)
    return channels
