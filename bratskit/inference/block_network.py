"""A 3D network cut into stages of one convolution each, which take batches of small blocks of 8-bit codes."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from bratskit.inference.graph import Layer, Op, layers_of
from bratskit.inference.integer_runtime import IntegerRuntime, Step

# In input voxels. Smaller blocks follow an outline more closely, and spend more time on copying their borders.
BLOCK = np.array([8, 8, 12])
_SMALLEST_BLOCK = np.array([1, 1, 3])
# Few enough for a batch to stay in the processor's cache.
_BATCH_VALUES = 1_500_000
# The other cores read and prepare the study in the meantime.
_COMPILERS = min(3, (os.cpu_count() or 1) // 2) or 1


@dataclass(frozen=True)
class Stage:
    """Makes one layer from others. It has one shape, so that it can be compiled before any study is read.

    Attributes:
        scale: That of the coarser of its two ends. `block` is in such voxels.
        halo: The voxels that it reads beyond each side of a block.
        shape: Of the batch (blocks, z, y, x) that `step` takes.
    """

    inputs: tuple[Layer, ...]
    output: Layer
    scale: int
    block: np.ndarray
    halo: int
    shape: tuple[int, ...]
    step: Step

    @property
    def reach(self) -> int:
        """How much farther than its inputs it sees, in input voxels."""
        return self.halo * self.scale + abs(self.output.scale - self.inputs[0].scale)


class BlockNetwork:
    """The compiled stages that lead from a network's images to some outputs.

    Attributes:
        background: The codes that each layer holds where it sees no brain.
        field: How far each layer sees, in input voxels.
    """

    def __init__(self, runtime: IntegerRuntime, images: Layer, outputs: tuple[Layer, ...]) -> None:
        self.runtime = runtime
        self.images = images
        self.background = {images: np.full(images.channels, runtime.codings[images].zero, np.uint8)}
        self.field = {images: 0}
        layers = layers_of(outputs, [images])
        uses = Counter(source for layer in layers for source in layer.inputs)
        # A 1 x 1 x 1 convolution needs no neighbours, so it can share a stage with what it alone reads.
        passing = {x.inputs[0] for x in layers if x.op is Op.CONV and x.kernel == 1 and uses[x.inputs[0]] == 1}
        ends = [layer for layer in layers if layer in outputs or (runtime.coding_of(layer) and layer not in passing)]
        with ThreadPoolExecutor(_COMPILERS) as pool:
            stages = pool.map(lambda end: _stage(runtime, end, {images, *ends} - {end}), ends)
            self.stages = dict(zip(ends, stages, strict=True))
        for output, stage in self.stages.items():
            self.field[output] = max(self.field[layer] for layer in stage.inputs) + stage.reach
            flat = [np.tile(self.background[layer], (*stage.shape, 1)) for layer in stage.inputs]
            self.background[output] = stage.step(flat)[0, 0, 0, 0].copy()


def _stage(runtime: IntegerRuntime, output: Layer, others: set[Layer]) -> Stage:
    layers = layers_of([output], others)
    inputs = tuple(source for layer in layers for source in layer.inputs if source in others)
    halo = sum(layer.kernel // 2 for layer in layers if layer.op is Op.CONV)
    scale = max(output.scale, inputs[0].scale)
    block = np.maximum(BLOCK // scale, _SMALLEST_BLOCK)
    sides = block * (scale // inputs[0].scale) + 2 * halo
    values_in = sides.prod() * sum(layer.channels for layer in inputs)
    values_out = (block * (scale // output.scale)).prod() * output.channels
    batch = max(1, int(_BATCH_VALUES // (values_in + values_out)))
    shape = (batch, *sides.tolist())
    return Stage(inputs, output, scale, block, halo, shape, runtime.compile_step(inputs, output, shape))
