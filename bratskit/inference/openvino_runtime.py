"""Graphs on the CPU, through OpenVINO."""

import os
import platform
import sys
from collections.abc import Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from bratskit.inference.graph import NORM_EPSILON, Layer, Op, evaluate

# `import openvino` loads its model converter if it can, and the converter reports usage to Intel.
# A None entry makes that one import fail, which OpenVINO allows for.
_CONVERTER = "openvino.tools.ovc"
sys.modules.setdefault(_CONVERTER, None)  # type: ignore[arg-type]
import openvino as ov  # noqa: E402
from openvino import opset13  # noqa: E402

ops = opset13

if sys.modules[_CONVERTER] is None:
    del sys.modules[_CONVERTER]


@cache
def _core() -> ov.Core:
    return ov.Core()


def _has_bf16() -> bool:
    # OpenVINO reports the processor's instructions even where its kernels, oneDNN's, are told to use fewer.
    cap = os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA") or "ALL"
    is_allowed = any(name in cap.upper() for name in ("ALL", "DEFAULT", "BF16", "FP16", "AMX", "AVX10"))
    return is_allowed and "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def prefers_integers() -> bool:
    """Whether 8-bit integers are this processor's fast path: one with bf16 has its own, and ARM lacks the kernels."""
    return platform.machine().lower() in ("x86_64", "amd64") and not _has_bf16()


def per_channel(values: np.ndarray, layer: Layer) -> Any:
    """A constant with one value for each channel of the layer."""
    return ops.constant(values.astype(np.float32).reshape(1, -1, *[1] * layer.dimensions))


class OpenVinoRuntime:
    def __init__(self, parameters: Mapping[str, np.ndarray], full_precision: bool = False) -> None:
        self.precision = "bf16" if _has_bf16() and not full_precision else "fp32"
        self._parameters = parameters
        self._requests: dict[tuple[tuple[Layer, ...], ...], ov.InferRequest] = {}

    def run(self, given: Mapping[Layer, np.ndarray], outputs: tuple[Layer, ...]) -> list[np.ndarray]:
        self.compile(tuple(given), outputs)
        request = self._requests[tuple(given), outputs]
        arrays = [np.ascontiguousarray(array, np.float32) for array in given.values()]
        return list(request.infer(arrays, share_inputs=True, share_outputs=True).to_tuple())

    def compile(self, inputs: tuple[Layer, ...], outputs: tuple[Layer, ...]) -> None:
        if (inputs, outputs) not in self._requests:
            self._requests[inputs, outputs] = self._compile(inputs, outputs)

    def release(self) -> None:
        for request in self._requests.values():
            request.get_compiled_model().release_memory()

    def _compile(self, inputs: tuple[Layer, ...], outputs: tuple[Layer, ...]) -> ov.InferRequest:
        # Open shapes compile faster than fixed ones, run as fast, and serve every study of a batch.
        given = {layer: ops.parameter([-1, layer.channels] + [-1] * layer.dimensions, np.float32) for layer in inputs}
        return self._request(self._nodes(given, outputs), list(given.values()))

    def _request(self, results: list[Any], parameters: list[Any]) -> ov.InferRequest:
        model = ov.Model(results, parameters)
        options = {
            "INFERENCE_PRECISION_HINT": "bf16" if self.precision == "bf16" else "f32",
            "ENABLE_CPU_PINNING": False,
        }
        return _core().compile_model(model, "CPU", options).create_infer_request()

    def _nodes(self, given: Mapping[Layer, Any], outputs: tuple[Layer, ...]) -> list[Any]:
        return evaluate(outputs, given, self._node)

    def _parameter(self, layer: Layer, key: str) -> np.ndarray:
        return self._parameters[f"{layer.name}.{key}"].astype(np.float32)

    def _gain_and_shift(self, norm: Layer) -> tuple[np.ndarray, np.ndarray]:
        gain = self._parameter(norm, "weight") / np.sqrt(self._parameter(norm, "running_var") + NORM_EPSILON)
        return gain, self._parameter(norm, "bias") - gain * self._parameter(norm, "running_mean")

    def _node(self, layer: Layer, inputs: list[Any]) -> Any:
        x, n = inputs[0], layer.dimensions
        strides, ones, kernel = [layer.stride] * n, [1] * n, [layer.kernel] * n
        before, after = ([side] * n for side in layer.padding)

        parameter = partial(self._parameter, layer)

        def weight() -> Any:
            # Given a bare array, OpenVINO makes a Python list of its values first.
            return ops.constant(parameter("weight"))

        def biased(node: Any) -> Any:
            return ops.add(node, per_channel(parameter("bias"), layer)) if layer.bias else node

        match layer.op:
            case Op.CONV:
                return biased(ops.convolution(x, weight(), strides, before, after, ones))
            case Op.UP_CONV:
                padding = {"pads_begin": before, "pads_end": after, "output_padding": [layer.output_padding] * n}
                return biased(ops.convolution_backprop_data(x, weight(), strides, **padding))
            case Op.BATCH_NORM:
                # As a product and a sum, it fuses into the convolution before it.
                gain, shift = self._gain_and_shift(layer)
                return ops.add(ops.multiply(x, per_channel(gain, layer)), per_channel(shift, layer))
            case Op.INSTANCE_NORM:
                return ops.mvn(x, np.arange(2, 2 + n), True, NORM_EPSILON, "inside_sqrt")
            case Op.RELU:
                return ops.relu(x)
            case Op.PRELU:
                return ops.prelu(x, per_channel(parameter("weight"), layer))
            case Op.MAX_POOL:
                return ops.max_pool(x, strides, ones, before, after, kernel).output(0)
            case Op.UPSAMPLE:
                factors, axes = np.array(strides, np.float32), np.arange(2, 2 + n)
                return ops.interpolate(x, factors, "nearest", "scales", axes=axes)
            case Op.CONCAT:
                return ops.concat(inputs, 1)
            case Op.ADD:
                return ops.add(*inputs)
            case Op.SOFTMAX:
                return ops.softmax(x, 1)
        raise ValueError(f"{layer.op} must be given")
