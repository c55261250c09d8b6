"""One network's weights, kept loaded on one device."""

import numpy as np

from bratskit.base.choices import Device, Model
from bratskit.inference.devices import load_runtime
from bratskit.preprocessing.network_input import network_input
from bratskit.preprocessing.prepare import PreparedStudy
from bratskit.segmentation.labels import TUMOR_PARTS
from bratskit.segmentation.slice_prediction import predict_slices, scout_slices
from bratskit.segmentation.volume_prediction import predict_volume, scout_volume
from bratskit.segmentation.weights import Weights
from bratskit.spatial import boxes

# Measured peaks of the shipped 3D network, for each input voxel of one tile.
_BYTES_PER_VOXEL = {"fp32": 360, "bf16": 220, "fp16": 220}


class Predictor:
    def __init__(self, weights: Weights, device: Device, exact: bool, memory_gb: float) -> None:
        self.weights = weights
        self.runtime = load_runtime(weights.parameters, device, full_precision=exact)
        # On a GPU the whole brain takes less time than the copies that scouting needs.
        scouts = device is Device.CPU and not exact
        if weights.spec.architecture is Model.UNET3D:
            self._predict = scout_volume if scouts else predict_volume
        else:
            self._predict = scout_slices if scouts else predict_slices
        self._max_voxels = int(memory_gb * 1e9 / _BYTES_PER_VOXEL[self.runtime.precision])

    def __call__(self, prepared: PreparedStudy) -> np.ndarray:
        """The probabilities of necrosis, edema and enhancing tumor (3, z, y, x), on the prepared grid."""
        spec = self.weights.spec
        images = network_input(prepared, spec.normalisation, spec.network.side_multiple)
        probabilities = np.zeros((len(TUMOR_PARTS), *images.shape[1:]), np.float32)
        self._predict(self.runtime, spec.network, images, probabilities, self._max_voxels)
        return probabilities[:, *boxes.whole(prepared.grid.shape)]
