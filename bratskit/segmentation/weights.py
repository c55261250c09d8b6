"""Weights files: safetensors, with a header that says what the numbers fit."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from bratskit.base.choices import Model
from bratskit.base.errors import BratsError
from bratskit.inference import MODELS_FOLDER
from bratskit.inference.graph import Layer, parameter_shapes
from bratskit.inference.integers import coded_layers
from bratskit.preprocessing.normalisation import Normalisation
from bratskit.segmentation.architectures import UNet, click_unet, unet2d, unet3d
from bratskit.segmentation.labels import TUMOR_PARTS
from bratskit.study.sequences import Sequence

_HEADER_KEY = "bratskit"
_LEVELS = range(2, 7)
_JOBS = {False: "segments a study", True: "mends a mask at a click"}
_CONTRACT = {
    "format_version": 1,
    "channels": [sequence.value for sequence in Sequence],
    "labels": ["background", *(label.key for label in TUMOR_PARTS)],
    "spacing_mm": 1.0,
    "orientation": "LPS",
}


@dataclass(frozen=True)
class NetworkSpec:
    """A network and the preprocessing that it expects.

    One that `takes_clicks` mends a mask, and makes none. One that `reads_lone_t1ce` was fitted on such studies too.
    """

    architecture: Model
    widths: tuple[int, ...]
    normalisation: Normalisation
    deep_supervision: bool = False
    bias_correction: bool = False
    takes_clicks: bool = False
    reads_lone_t1ce: bool = False

    def __post_init__(self) -> None:
        if self.architecture is Model.ENSEMBLE or len(self.widths) not in _LEVELS:
            raise ValueError("one network of 2 to 6 levels is expected")
        if self.takes_clicks and self.normalisation is not Normalisation.VOLUME:
            raise ValueError(f"a click network needs the normalisation {Normalisation.VOLUME}")

    @cached_property
    def network(self) -> UNet:
        if self.takes_clicks:
            return click_unet(self.widths)
        return unet3d(self.widths, self.deep_supervision) if self.architecture is Model.UNET3D else unet2d(self.widths)


@dataclass(frozen=True)
class Weights:
    """`seen_cases` names the cases that these weights, or any that they started from, were fitted on.

    `ranges` lets the network run in 8-bit integers. It is empty until `python -m training ranges` has measured it.
    """

    spec: NetworkSpec
    parameters: dict[str, np.ndarray]
    sha256: str
    seen_cases: tuple[str, ...] = ()
    ranges: Mapping[Layer, np.ndarray] = field(default_factory=dict)


def save_weights(
    path: Path,
    spec: NetworkSpec,
    parameters: dict[str, np.ndarray],
    seen_cases: Iterable[str] = (),
    ranges: Mapping[Layer, np.ndarray] | None = None,
) -> None:
    """Write those of the parameters that the network has, under a header that says what they fit."""
    kept = {key: parameters[key] for key in parameter_shapes(spec.network.logits)}
    if ranges:
        kept |= {name: ranges[layer] for layer, name in coded_layers(spec.network.logits).items()}
    header = _CONTRACT | asdict(spec) | {"seen_cases": sorted(set(seen_cases))}
    save_file(kept, path, {_HEADER_KEY: json.dumps(header)})


def shipped_file(architecture: Model, takes_clicks: bool = False) -> Path:
    name = "clicks" if takes_clicks else architecture.value
    return MODELS_FOLDER / f"{name}.safetensors"


def shipped_weights(architecture: Model, takes_clicks: bool = False) -> Weights:
    """The weights that come with bratskit."""
    return load_weights(shipped_file(architecture, takes_clicks), takes_clicks)


def load_weights(path: Path, takes_clicks: bool = False) -> Weights:
    """Read and check a weights file: a segmenting network's or, with `takes_clicks`, the click network's."""
    try:
        with safe_open(path, "numpy") as file:
            spec, seen_cases = _read_header(path, file.metadata() or {})
            parameters = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError, TypeError) as error:
        raise BratsError(f"{path} is not a readable safetensors weights file: {error}") from error
    if spec.takes_clicks != takes_clicks:
        raise BratsError(f"{path} holds a network that {_JOBS[spec.takes_clicks]}, not one that {_JOBS[takes_clicks]}.")
    coded = coded_layers(spec.network.logits)
    shapes = parameter_shapes(spec.network.logits)
    has_ranges = any(name in parameters for name in coded.values())
    if has_ranges:
        shapes |= {name: (2, layer.channels) for layer, name in coded.items()}
    if {key: array.shape for key, array in parameters.items()} != shapes:
        raise BratsError(f"The tensors in {path} do not fit the {spec.architecture} that its header describes.")
    if not all(np.isfinite(array).all() for array in parameters.values()):
        raise BratsError(f"{path} holds weights that are not finite numbers.")
    ranges = {layer: parameters.pop(name).astype(np.float32) for layer, name in coded.items() if has_ranges}
    with path.open("rb") as stream:
        return Weights(spec, parameters, hashlib.file_digest(stream, "sha256").hexdigest(), seen_cases, ranges)


def _read_header(path: Path, metadata: dict[str, str]) -> tuple[NetworkSpec, tuple[str, ...]]:
    try:
        header = json.loads(metadata[_HEADER_KEY])
        for key, expected in _CONTRACT.items():
            if header[key] != expected:
                raise BratsError(f"{path} has {key} {header[key]}, but bratskit needs {expected}.")
        spec = NetworkSpec(
            Model(header["architecture"]),
            tuple(int(width) for width in header["widths"]),
            Normalisation(header["normalisation"]),
            bool(header["deep_supervision"]),
            bool(header["bias_correction"]),
            bool(header.get("takes_clicks")),
            bool(header.get("reads_lone_t1ce")),
        )
        return spec, tuple(str(name) for name in header.get("seen_cases", ()))
    except (KeyError, TypeError, ValueError) as error:
        raise BratsError(f"{path} lacks a valid bratskit header, which says what its weights fit ({error}).") from error
