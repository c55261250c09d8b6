"""Measuring the values that a finished network's convolutions read, so that they can be stored in 8 bits."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from rich.progress import track

from bratskit.inference.graph import Layer
from bratskit.inference.integer_runtime import IntegerRuntime
from bratskit.inference.integers import coded_layers
from bratskit.inference.openvino_runtime import OpenVinoRuntime
from bratskit.preprocessing.network_input import network_input
from bratskit.preprocessing.prepare import prepare
from bratskit.segmentation.weights import NetworkSpec, Weights
from bratskit.spatial.geometry import labels_on
from training.cases import Case

LEAST_AGREEMENT = 0.985
_CUBE_SIDE = 64
# Other tumors go beyond the measured extremes, and a clipped value does far more harm than a coarser step.
_HEADROOM = 1.25
# The coarse levels have few voxels to measure on, and their rounding hardly shows in the result.
_COARSE_HEADROOM = 2.0
_COARSE_SCALE = 4


@dataclass(frozen=True)
class MeasuredRanges:
    """`agreement` is the share of the samples' tumor voxels that have the same label in integers as in floats."""

    ranges: dict[Layer, np.ndarray]
    agreement: float


def spread(cases: list[Case], count: int) -> list[Case]:
    """At most so many of the cases, evenly spaced, since neighbours in a list tend to come from one site."""
    return [cases[index] for index in np.unique(np.linspace(0, len(cases) - 1, count).astype(int))]


def measure_ranges(weights: Weights, cases: list[Case]) -> MeasuredRanges:
    """Run the network in floats around each case's tumor, where its values are the most extreme."""
    network = weights.spec.network
    inner = [layer for layer in coded_layers(network.logits) if layer is not network.images]
    floats = OpenVinoRuntime(weights.parameters, full_precision=True)
    extremes: dict[Layer, list[np.ndarray]] = {layer: [] for layer in (network.images, *inner)}
    samples = []
    labels = []
    for case in track(cases, "Measuring", transient=True):
        sample = _sample(case, weights.spec)
        logits, *values = floats.run({network.images: sample}, (network.logits[0], *inner))
        for found, value in zip(extremes.values(), [sample, *values], strict=True):
            others = (0, *range(2, value.ndim))
            found += [value.min(others), value.max(others)]
        samples.append(sample)
        labels.append(logits.argmax(1).ravel())
    ranges = {layer: _range(layer, found) for layer, found in extremes.items()}

    integers = IntegerRuntime(weights.parameters, ranges)
    fast = np.concatenate([integers.run({network.images: x}, network.logits[:1])[0].argmax(1).ravel() for x in samples])
    exact = np.concatenate(labels)
    is_same = (fast == exact)[(fast > 0) | (exact > 0)]
    return MeasuredRanges(ranges, float(is_same.mean()) if is_same.size else 0)


def _range(layer: Layer, extremes: list[np.ndarray]) -> np.ndarray:
    headroom = _COARSE_HEADROOM if layer.scale >= _COARSE_SCALE else _HEADROOM
    return np.stack([np.min(extremes, 0), np.max(extremes, 0)]) * headroom


def _sample(case: Case, spec: NetworkSpec) -> np.ndarray:
    """A batch for the network: a cube at the tumor's centre."""
    prepared = prepare(case.study(), bias_correction=spec.bias_correction, trust_roles=True)
    images = network_input(prepared, spec.normalisation, spec.network.side_multiple)
    tumor = np.argwhere(sitk.GetArrayFromImage(labels_on(case.truth(), prepared.grid)))
    shape = np.array(images.shape[1:])
    centre = np.median(tumor, 0) if len(tumor) else shape / 2
    starts = (centre - _CUBE_SIDE / 2).clip(0, np.maximum(shape - _CUBE_SIDE, 0)).astype(int)
    cube = images[:, *(slice(start, start + _CUBE_SIDE) for start in starts)]
    return cube[None].copy()
