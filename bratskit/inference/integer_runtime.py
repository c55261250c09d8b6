"""Graphs on the CPU, with the convolutions in 8-bit integers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from bratskit.inference.graph import Layer, Op, evaluate
from bratskit.inference.integers import TOP_CODE, Coding, IntegerKernel
from bratskit.inference.openvino_runtime import OpenVinoRuntime, ops, per_channel

# A network's last layer stays in floats. Rounding its input does more harm than all other rounding, and saves no time.
_HEAD_CHANNELS = 4
# Takes and gives arrays (batch, *space, channels). What it gives is valid until its next call.
Step = Callable[[list[np.ndarray]], np.ndarray]


@dataclass(frozen=True)
class _Codes:
    node: Any
    coding: Coding


@dataclass(frozen=True)
class _Value:
    """A layer's output in floats, in codes, or both. OpenVINO drops what nothing reads."""

    floats: Any = None
    parts: tuple[_Codes, ...] = ()


class IntegerRuntime(OpenVinoRuntime):
    """`ranges` has the lowest and highest value (2, channels) of each of a network's `coded_layers`."""

    def __init__(self, parameters: Mapping[str, np.ndarray], ranges: Mapping[Layer, np.ndarray]) -> None:
        super().__init__(parameters, full_precision=True)
        self.precision = "int8"
        self.codings = {layer: Coding.spanning(limits, self._commonest(layer)) for layer, limits in ranges.items()}

    def coding_of(self, layer: Layer) -> Coding | None:
        """How a layer is coded, if it is."""
        return self.coding_of(layer.inputs[0]) if layer.op is Op.MAX_POOL else self.codings.get(layer)

    def compile_step(self, inputs: tuple[Layer, ...], output: Layer, shape: tuple[int, ...]) -> Step:
        """From some layers' codes to another's, or to its floats if it is not coded. Nothing is padded.

        Only with a fixed `shape` (batch, *space) does OpenVINO read and write the arrays without transposing them.
        """
        n = output.dimensions
        parameters = [ops.parameter([*shape, layer.channels], np.uint8) for layer in inputs]
        channels_first = [ops.transpose(node, np.array([0, n + 1, *range(1, n + 1)])) for node in parameters]
        given = {layer: self._stored(layer, node) for layer, node in zip(inputs, channels_first, strict=True)}
        (value,) = evaluate((output,), given, partial(self._value, pads=False))
        node = value.parts[0].node if value.parts else value.floats
        request = self._request([ops.transpose(node, np.array([0, *range(2, n + 2), 1]))], parameters)
        return lambda arrays: request.infer(arrays, share_inputs=True, share_outputs=True)[0]

    def _commonest(self, layer: Layer) -> np.ndarray | float:
        # Most voxels leave a ReLU as zero, and the normalisation after it as its shift.
        return self._gain_and_shift(layer)[1] if layer.op is Op.BATCH_NORM else 0

    def _nodes(self, given: Mapping[Layer, Any], outputs: tuple[Layer, ...]) -> list[Any]:
        values = {layer: self._coded(layer, node) for layer, node in given.items()}
        return [value.floats for value in evaluate(outputs, values, self._value)]

    def _value(self, layer: Layer, inputs: list[_Value], pads: bool = True) -> _Value:
        parts = tuple(part for value in inputs for part in value.parts)
        if layer.op is Op.UP_CONV:
            return self._grown(layer, parts)
        is_head = layer.kernel == 1 and layer.channels <= _HEAD_CHANNELS and inputs[0].floats is not None
        if layer.op is Op.CONV and not is_head:
            if pads and any(layer.padding):
                parts = tuple(_padded(part, layer) for part in parts)
            return self._coded(layer, self._convolution(layer, self._parameter(layer, "weight"), parts))
        sources = [value.floats for value in inputs]
        floats = self._node(layer, sources) if all(source is not None for source in sources) else None
        if layer.op is Op.CONCAT:
            return _Value(floats, parts)
        if layer.op is Op.MAX_POOL:
            return _Value(floats, tuple(_Codes(self._node(layer, [part.node]), part.coding) for part in parts))
        return self._coded(layer, floats)

    def _stored(self, layer: Layer, node: Any) -> _Value:
        coding = self.coding_of(layer)
        assert coding
        return _Value(parts=(_Codes(node, coding),))

    def _coded(self, layer: Layer, floats: Any, copies: int = 1) -> _Value:
        if layer not in self.codings:
            return _Value(floats)
        coding = self.codings[layer]
        low = per_channel(np.tile(coding.start, copies), layer)
        high = per_channel(np.tile(coding.start + coding.step * TOP_CODE, copies), layer)
        codes = ops.fake_quantize(floats, low, high, np.float32(0), np.float32(TOP_CODE), TOP_CODE + 1)
        return _Value(floats, (_Codes(ops.convert(codes, np.uint8), coding),))

    def _grown(self, layer: Layer, parts: tuple[_Codes, ...]) -> _Value:
        """A transposed convolution whose kernel is as wide as its stride, as one 1 x 1 convolution for all its taps."""
        weight = self._parameter(layer, "weight")
        taps = weight.reshape(len(weight), layer.channels, -1).T
        kernel = taps.reshape(-1, len(weight), *[1] * layer.dimensions)
        floats = self._convolution(layer, kernel, parts)
        (wide,) = self._coded(layer, floats, len(taps)).parts
        return self._stored(layer, ops.depth_to_space(wide.node, "blocks_first", layer.stride))

    def _convolution(self, layer: Layer, weight: np.ndarray, parts: Sequence[_Codes]) -> Any:
        """Each part of a concatenation is convolved by itself, which saves copying them together."""
        n = layer.dimensions
        strides = [layer.stride if layer.op is Op.CONV else 1] * n
        bias = np.resize(self._parameter(layer, "bias"), len(weight)) if layer.bias else np.zeros(len(weight))
        ends = np.cumsum([len(part.coding.step) for part in parts])
        sums = []
        for part, its_weight in zip(parts, np.split(weight, ends[:-1], axis=1), strict=True):
            kernel = IntegerKernel.of(its_weight, part.coding)
            # OpenVINO takes its integer kernels where both operands are integers times a factor, which must not be 1.
            limits = np.array([0, TOP_CODE, 0, TOP_CODE / 2], np.float32)
            halves = ops.fake_quantize(ops.convert(part.node, np.float32), *limits, TOP_CODE + 1)
            steps = 2 * kernel.step.reshape(-1, *[1] * (n + 1))
            doubled = ops.multiply(ops.convert(ops.constant(kernel.integers), np.float32), steps)
            products = ops.convolution(halves, doubled, strides, [0] * n, [0] * n, [1] * n)
            sums.append(ops.add(products, per_channel(kernel.offset + bias / len(parts), layer)))
        return reduce(ops.add, sums)


def _padded(codes: _Codes, layer: Layer) -> _Codes:
    before, after = (np.array([0, 0] + [side] * layer.dimensions) for side in layer.padding)
    zero = ops.constant(np.uint8(codes.coding.zero))
    return _Codes(ops.pad(codes.node, before, after, "constant", zero), codes.coding)
