"""Running the 3D network in 8-bit integers: its coarse levels over the brain, and its fine ones over the tumor."""

import numpy as np

from bratskit.inference.block_network import BlockNetwork
from bratskit.inference.block_run import CELL, BlockRun
from bratskit.inference.integer_runtime import IntegerRuntime
from bratskit.inference.runtime import Runtime
from bratskit.segmentation.architectures import UNet
from bratskit.segmentation.volume_prediction import CANDIDATE_PROBABILITY, SCOUT_LEVEL
from bratskit.spatial import boxes
from bratskit.spatial.morphology import grown_by_cube

# The two finest decoder levels read this many voxels of the scouting level around their own.
_FINE_REACH = 8


class BlockPredictor:
    """Does what `scout_volume` does, and follows the outlines of brain and tumor where that takes their boxes."""

    def __init__(self, runtime: Runtime, network: UNet) -> None:
        assert isinstance(runtime, IntegerRuntime)
        self._coarse = network.probabilities[SCOUT_LEVEL]
        self._fine = network.probabilities[0]
        self._network = BlockNetwork(runtime, network.images, (self._coarse, self._fine))

    def __call__(self, images: np.ndarray, out: np.ndarray) -> None:
        """Fill `out` (necrosis, edema, enhancing; z, y, x) from normalised images (4, z, y, x)."""
        run = BlockRun(self._network, images)
        background = run.compute(self._coarse, run.occupied, _FINE_REACH)[..., 0]
        suspect = np.less(background, 1 - CANDIDATE_PROBABILITY, out=np.zeros_like(run.occupied), where=run.occupied)
        wanted = grown_by_cube(suspect, 1) & run.occupied
        cells = boxes.bounding_box(wanted)
        if not cells:
            return
        box = boxes.scale(cells, CELL)
        inside = wanted[cells].repeat(CELL, 0).repeat(CELL, 1).repeat(CELL, 2)
        fine = run.compute(self._fine, wanted)
        np.copyto(out[:, *box], np.moveaxis(fine[box][..., 1:], -1, 0), where=inside)
