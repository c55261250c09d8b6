"""Running the 2D network over a brain's axial slices."""

from itertools import pairwise

import cc3d
import numpy as np

from bratskit.inference.runtime import Runtime
from bratskit.inference.tiling import shapes_are_costly
from bratskit.segmentation.architectures import UNet
from bratskit.spatial import boxes
from bratskit.spatial.boxes import Box

# The smallest enhancing spot that a mask keeps is 3 mm across.
_SCOUT_STEP = 3
_CANDIDATE_PROBABILITY = 0.2
_CANDIDATE_MARGIN = 4
_HALO = 32
# Where shapes are costly, sides come in these steps, which makes about 15 shapes of a brain's 35.
_SIDE_STEP = 32
_MAX_CANDIDATES = 16
# A 2D network of the paper's widths is four times as wide as the 3D one.
_MEMORY_PER_VOXEL = 4


def _predict(runtime: Runtime, network: UNet, images: np.ndarray, box: Box) -> np.ndarray:
    batch = images[:, *box].swapaxes(0, 1)
    return runtime.run({network.images: batch}, network.probabilities)[0].swapaxes(0, 1)[1:]


def predict_slices(runtime: Runtime, network: UNet, images: np.ndarray, out: np.ndarray, max_voxels: int) -> None:
    """Fill `out` (necrosis, edema, enhancing; z, y, x) from normalised images (4, z, y, x)."""
    _, depth, height, width = images.shape
    step = max(1, max_voxels // (_MEMORY_PER_VOXEL * height * width))
    for start in range(0, depth, step):
        box = (slice(start, start + step),)
        out[:, *box] = _predict(runtime, network, images, box)


def scout_slices(runtime: Runtime, network: UNet, images: np.ndarray, out: np.ndarray, max_voxels: int) -> None:
    """As `predict_slices`, on every third slice, and between those only near what they found."""
    brain = np.asarray(images.any(0))
    plane = brain.shape[1:]
    step = _SIDE_STEP if shapes_are_costly(runtime) else 1

    def fill(slab: slice, area: Box | None, halo: int) -> None:
        if area:
            needed = boxes.grow(area, halo, plane, network.side_multiple)
            context = boxes.widened(needed, (n + -n % step for n in boxes.shape_of(needed)), plane)
            result = _predict(runtime, network, images, (slab, *context))
            out[:, slab, *area] = result[:, :, *boxes.relative_to(area, context)] * brain[slab, *area]

    def suspect_areas(slab: slice) -> list[Box]:
        suspect = (out[:, slab].sum(0) > _CANDIDATE_PROBABILITY).any(0)
        spots = cc3d.statistics(cc3d.connected_components(suspect))["bounding_boxes"][1:]
        areas = [boxes.grow(spot[:2], _CANDIDATE_MARGIN, plane) for spot in spots]
        return [boxes.union(areas)] if len(areas) > _MAX_CANDIDATES else boxes.merge_where_cheaper(areas, _HALO)

    def follow(slab: slice, area: Box) -> None:
        """Tumor that reaches the edge of the area may go on beyond it."""
        while True:
            fill(slab, area, _HALO)
            tumor = np.zeros(plane, bool)
            tumor[area] = (out[:, slab, *area].sum(0) > 0.5).any(0)
            found = boxes.bounding_box(tumor)
            if not found or boxes.union([area, boxes.grow(found, 1, plane)]) == area:
                return
            area = boxes.union([area, boxes.grow(found, 2 * _CANDIDATE_MARGIN, plane)])

    scouts = range(_SCOUT_STEP // 2, len(brain), _SCOUT_STEP)
    for z in scouts:
        fill(slice(z, z + 1), boxes.bounding_box(brain[z]), _CANDIDATE_MARGIN)
    for below, above in pairwise([-1, *scouts, len(brain)]):
        areas = suspect_areas(slice(max(below, 0), above + 1))
        # The largest goes last, so that where two overlap, the one that saw more has its say.
        for area in sorted(areas, key=boxes.size_of):
            follow(slice(below + 1, above), area)
