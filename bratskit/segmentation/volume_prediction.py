"""Running the 3D network over a brain."""

import cc3d
import numpy as np

from bratskit.inference.graph import Layer
from bratskit.inference.runtime import Runtime
from bratskit.inference.tiling import run_tiled
from bratskit.segmentation.architectures import UNet
from bratskit.spatial import boxes

_TILE_HALO = 32
SCOUT_LEVEL = 2
CANDIDATE_PROBABILITY = 0.02
_CANDIDATE_MARGIN = 4
_REFINE_HALO = 8
_MAX_CANDIDATES = 64
# The finest levels take twice the memory a voxel that the scouting levels do, and the runtime still holds those.
_REFINE_DIVISOR = 6


def predict_volume(runtime: Runtime, network: UNet, images: np.ndarray, out: np.ndarray, max_voxels: int) -> None:
    """Fill `out` (necrosis, edema, enhancing; z, y, x) from normalised images (4, z, y, x)."""
    box, outputs = boxes.whole(images.shape[1:]), network.probabilities[:1]
    for part, (probabilities,) in run_tiled(runtime, {network.images: images}, outputs, box, _TILE_HALO, max_voxels):
        out[:, *part] = probabilities[1:]


def can_scout(network: UNet) -> bool:
    """Whether the network was fitted to give an answer at 4 mm too."""
    return len(network.logits) > SCOUT_LEVEL


def _scouted(network: UNet) -> tuple[Layer, Layer]:
    """The features of the 4 mm level, and its probabilities."""
    return network.logits[SCOUT_LEVEL].inputs[0], network.probabilities[SCOUT_LEVEL]


def compile_scouting(runtime: Runtime, network: UNet) -> None:
    """Get the runtime ready for `scout_volume`."""
    outputs = _scouted(network)
    runtime.compile((network.images,), outputs)
    runtime.compile((network.images, outputs[0]), network.probabilities[:1])


def scout_volume(runtime: Runtime, network: UNet, images: np.ndarray, out: np.ndarray, max_voxels: int) -> None:
    """As `predict_volume`, with the two finest decoder levels run only where the 4 mm level suspects tumor."""
    shape, given = images.shape[1:], {network.images: images}
    outputs = _scouted(network)
    features = outputs[0]
    coarse = [np.empty((layer.channels, *(n // layer.scale for n in shape)), np.float32) for layer in outputs]
    for part, results in run_tiled(runtime, given, outputs, boxes.whole(shape), _TILE_HALO, max_voxels):
        for array, result in zip(coarse, results, strict=True):
            array[:, *boxes.scale(part, 1 / features.scale)] = result
    runtime.release()

    components = cc3d.connected_components(1 - coarse[1][0] > CANDIDATE_PROBABILITY)
    candidates = [
        boxes.grow(boxes.scale(box, features.scale), _CANDIDATE_MARGIN, shape)
        for box in cc3d.statistics(components)["bounding_boxes"][1:]
    ]
    if len(candidates) > _MAX_CANDIDATES:
        candidates = [boxes.union(candidates)]
    given[features] = coarse[0]
    tile_voxels = max_voxels // _REFINE_DIVISOR
    # The largest goes first, so that the runtime's memory need not grow from one to the next.
    for box in sorted(boxes.merge_where_cheaper(candidates, _REFINE_HALO), key=boxes.size_of, reverse=True):
        for part, (fine,) in run_tiled(runtime, given, network.probabilities[:1], box, _REFINE_HALO, tile_voxels):
            out[:, *part] = fine[1:]
