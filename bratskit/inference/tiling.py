"""Running a 3D network on a part of a volume, in tiles that fit a memory budget."""

from collections.abc import Iterator, Mapping
from itertools import pairwise, product

import numpy as np

from bratskit.inference.graph import Layer, layers_of
from bratskit.inference.runtime import Runtime
from bratskit.spatial import boxes
from bratskit.spatial.boxes import Box

# Where shapes are costly, compiling a new one takes longer than running one of these cubes.
_USUAL_SIDES = (32, 48)


def tiles(box: Box, shape: tuple[int, ...], halo: int, multiple: int, max_voxels: int) -> list[tuple[Box, Box]]:
    """Pairs of a part of the box, and that part with the halo of context that it is computed from."""
    cells = np.array(boxes.shape_of(box)) // multiple
    counts = np.ones(len(box), int)
    while True:
        cuts = [
            (side.start + np.arange(count + 1) * n // count * multiple).tolist()
            for side, n, count in zip(box, cells, counts, strict=True)
        ]
        parts = product(*([slice(*ends) for ends in pairwise(cut)] for cut in cuts))
        pairs = [(part, boxes.grow(part, halo, shape, multiple)) for part in parts]
        # Below the halo's own width, smaller parts would multiply the work and save little memory.
        smallest = (cells / counts).max() * multiple <= max(halo, multiple)
        if smallest or all(boxes.size_of(context) <= max_voxels for _, context in pairs):
            return pairs
        counts[(cells / counts).argmax()] += 1


def shapes_are_costly(runtime: Runtime) -> bool:
    """Whether it pays to compute more voxels in fewer shapes. Kernels in bf16 are slow to compile and fast to run."""
    return runtime.precision == "bf16"


def usual_shape(box: Box, shape: tuple[int, ...], multiple: int) -> Box:
    """A small box widened to one of a few cubes, as far as the volume allows. A larger box stays as it is."""
    for side in _USUAL_SIDES:
        if side >= max(boxes.shape_of(box)) and side % multiple == 0:
            return boxes.widened(box, [side] * len(box), shape)
    return box


def run_tiled(
    runtime: Runtime,
    given: Mapping[Layer, np.ndarray],
    outputs: tuple[Layer, ...],
    box: Box,
    halo: int,
    max_voxels: int,
) -> Iterator[tuple[Box, list[np.ndarray]]]:
    """Each tile's box, in input voxels, with its outputs (channels, z, y, x). `given` covers the whole volume."""
    first = next(iter(given))
    shape = tuple(n * first.scale for n in given[first].shape[1:])
    multiple = max(layer.scale for layer in [*given, *layers_of(outputs, given)])

    def cut(array: np.ndarray, part: Box, layer: Layer) -> np.ndarray:
        return array[:, *boxes.scale(part, 1 / layer.scale)]

    for part, needed in tiles(boxes.grow(box, 0, shape, multiple), shape, halo, multiple, max_voxels):
        context = usual_shape(needed, shape, multiple) if shapes_are_costly(runtime) else needed
        results = runtime.run({layer: cut(array, context, layer)[None] for layer, array in given.items()}, outputs)
        inner = boxes.relative_to(part, context)
        yield part, [cut(result[0], inner, layer) for layer, result in zip(outputs, results, strict=True)]
