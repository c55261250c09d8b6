"""One network's weights, kept loaded on one device."""

from collections.abc import Callable

import numpy as np

from bratskit.base.choices import Device, Model
from bratskit.inference.devices import load_runtime
from bratskit.segmentation.labels import TUMOR_PARTS
from bratskit.segmentation.slice_prediction import predict_slices, scout_slices
from bratskit.segmentation.volume_prediction import can_scout, compile_scouting, predict_volume, scout_volume
from bratskit.segmentation.weights import Weights

# Measured peaks of the shipped 3D network, for each input voxel of one tile.
_BYTES_PER_VOXEL = {"fp32": 360, "bf16": 220, "fp16": 220, "int8": 120}


class Predictor:
    """Making one compiles the network, which needs no study."""

    def __init__(self, weights: Weights, device: Device, exact: bool, memory_gb: float) -> None:
        self.weights = weights
        self.runtime = load_runtime(weights.parameters, device, exact, weights.ranges)
        self._max_voxels = int(memory_gb * 1e9 / _BYTES_PER_VOXEL[self.runtime.precision])
        self._blocks: Callable[[np.ndarray, np.ndarray], None] | None = None
        network = weights.spec.network
        # On a GPU the whole brain takes less time than the copies that scouting needs.
        scouts = device is Device.CPU and not exact
        if weights.spec.architecture is Model.UNET2D:
            self._predict = scout_slices if scouts else predict_slices
            self.runtime.compile((network.images,), network.probabilities)
        elif not scouts or not can_scout(network):
            self._predict = predict_volume
            self.runtime.compile((network.images,), network.probabilities[:1])
        else:
            self._predict = scout_volume
            if self.runtime.precision == "int8":
                from bratskit.segmentation.block_prediction import BlockPredictor

                self._blocks = BlockPredictor(self.runtime, network)
            else:
                compile_scouting(self.runtime, network)

    def __call__(self, images: np.ndarray) -> np.ndarray:
        """The probabilities of necrosis, edema and enhancing tumor (3, z, y, x), for a `network_input`."""
        probabilities = np.zeros((len(TUMOR_PARTS), *images.shape[1:]), np.float32)
        if self._blocks and images[0].size <= self._max_voxels:
            self._blocks(images, probabilities)
        else:
            self._predict(self.runtime, self.weights.spec.network, images, probabilities, self._max_voxels)
        self.runtime.release()
        return probabilities
