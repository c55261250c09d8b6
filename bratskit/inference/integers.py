"""The arithmetic of running convolutions in 8-bit integers.

Each tensor that a convolution reads is stored as codes from 0 to 255, with a step of its own for each channel.
Steps come from measured ranges: a tumor drives some channels to over 100 standard deviations, so the batch
normalisations' statistics do not tell them.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bratskit.inference.graph import Layer, Op, layers_of

TOP_CODE = 255
# Rounding adds up to 1 to each weight.
_TOP_WEIGHT = 126
# Without VNNI, the products of two neighbouring channels are added in 16 bits, which hold 255 x 128.
_TOP_PAIR = 126
_TINY = 1e-4
_CONVOLUTIONS = (Op.CONV, Op.UP_CONV)
# These only move values about, so codes pass through them.
_MOVING_OPS = (Op.MAX_POOL, Op.CONCAT)


def coded_layers(outputs: Iterable[Layer]) -> dict[Layer, str]:
    """The layers that are stored as codes, each with its range's name, after the first convolution that reads it."""

    def origins(layer: Layer) -> list[Layer]:
        return [origin for source in layer.inputs for origin in origins(source)] if layer.op in _MOVING_OPS else [layer]

    names: dict[Layer, str] = {}
    for layer in layers_of(outputs):
        if layer.op in _CONVOLUTIONS:
            for index, origin in enumerate(origins(layer.inputs[0])):
                names.setdefault(origin, f"{layer.name}.range{index}")
    return names


@dataclass(frozen=True)
class Coding:
    """A channel's value is `start + step * code`. In every channel, the code `zero` is the nearest to 0."""

    start: np.ndarray
    step: np.ndarray
    zero: int

    @classmethod
    def spanning(cls, limits: np.ndarray, commonest: np.ndarray | float = 0) -> "Coding":
        """The finest coding of each channel's lowest and highest value (2, channels) that has `commonest` exactly."""
        below = np.maximum(-limits[0], 0)
        above = np.maximum(limits[1], _TINY)
        zeros = np.arange(1, TOP_CODE, dtype=np.float32)[:, None]
        steps = np.maximum(below / zeros, above / (TOP_CODE - zeros))
        best = np.log(steps).sum(1).argmin()
        step = steps[best]
        zero = int(zeros[best, 0])
        return cls(commonest - step * (np.rint(commonest / step) + zero), step, zero)

    def encode(self, values: np.ndarray, out: np.ndarray) -> None:
        """Write the codes of values (channels, z, y, x) into `out` (z, y, x, channels)."""
        gain = 1 / self.step
        shift = 0.5 - self.start * gain
        # One slice at a time stays in the processor's cache.
        for channel, z in np.ndindex(values.shape[:2]):
            out[z, ..., channel] = (values[channel, z] * gain[channel] + shift[channel]).clip(0, TOP_CODE)


@dataclass(frozen=True)
class IntegerKernel:
    """A convolution of codes. Each output channel is its `step` times the sum of products, plus its `offset`."""

    integers: np.ndarray
    step: np.ndarray
    offset: np.ndarray

    @classmethod
    def of(cls, kernel: np.ndarray, coding: Coding) -> "IntegerKernel":
        """For a kernel (out, in, ...) that reads codes."""
        taps = kernel.reshape(*kernel.shape[:2], -1)
        scaled = taps * coding.step[:, None]
        pairs = scaled[:, :-1:2] + scaled[:, 1::2]
        largest = np.abs(scaled).max((1, 2), initial=_TINY**2)
        step = np.maximum(largest / _TOP_WEIGHT, np.abs(pairs).max((1, 2), initial=0) / _TOP_PAIR)
        # Each tap makes up for the rounding of the one before. Neighbouring voxels are alike, so the errors cancel.
        integers = np.diff(np.rint((scaled / step[:, None, None]).cumsum(2)), prepend=np.float32(0))
        # The offset makes the sum exact where every input is about zero, so that rounding adds no bias there.
        offset = taps.sum(2) @ (coding.start + coding.step * coding.zero) - step * integers.sum((1, 2)) * coding.zero
        return cls(integers.astype(np.int8).reshape(kernel.shape), step, offset)
