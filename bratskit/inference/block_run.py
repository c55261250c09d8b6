"""Running a 3D network one stage at a time, and only on the blocks of a volume that matter.

Each layer is kept whole until its last use, so no voxel is computed twice for the sake of a tile's halo.
"""

from collections import Counter
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bratskit.inference.block_network import BLOCK, BlockNetwork, Stage
from bratskit.inference.graph import Layer, layers_of

# Regions are masks of cells, with this many input voxels along a side.
CELL = 4
_SPACE = (0, 1, 2)


class BlockRun:
    """A network's layers for one volume (channels, z, y, x), which is zero outside its `occupied` cells."""

    def __init__(self, network: BlockNetwork, images: np.ndarray) -> None:
        self._network = network
        self._shape = np.array(images.shape[1:])
        self._uses = Counter(layer for stage in network.stages.values() for layer in stage.inputs)
        self._arrays: dict[Layer, np.ndarray] = {}
        self._memory: dict[Layer, np.ndarray] = {}
        self._spare: list[np.ndarray] = []
        self.occupied = _cells_of(images.any(0))
        self._allocate(network.images)
        network.runtime.codings[network.images].encode(images, self._inside(network.images))
        self._pad(network.images)

    def compute(self, output: Layer, wanted: np.ndarray, margin: int = 0) -> np.ndarray:
        """An output (z, y, x, channels), which is right only in the wanted cells and `margin` voxels around them.

        Layers that were computed for an earlier output are used as they are.
        """
        known = self._network.stages
        stages = [known[layer] for layer in layers_of([output], self._arrays) if layer in known]
        margins = {output: margin}
        for stage in reversed(stages):
            for layer in stage.inputs:
                margins[layer] = max(margins.get(layer, 0), margins[stage.output] + stage.reach)
        for stage in stages:
            self._run(stage, wanted, margins[stage.output])
            for layer in stage.inputs:
                self._uses[layer] -= 1
                if not self._uses[layer]:
                    self._spare.append(self._memory.pop(layer))
                    del self._arrays[layer]
        return self._inside(output)

    def _run(self, stage: Stage, wanted: np.ndarray, margin: int) -> None:
        side = stage.block * stage.scale
        places = np.argwhere(np.ones(-(-self._shape // side), bool))
        low = places * side
        field = self._network.field[stage.output]
        is_needed = _touches(wanted, low - margin, low + side + margin)
        sees_brain = _touches(self.occupied, low - field, low + side + field)

        self._allocate(stage.output)
        target = self._blocks(stage.output, stage, halo=0)
        sources = [self._blocks(layer, stage, stage.halo) for layer in stage.inputs]
        flat = np.tile(self._network.background[stage.output], (*target.shape[3:-1], 1))
        target[*places[is_needed & ~sees_brain].T] = flat
        places = places[is_needed & sees_brain]
        count = stage.shape[0]
        # The last batch is filled up with the first blocks again.
        for batch in np.resize(places, (-(-len(places) // count), count, 3)):
            target[*batch.T] = stage.step([source[*batch.T] for source in sources])
        self._pad(stage.output)

    def _allocate(self, layer: Layer) -> None:
        """Make a layer's array, with a border of one voxel, and room for the blocks that overhang its far ends."""
        is_coded = self._network.runtime.coding_of(layer) is not None
        shape = self._shape // layer.scale + 2 + BLOCK
        kind = np.dtype(np.uint8 if is_coded else np.float32)
        size = shape.prod() * layer.channels * kind.itemsize
        # The system takes as long to hand out fresh memory as a convolution takes to fill it.
        self._spare.sort(key=len)
        fitting = [index for index, memory in enumerate(self._spare) if len(memory) >= size]
        memory = self._memory[layer] = self._spare.pop(fitting[0]) if fitting else np.empty(size, np.uint8)
        self._arrays[layer] = memory[:size].view(kind).reshape(*shape, layer.channels)

    def _pad(self, layer: Layer) -> None:
        """Set a layer's border to zero, which is what a convolution takes to lie beyond the volume."""
        if coding := self._network.runtime.coding_of(layer):
            for axis, size in enumerate(self._shape // layer.scale):
                np.moveaxis(self._arrays[layer], axis, 0)[[0, size + 1]] = coding.zero

    def _inside(self, layer: Layer) -> np.ndarray:
        return self._arrays[layer][*(slice(1, size + 1) for size in self._shape // layer.scale)]

    def _blocks(self, layer: Layer, stage: Stage, halo: int) -> np.ndarray:
        """A view (a block's place; its z, y, x; channels) of the layer."""
        sides = stage.block * (stage.scale // layer.scale)
        array = self._arrays[layer][1 - halo :, 1 - halo :, 1 - halo :]
        windows = sliding_window_view(array, tuple(sides + 2 * halo), _SPACE, writeable=True)
        return np.moveaxis(windows[:: sides[0], :: sides[1], :: sides[2]], 3, -1)


def _cells_of(mask: np.ndarray) -> np.ndarray:
    for axis in _SPACE:
        mask = mask.reshape(*mask.shape[:axis], -1, CELL, *mask.shape[axis + 1 :]).any(axis + 1)
    return mask


def _touches(cells: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Whether each box of input voxels holds any of the cells, from a table of running sums."""
    sums = np.pad(cells.cumsum(0).cumsum(1).cumsum(2), (1, 0))
    ends = np.clip([low // CELL, -(-high // CELL)], 0, cells.shape)
    corners = product((0, 1), repeat=3)
    signed = [(-1) ** sum(corner) * sums[*ends[corner, :, _SPACE]] for corner in corners]
    return np.sum(signed, axis=0) != 0
