"""Finding the brain in a head, with deepbet's networks: one to frame it, one to outline it."""

from functools import cache, partial
from pathlib import Path

import cc3d
import numpy as np
import SimpleITK as sitk
from safetensors.numpy import load_file

from bratskit.base.background import in_background
from bratskit.base.choices import Device
from bratskit.inference import MODELS_FOLDER
from bratskit.inference.devices import load_runtime
from bratskit.inference.runtime import Runtime
from bratskit.preprocessing.brain_network import linknet
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, resample

LOCATOR_WEIGHTS = MODELS_FOLDER / "deepbet-locator.safetensors"
BRAIN_WEIGHTS = MODELS_FOLDER / "deepbet-brain.safetensors"
# deepbet was fitted at 128 and 256. These take half the time, and agree as well with HD-BET (Dice .970 on one head).
_LOCATOR_SIDE = 96
_BRAIN_SIDE = 224
_FRAME_MARGIN = 0.1
_ROWS_AT_ONCE = 4
_INPUT_MEAN = 0.449
_INPUT_SD = 0.226
_IMAGE, _PROBABILITIES = linknet()
# deepbet up to its last layer, which only enlarges the answer to voxels far finer than we need.
_LOG_ODDS = _PROBABILITIES.inputs[0].inputs[0].conv("log_odds", 1, 1)


def find_brain(head: sitk.Image, grid: Grid, device: Device = Device.CPU) -> np.ndarray:
    """The brain, as a mask on the grid, which is empty if none was found. The head's axes lie nearest to LPS."""
    outliner = in_background(partial(_runtime, BRAIN_WEIGHTS, device))
    head_grid = Grid.of(head)
    overview = _cube(head, head_grid, _LOCATOR_SIDE)
    window = np.quantile(overview.ravel()[::7], np.array([0.005, 0.995], np.float32))
    located = _largest(_log_odds(_runtime(LOCATOR_WEIGHTS, device), overview, window) > 0)
    brain = np.zeros(grid.shape, bool)
    box = boxes.bounding_box(located)
    if not box:
        return brain

    corners = _cube_grid(head_grid, len(located)).cropped(box).corners()
    frame = head_grid.cropped(head_grid.box_around(corners + (corners - corners.mean(0)) * 2 * _FRAME_MARGIN))
    cube = _cube(head, frame, _BRAIN_SIDE)
    log_odds = _log_odds(outliner.result(), cube, window)
    cube_grid = _cube_grid(frame, len(log_odds))
    solid = _filled(_largest(log_odds > 0))
    # Islands and holes take the sign of what surrounds them.
    log_odds = np.where(solid, np.abs(log_odds), -np.abs(log_odds))
    part = grid.box_around(cube_grid.corners())
    on_grid = resample(cube_grid.image(log_odds), grid.cropped(part), outside=-1)
    brain[part] = sitk.GetArrayViewFromImage(on_grid) > 0
    return brain


def _cube_grid(part: Grid, side: int) -> Grid:
    """The part's extent in side³ voxels, whose array runs to the right, the front and the top, as deepbet's do."""
    axes = (part.affine[:3, :3] * part.size / side * (-1, -1, 1))[:, ::-1]
    affine = np.eye(4)
    affine[:3, :3] = axes
    affine[:3, 3] = part.corners().mean(0) - axes.sum(1) * (side - 1) / 2
    return Grid((side,) * 3, affine)


def _cube(head: sitk.Image, part: Grid, side: int) -> np.ndarray:
    """The voxels of `_cube_grid`. The part shares the head's axes, so they are interpolated one axis at a time."""
    voxels = np.ascontiguousarray(sitk.GetArrayViewFromImage(head)[Grid.of(head).box_of(part)])
    along_z, along_y, along_x = (((np.arange(side) + 0.5) * n / side - 0.5).clip(0, n - 1) for n in voxels.shape)
    cube = np.empty((side,) * 3, np.float32)
    # A few rows at a time stay in the processor's cache.
    for start in range(0, side, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        slab = _sampled(voxels, 1, along_y[::-1][rows])
        slab = _sampled(slab, 0, along_z)
        cube[:, rows] = _sampled(slab.T, 0, along_x[::-1])
    return cube


def _sampled(voxels: np.ndarray, axis: int, places: np.ndarray) -> np.ndarray:
    """The voxels at these places along one axis, interpolated linearly."""
    size = voxels.shape[axis]
    below = places.astype(int)
    shares = (places - below).astype(np.float32).reshape(-1, *[1] * (2 - axis))
    result = voxels.take(np.minimum(below + 1, size - 1), axis).astype(np.float32, copy=False)
    low = voxels.take(below, axis)
    result -= low
    result *= shares
    result += low
    return result


def _log_odds(runtime: Runtime, cube: np.ndarray, window: np.ndarray) -> np.ndarray:
    """The log-odds of brain, with half as many voxels on each side. The cube is normalised in place."""
    cube.clip(*window, out=cube)
    sample = cube.ravel()[::7]
    mean = sample.mean()
    gain = _INPUT_SD / (sample.std() or 1)
    cube *= gain
    cube += _INPUT_MEAN - mean * gain
    log_odds = runtime.run({_IMAGE: cube[None, None]}, (_LOG_ODDS,))[0][0, 0].copy()
    runtime.release()
    return log_odds


@cache
def _runtime(weights: Path, device: Device) -> Runtime:
    parameters = load_file(weights)
    # The last layer makes eight voxels of each. This one gives the mean of their log-odds.
    kernel = parameters["head_out.weight"].astype(np.float32).mean(axis=(2, 3, 4))
    parameters["log_odds.weight"] = np.diff(kernel, axis=1).reshape(1, -1, 1, 1, 1)
    parameters["log_odds.bias"] = np.diff(parameters["head_out.bias"].astype(np.float32))
    # So narrow a network runs no faster in bf16, and takes twice as long to compile.
    runtime = load_runtime(parameters, device, full_precision=True)
    runtime.compile((_IMAGE,), (_LOG_ODDS,))
    return runtime


def _largest(mask: np.ndarray) -> np.ndarray:
    return cc3d.largest_k(mask, k=1, connectivity=6) > 0


def _filled(mask: np.ndarray) -> np.ndarray:
    """Whatever the outside cannot reach is brain: a necrotic cavity may not look like it."""
    return ~_largest(np.pad(~mask, 1, constant_values=True))[1:-1, 1:-1, 1:-1]
