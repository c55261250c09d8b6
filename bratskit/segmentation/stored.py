"""What is kept of a run, in a result folder or a Slicer scene."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import SimpleITK as sitk

from bratskit.segmentation.labels import Label
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid
from bratskit.study.sequences import Sequence

BRAIN_MASK = "brain_mask"
_LEAST_STORED_PROBABILITY = 0.01
_LEVELS = 255


@dataclass(frozen=True)
class StoredResult:
    """`labels` is the mask with any edits, and `original` the model's; both lie on the reference's grid.

    `anatomy` is the reference's brain at 2 mm. `aligned` holds the 1 mm sequences and the brain mask, if kept.
    """

    labels: sitk.Image
    original: sitk.Image
    probabilities: sitk.Image
    anatomy: sitk.Image
    summary: dict[str, Any]
    aligned: dict[str, sitk.Image] = field(default_factory=dict)
    dicom_link: dict[str, Any] | None = None
    reviewed: bool = False

    @property
    def segments(self) -> tuple[Label, ...]:
        return segments_in(self.summary)

    @property
    def sequences(self) -> dict[Sequence, sitk.Image]:
        return {sequence: self.aligned[sequence] for sequence in Sequence if sequence in self.aligned}

    def moved(self, matrix: np.ndarray) -> "StoredResult":
        def move(image: sitk.Image) -> sitk.Image:
            return Grid.of(image).moved(matrix).place(sitk.Image(image))

        images: dict[str, Any] = {
            name: move(value) for name, value in vars(self).items() if isinstance(value, sitk.Image)
        }
        return replace(self, aligned={name: move(image) for name, image in self.aligned.items()}, **images)

    @property
    def changed_ml(self) -> float:
        return changed_ml(self.labels, self.original)


def segments_in(summary: dict[str, Any]) -> tuple[Label, ...]:
    return tuple(Label[key.upper()] for key in summary["segments"])


def changed_ml(labels: sitk.Image, original: sitk.Image) -> float:
    differing = sitk.GetArrayViewFromImage(labels) != sitk.GetArrayViewFromImage(original)
    return float(np.count_nonzero(differing) * Grid.of(labels).voxel_ml)


def mask_digest(labels: sitk.Image) -> str:
    return hashlib.sha256(np.ascontiguousarray(sitk.GetArrayViewFromImage(labels)).data).hexdigest()


def probability_image(probabilities: np.ndarray, grid: Grid) -> sitk.Image:
    """Necrosis, edema and enhancing (3, z, y, x) as three 8-bit components, cropped to where any is possible."""
    box = boxes.bounding_box(probabilities.sum(0) >= _LEAST_STORED_PROBABILITY) or boxes.whole((1, 1, 1))
    box = boxes.grow(box, 1, grid.shape)
    levels = [(channel[box] * _LEVELS + 0.5).astype(np.uint8) for channel in probabilities]
    return grid.cropped(box).image(np.stack(levels, axis=-1))


def probability_array(image: sitk.Image) -> np.ndarray:
    return np.moveaxis(sitk.GetArrayViewFromImage(image), -1, 0).astype(np.float32, order="C") / _LEVELS
