"""The whole path from a study to its segmentation."""

import math
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bratskit.base.background import in_background
from bratskit.base.choices import DEFAULT_MEMORY_GB, Device, Model
from bratskit.base.errors import BratsError
from bratskit.base.stages import Stage, StageClock
from bratskit.inference.devices import choose_device, gpu_failure, release_memory
from bratskit.preprocessing.cuts import sequences_that_cut
from bratskit.preprocessing.network_input import network_input
from bratskit.preprocessing.prepare import PreparedStudy, prepare, without_contrast
from bratskit.preprocessing.recognition import load_study
from bratskit.segmentation.labels import TUMOR_PARTS, Label, labels_for
from bratskit.segmentation.postprocessing import clean_labels, labels_on_grid
from bratskit.segmentation.predictor import Predictor
from bratskit.segmentation.result import Segmentation
from bratskit.segmentation.result_grid import result_grid, result_image
from bratskit.segmentation.weights import Weights, load_weights, shipped_weights
from bratskit.spatial import boxes
from bratskit.study.sequences import Sequence
from bratskit.study.study import Location, Study

# This much enhancing tumor shows that contrast was given. The networks find specks of it in a plain T1 too.
_PROOF_OF_CONTRAST_ML = 1.0
# A network's time for one study on two cores of a laptop, on the fast path and with `exact`.
_CPU_SECONDS = {Model.UNET3D: (1.2, 4.0), Model.UNET2D: (4.0, 9.0)}


class Segmenter:
    """Keeps its networks loaded, so that each study after the first pays only for its own work.

    Args:
        model: `unet3d`, `unet2d` or `ensemble`. It defaults to the architecture of `weights`, or to `unet3d`.
        device: `auto`, `cpu`, `cuda` or `mps`. Where a GPU fails, the run finishes on the CPU and says so.
        weights: A file of your own weights. In an ensemble it replaces the shipped network of its architecture.
        exact: Whether to run every voxel in 32-bit floats.
        memory_gb: The budget past which the network runs in tiles.
        bias_correction: Whether to take out the coils' shading with N4.
        trust_roles: Whether to use each image as the sequence that it was given as, whatever it looks like.
        studies: How many studies there will be, if that is known. A few are done on the CPU before a GPU has
            started, so `auto` then takes the CPU.

    Example:
        >>> segmenter = bratskit.Segmenter(device="cpu")
        >>> segmenter.segment("demo/synthetic-study").cut_by
        ()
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
        studies: int | None = None,
    ) -> None:
        own = load_weights(Path(weights)) if weights else None
        self.model = Model(model or (own.spec.architecture if own else Model.UNET3D))
        members = (Model.UNET3D, Model.UNET2D) if self.model is Model.ENSEMBLE else (self.model,)
        if own and own.spec.architecture not in members:
            raise BratsError(f"{weights} holds a {own.spec.architecture}, but the model asked for is {self.model}.")
        self.weights: list[Weights] = [
            own if own and own.spec.architecture is member else shipped_weights(member) for member in members
        ]
        seconds_each = sum(_CPU_SECONDS[member][exact] for member in members)
        self.device, self.device_note = choose_device(Device(device), seconds_each * (studies or math.inf))
        self._exact = exact
        self._memory_gb = memory_gb
        self._bias_correction = bias_correction or any(member.spec.bias_correction for member in self.weights)
        self._trust_roles = trust_roles
        self._predictors: dict[Device, Future[list[Predictor]]] = {}

    def prepare(self, study: Study | Location | Callable[[], Study], clock: StageClock) -> PreparedStudy:
        """Read the study if need be, and prepare it with this segmenter's settings."""
        if self.device is Device.CPU:
            self._loaded(self.device)
        with clock(Stage.READ):
            if not isinstance(study, Study):
                study = study() if callable(study) else load_study(study)
        with clock(Stage.PREPARE):
            on = partial(prepare, study, bias_correction=self._bias_correction, trust_roles=self._trust_roles)
            try:
                return on(device=self.device)
            except RuntimeError:
                if self.device is Device.CPU:
                    raise
            return on(device=Device.CPU)

    def segment(
        self, study: PreparedStudy | Study | Location | Callable[[], Study], clock: StageClock | None = None
    ) -> Segmentation:
        """Outline the tumor.

        Args:
            study: A study, prepared or not; where to read one; or a function that reads one.
            clock: Is told when each stage begins, and keeps their times.

        Raises:
            BratsError: Where the study cannot be read or prepared.
        """
        clock = clock or StageClock()
        prepared = study if isinstance(study, PreparedStudy) else self.prepare(study, clock)
        if not all(weights.spec.reads_lone_t1ce for weights in self.weights):
            _require_flair_or_the_other_three(prepared)
        if self._bias_correction:
            prepared = prepared.with_bias_corrected()
        with clock(Stage.NETWORK):
            probabilities, device, note = self._predict(prepared)
            if prepared.contrast_in_doubt and _enhancing_ml(probabilities, prepared) < _PROOF_OF_CONTRAST_ML:
                prepared = without_contrast(prepared, prepared.bias_corrected)
                probabilities, device, note = self._predict(prepared)
        with clock(Stage.POSTPROCESS):
            supported = labels_for(prepared.voxels)
            if Label.ENHANCING in supported and Label.EDEMA not in supported:
                probabilities[TUMOR_PARTS.index(Label.EDEMA)] = 0
            cleaned, removed = clean_labels(probabilities, prepared.brain, prepared.grid)
            grid = result_grid(cleaned, prepared)
            voxels = labels_on_grid(cleaned, probabilities, prepared.grid, grid)
            if Label.UNSPECIFIED in supported:
                voxels[voxels > 0] = Label.UNSPECIFIED
                removed = removed.without_parts()
            labels = result_image(voxels, grid, prepared)
            cut_by = sequences_that_cut(cleaned > 0, prepared)
        digests = {weights.spec.architecture: weights.sha256 for weights in self.weights}
        precision = self._loaded(device).result()[0].runtime.precision
        return Segmentation(
            labels,
            probabilities,
            prepared,
            removed,
            self.model,
            digests,
            device,
            precision,
            note,
            clock.seconds,
            cut_by,
        )

    def _predict(self, prepared: PreparedStudy) -> tuple[np.ndarray, Device, str | None]:
        """The probabilities, the device that gave them and, if that is not the one wanted, the reason."""
        try:
            return self._probabilities(prepared, self.device), self.device, self.device_note
        except RuntimeError as error:
            if self.device is Device.CPU:
                raise
            note = gpu_failure(self.device, error)
        # Only here has the error let go of its tensors. The next study tries the GPU again.
        self._predictors.pop(self.device, None)
        release_memory(self.device)
        return self._probabilities(prepared, Device.CPU), Device.CPU, note

    def _loaded(self, device: Device) -> Future[list[Predictor]]:
        """The networks on a device. The first call starts to compile them, in the background."""
        if device not in self._predictors:
            load = partial(Predictor, device=device, exact=self._exact, memory_gb=self._memory_gb)
            self._predictors[device] = in_background(lambda: list(map(load, self.weights)))
        return self._predictors[device]

    def _probabilities(self, prepared: PreparedStudy, device: Device) -> np.ndarray:
        loading = self._loaded(device)
        inputs = [network_input(prepared, w.spec.normalisation, w.spec.network.side_multiple) for w in self.weights]
        inside = boxes.whole(prepared.grid.shape)
        first, *rest = (predict(images)[:, *inside] for predict, images in zip(loading.result(), inputs, strict=True))
        return sum(rest, first) / (1 + len(rest)) if rest else first


def _require_flair_or_the_other_three(prepared: PreparedStudy) -> None:
    """With less, a network that was not fitted for it misses most of the core: its Dice falls from .86 to .29."""
    missing = prepared.study.missing
    if Sequence.FLAIR not in missing or len(missing) == 1:
        return
    reason = prepared.left_out.get(Sequence.FLAIR)
    cause = f"The FLAIR was left out: it {reason}" if reason else "The study has no FLAIR"
    raise BratsError(f"{cause}. These weights need a FLAIR, or else all of T1, T1ce and T2.")


def _enhancing_ml(probabilities: np.ndarray, prepared: PreparedStudy) -> float:
    return np.count_nonzero(probabilities[TUMOR_PARTS.index(Label.ENHANCING)] > 0.5) * prepared.grid.voxel_ml


def segment(
    study: Study | Location, model: Model | str | None = None, device: Device | str = Device.AUTO, **options: Any
) -> Segmentation:
    """Segment one study. For several, a `Segmenter` is faster.

    Args:
        study: A study, or where to read one.
        model: `unet3d`, which is the default, `unet2d` or `ensemble`.
        device: `auto`, `cpu`, `cuda` or `mps`.
        options: The other arguments of `Segmenter`.

    Example:
        >>> [label.key for label in bratskit.segment(study).segments]
        ['necrosis', 'edema', 'enhancing']
    """
    return Segmenter(model, device, studies=1, **options).segment(study)
