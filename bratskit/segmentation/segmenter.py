"""The whole path from a study to its segmentation."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bratskit.base.choices import DEFAULT_MEMORY_GB, Device, Model
from bratskit.base.errors import BratsError
from bratskit.base.stages import Stage, StageClock
from bratskit.inference.devices import choose_device, gpu_failure
from bratskit.preprocessing.prepare import PreparedStudy, prepare
from bratskit.segmentation.labels import TUMOR_PARTS, Label, labels_for
from bratskit.segmentation.postprocessing import clean_labels, labels_on_grid
from bratskit.segmentation.predictor import Predictor
from bratskit.segmentation.result import Segmentation
from bratskit.segmentation.weights import Weights, load_weights, shipped_weights
from bratskit.spatial.geometry import Grid
from bratskit.study.loading import load_study
from bratskit.study.nifti import copy_placement
from bratskit.study.study import Location, Study


class Segmenter:
    """Keeps its networks loaded, so that each study after the first pays only for its own work.

    `model` defaults to the architecture of `weights`, or to unet3d. In an ensemble, `weights` replaces the
    shipped network of its architecture. `exact` runs every voxel in 32-bit floats. `memory_gb` is the budget
    past which the network runs in tiles.
    """

    def __init__(
        self,
        model: Model | str | None = None,
        device: Device | str = Device.AUTO,
        *,
        weights: Location | None = None,
        exact: bool = False,
        memory_gb: float = DEFAULT_MEMORY_GB,
        bias_correction: bool = False,
        trust_roles: bool = False,
    ) -> None:
        own = load_weights(Path(weights)) if weights else None
        self.model = Model(model or (own.spec.architecture if own else Model.UNET3D))
        members = (Model.UNET3D, Model.UNET2D) if self.model is Model.ENSEMBLE else (self.model,)
        if own and own.spec.architecture not in members:
            raise BratsError(f"{weights} holds a {own.spec.architecture}, but the model asked for is {self.model}.")
        self._weights: list[Weights] = [
            own if own and own.spec.architecture is m else shipped_weights(m) for m in members
        ]
        self.device, self.device_note = choose_device(Device(device))
        self._exact, self._memory_gb = exact, memory_gb
        self._bias_correction = bias_correction or any(member.spec.bias_correction for member in self._weights)
        self._trust_roles = trust_roles
        self._predictors: dict[Device, list[Predictor]] = {}

    def prepare(self, study: Study | Location | Callable[[], Study], clock: StageClock) -> PreparedStudy:
        with clock(Stage.READ):
            loaded = study if isinstance(study, Study) else study() if callable(study) else load_study(study)
        with clock(Stage.PREPARE):
            return prepare(loaded, bias_correction=self._bias_correction, trust_roles=self._trust_roles)

    def segment(
        self, study: PreparedStudy | Study | Location | Callable[[], Study], clock: StageClock | None = None
    ) -> Segmentation:
        clock = clock or StageClock()
        prepared = study if isinstance(study, PreparedStudy) else self.prepare(study, clock)
        if self._bias_correction and not prepared.bias_corrected:
            prepared = self.prepare(prepared.study, clock)
        device, note = self.device, self.device_note
        with clock(Stage.NETWORK):
            try:
                probabilities = self._probabilities(prepared, device)
            except RuntimeError as error:
                if device is Device.CPU:
                    raise
                # The next study tries the GPU again: another program may have let go of its memory by then.
                self._predictors.pop(device, None)
                device, note = Device.CPU, gpu_failure(device, error)
                probabilities = self._probabilities(prepared, device)
        with clock(Stage.POSTPROCESS):
            supported = labels_for(prepared.voxels)
            if Label.ENHANCING in supported and Label.EDEMA not in supported:
                probabilities[TUMOR_PARTS.index(Label.EDEMA)] = 0
            cleaned, removed = clean_labels(probabilities, prepared.brain, prepared.grid)
            reference = prepared.study.images[prepared.study.reference]
            voxels = labels_on_grid(cleaned, probabilities, prepared.grid, Grid.of(reference))
            if Label.UNSPECIFIED in supported:
                voxels[voxels > 0] = Label.UNSPECIFIED
                removed = removed.without_parts()
            labels = Grid.of(reference).image(voxels)
            copy_placement(reference, labels)
        digests = {weights.spec.architecture: weights.sha256 for weights in self._weights}
        precision = self._predictors[device][0].runtime.precision
        return Segmentation(
            labels, probabilities, prepared, removed, self.model, digests, device, precision, note, clock.seconds
        )

    def _probabilities(self, prepared: PreparedStudy, device: Device) -> np.ndarray:
        if device not in self._predictors:
            self._predictors[device] = [Predictor(w, device, self._exact, self._memory_gb) for w in self._weights]
        first, *rest = (predictor(prepared) for predictor in self._predictors[device])
        return sum(rest, first) / (1 + len(rest)) if rest else first


def segment(
    study: Study | Location, model: Model | str | None = None, device: Device | str = Device.AUTO, **options: Any
) -> Segmentation:
    """Segment one study. The options are `Segmenter`'s."""
    return Segmenter(model, device, **options).segment(study)
