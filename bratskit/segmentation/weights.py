"""Weights files: safetensors, with a header that says what the numbers fit."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from bratskit.base.choices import Model
from bratskit.base.errors import BratsError
from bratskit.inference import MODELS_FOLDER
from bratskit.inference.graph import parameter_shapes
from bratskit.preprocessing.normalisation import Normalisation
from bratskit.segmentation.architectures import UNet, unet2d, unet3d
from bratskit.segmentation.labels import TUMOR_PARTS
from bratskit.study.sequences import Sequence

_HEADER_KEY = "bratskit"
_LEVELS = range(2, 7)
_CONTRACT = {
    "format_version": 1,
    "channels": [sequence.value for sequence in Sequence],
    "labels": ["background", *(label.key for label in TUMOR_PARTS)],
    "spacing_mm": 1.0,
    "orientation": "LPS",
}


@dataclass(frozen=True)
class NetworkSpec:
    architecture: Model
    widths: tuple[int, ...]
    normalisation: Normalisation
    deep_supervision: bool = False
    bias_correction: bool = False

    def __post_init__(self) -> None:
        if self.architecture is Model.ENSEMBLE or len(self.widths) not in _LEVELS:
            raise ValueError("one network of 2 to 6 levels is expected")

    @cached_property
    def network(self) -> UNet:
        return unet3d(self.widths, self.deep_supervision) if self.architecture is Model.UNET3D else unet2d(self.widths)


@dataclass(frozen=True)
class Weights:
    spec: NetworkSpec
    parameters: dict[str, np.ndarray]
    sha256: str


def save_weights(path: Path, spec: NetworkSpec, parameters: dict[str, np.ndarray]) -> None:
    kept = {key: parameters[key] for key in parameter_shapes(spec.network.logits)}
    save_file(kept, path, {_HEADER_KEY: json.dumps(_CONTRACT | asdict(spec))})


def shipped_weights(architecture: Model) -> Weights:
    return load_weights(MODELS_FOLDER / f"{architecture}.safetensors")


def load_weights(path: Path) -> Weights:
    try:
        with safe_open(path, "numpy") as file:
            spec = _read_spec(path, file.metadata() or {})
            parameters = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError, TypeError) as error:
        raise BratsError(f"{path} is not a readable safetensors weights file: {error}") from error
    if {key: array.shape for key, array in parameters.items()} != parameter_shapes(spec.network.logits):
        raise BratsError(f"The tensors in {path} do not fit the {spec.architecture} that its header describes.")
    if not all(np.isfinite(array).all() for array in parameters.values()):
        raise BratsError(f"{path} holds weights that are not finite numbers.")
    with path.open("rb") as stream:
        return Weights(spec, parameters, hashlib.file_digest(stream, "sha256").hexdigest())


def _read_spec(path: Path, metadata: dict[str, str]) -> NetworkSpec:
    try:
        header = json.loads(metadata[_HEADER_KEY])
        for key, expected in _CONTRACT.items():
            if header[key] != expected:
                raise BratsError(f"{path} has {key} {header[key]}, but bratskit needs {expected}.")
        return NetworkSpec(
            Model(header["architecture"]),
            tuple(int(width) for width in header["widths"]),
            Normalisation(header["normalisation"]),
            bool(header["deep_supervision"]),
            bool(header["bias_correction"]),
        )
    except (KeyError, TypeError, ValueError) as error:
        raise BratsError(f"{path} lacks a valid bratskit header, which says what its weights fit ({error}).") from error
