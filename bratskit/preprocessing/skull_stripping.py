"""Finding the brain in a T1-weighted head, with deepbet's networks: one to frame it, one to outline it."""

from functools import cache
from pathlib import Path

import cc3d
import numpy as np
import SimpleITK as sitk
from safetensors.numpy import load_file

from bratskit.base.choices import Device
from bratskit.base.errors import BratsError
from bratskit.inference import MODELS_FOLDER
from bratskit.inference.devices import load_runtime
from bratskit.inference.runtime import Runtime
from bratskit.preprocessing.brain_network import linknet
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, oriented, resample

LOCATOR_WEIGHTS = MODELS_FOLDER / "deepbet-locator.safetensors"
BRAIN_WEIGHTS = MODELS_FOLDER / "deepbet-brain.safetensors"
_LOCATOR_SIDE, _BRAIN_SIDE = 128, 256
_FRAME_MARGIN = 0.1
_INPUT_MEAN, _INPUT_SD = 0.449, 0.226


def find_brain(head: sitk.Image, grid: Grid) -> np.ndarray:
    """The brain, as a mask on the grid."""
    head = oriented(head, "RAS")
    small_grid, small = _as_cube(head, Grid.of(head), _LOCATOR_SIDE)
    window = np.quantile(small.ravel()[::7], np.array([0.005, 0.995], np.float32))
    box = boxes.bounding_box(_largest(_probability(LOCATOR_WEIGHTS, small, window) > 0.5))
    if not box:
        raise BratsError("No brain was found in the T1-weighted image. Check that it shows a head.")
    corners = small_grid.cropped(box).corners()
    frame = Grid.of(head).box_around(corners + (corners - corners.mean(0)) * 2 * _FRAME_MARGIN)
    cube_grid, cube = _as_cube(head, Grid.of(head).cropped(frame), _BRAIN_SIDE)
    probability = resample(cube_grid.image(_probability(BRAIN_WEIGHTS, cube, window)), grid)
    brain = _largest(sitk.GetArrayViewFromImage(probability) > 0.5)
    # Whatever the outside cannot reach is brain: a necrotic cavity may not look like it.
    return ~_largest(np.pad(~brain, 1, constant_values=True))[1:-1, 1:-1, 1:-1]


def _as_cube(head: sitk.Image, part: Grid, side: int) -> tuple[Grid, np.ndarray]:
    grid = part.with_spacing(part.spacing * part.size / side)
    return grid, sitk.GetArrayFromImage(resample(head, grid, pixel_type=sitk.sitkFloat32))


def _probability(weights: Path, cube: np.ndarray, window: np.ndarray) -> np.ndarray:
    cube = cube.clip(*window)
    cube -= cube.mean()
    cube *= _INPUT_SD / (cube.std() or 1)
    cube += _INPUT_MEAN
    image, probabilities = linknet()
    # These networks index their arrays (x, y, z).
    return _runtime(weights).run({image: cube.T[None, None]}, (probabilities,))[0][0, 1].T


@cache
def _runtime(weights: Path) -> Runtime:
    return load_runtime(load_file(weights), Device.CPU)


def _largest(mask: np.ndarray) -> np.ndarray:
    return cc3d.largest_k(mask, k=1, connectivity=6) > 0
