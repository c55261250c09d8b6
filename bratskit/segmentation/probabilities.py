"""The model's probabilities as they are kept: 8 bits each, and only around the tumor."""

import numpy as np
import SimpleITK as sitk

from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, resample

_LEAST_STORED_PROBABILITY = 0.01
LEVELS = 255


def probability_image(probabilities: np.ndarray, grid: Grid) -> sitk.Image:
    """Necrosis, edema and enhancing (3, z, y, x) as three 8-bit components, cropped to where any is possible."""
    box = boxes.bounding_box(probabilities.sum(0) >= _LEAST_STORED_PROBABILITY) or boxes.whole((1, 1, 1))
    box = boxes.grow(box, 1, grid.shape)
    levels = [(channel[box] * LEVELS + 0.5).astype(np.uint8) for channel in probabilities]
    return grid.cropped(box).image(np.stack(levels, axis=-1))


def probability_levels(image: sitk.Image) -> np.ndarray:
    """A view (3, z, y, x) of the stored values, which run from 0 to `LEVELS`. It lasts as long as the image."""
    return np.moveaxis(sitk.GetArrayViewFromImage(image), -1, 0)


def probabilities_on(probabilities: sitk.Image, grid: Grid) -> np.ndarray:
    moved = resample(probabilities, grid)
    return probability_levels(moved).astype(np.float32, order="C") / LEVELS
