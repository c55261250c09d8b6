"""Graphs as torch modules, for GPUs and for fitting."""

from collections.abc import Iterable, Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from bratskit.inference.graph import NORM_EPSILON, Layer, Op, evaluate, layers_of


class GraphModule(nn.Module):
    """The trainable layers behind some outputs. Its state dict has the names that a weights file has."""

    def __init__(self, outputs: Iterable[Layer]) -> None:
        super().__init__()
        for layer in layers_of(outputs):
            if layer.name:
                self.add_module(layer.name, _module(layer))

    def forward(self, given: Mapping[Layer, Tensor], outputs: tuple[Layer, ...]) -> list[Tensor]:
        return evaluate(outputs, given, self._output_of)

    def _output_of(self, layer: Layer, inputs: list[Tensor]) -> Tensor:
        x, (before, after) = inputs[0], layer.padding
        match layer.op:
            case Op.CONV if after > before:
                return self.get_submodule(layer.name)(functional.pad(x, (0, after - before) * layer.dimensions))
            case Op.INSTANCE_NORM:
                return functional.instance_norm(x, eps=NORM_EPSILON)
            case Op.RELU:
                return x.relu()
            case Op.MAX_POOL:
                pool = functional.max_pool3d if layer.dimensions == 3 else functional.max_pool2d
                return pool(x, layer.kernel, layer.stride, before)
            case Op.UPSAMPLE:
                return functional.interpolate(x, scale_factor=layer.stride)
            case Op.CONCAT:
                return torch.cat(inputs, 1)
            case Op.ADD:
                return x + inputs[1]
            case Op.SOFTMAX:
                return x.softmax(1)
        return self.get_submodule(layer.name)(x)


def _module(layer: Layer) -> nn.Module:
    is_3d = layer.dimensions == 3
    shape = (layer.inputs[0].channels, layer.channels, layer.kernel, layer.stride, layer.padding[0])
    match layer.op:
        case Op.CONV:
            return (nn.Conv3d if is_3d else nn.Conv2d)(*shape, bias=layer.bias)
        case Op.UP_CONV:
            return (nn.ConvTranspose3d if is_3d else nn.ConvTranspose2d)(*shape, layer.output_padding, bias=layer.bias)
        case Op.BATCH_NORM:
            return (nn.BatchNorm3d if is_3d else nn.BatchNorm2d)(layer.channels, NORM_EPSILON)
        case Op.PRELU:
            return nn.PReLU(layer.channels)
    raise ValueError(f"{layer.op} has no parameters")


def channels_last(tensor: Tensor) -> Tensor:
    """The layout that oneDNN and tensor cores convolve in. Apple's GPUs are left to their own."""
    layout = {4: torch.channels_last, 5: torch.channels_last_3d}.get(tensor.ndim)
    return tensor.contiguous(memory_format=layout) if layout and not tensor.is_mps else tensor


def _placed(tensor: Tensor, device: str, half: bool) -> Tensor:
    return channels_last(tensor.to(device).to(torch.float16 if half else torch.float32))


def load_module(
    outputs: tuple[Layer, ...], parameters: Mapping[str, np.ndarray], device: str, half: bool
) -> GraphModule:
    """The layers behind the outputs, with their parameters on the device, ready to predict."""
    module = GraphModule(outputs).eval()
    for key, tensor in module.state_dict(keep_vars=True).items():
        if tensor.is_floating_point():
            # A variance may lie outside the range of fp16, and batch norms take 32-bit statistics with any input.
            is_statistic = f"{key.partition('.')[0]}.running_var" in parameters
            tensor.data = _placed(torch.tensor(parameters[key]), device, half and not is_statistic)
    return module


class TorchRuntime:
    def __init__(self, parameters: Mapping[str, np.ndarray], device: str, full_precision: bool = False) -> None:
        self.precision = "fp16" if device == "cuda" and not full_precision else "fp32"
        self._parameters = parameters
        self._device = device
        self._modules: dict[tuple[Layer, ...], GraphModule] = {}

    def compile(self, inputs: tuple[Layer, ...], outputs: tuple[Layer, ...]) -> None:
        if outputs not in self._modules:
            self._modules[outputs] = load_module(outputs, self._parameters, self._device, self.precision == "fp16")

    @torch.inference_mode()
    def run(self, given: Mapping[Layer, np.ndarray], outputs: tuple[Layer, ...]) -> list[np.ndarray]:
        half = self.precision == "fp16"
        self.compile(tuple(given), outputs)
        tensors = {layer: _placed(torch.from_numpy(array), self._device, half) for layer, array in given.items()}
        results = self._modules[outputs](tensors, outputs)
        if not all(result.isfinite().all() for result in results):
            raise RuntimeError("the network's output overflowed")
        return [result.float().contiguous().cpu().numpy() for result in results]

    def release(self) -> None:
        """Torch already keeps none between runs that its next run could not use."""
