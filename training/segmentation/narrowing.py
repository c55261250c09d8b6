"""Making a narrower 2D network out of a fitted one, as a start for a fit that would else take far longer."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.linalg import qr
from torch import Tensor
from torch.nn import functional

from bratskit.inference.graph import Layer, Op, evaluate, layers_of
from bratskit.inference.torch_runtime import GraphModule, load_module
from bratskit.segmentation.architectures import UNet
from bratskit.segmentation.weights import Weights

# Keeps a kernel small where two of its inputs say the same, as a share of their mean square.
_RIDGE = 1e-3


class _Outputs(NamedTuple):
    """What one layer gives for the slices, in each network."""

    wide: Tensor
    narrow: Tensor


@torch.no_grad()
def narrowed(weights: Weights, network: UNet, slices: Tensor) -> dict[str, np.ndarray]:
    """Parameters that make the network answer much as the wider weights do on the slices (n, 4, y, x).

    Layer by layer, it keeps the channels that best explain the others. Each convolution is then fitted by least
    squares to give those channels from what is left of its input, which also makes up for earlier layers' errors.
    """
    wide_logits = weights.spec.network.logits
    originals = dict(zip(layers_of(network.logits), layers_of(wide_logits), strict=True))
    wide = load_module(wide_logits, weights.parameters, "cpu", half=False)
    narrow = GraphModule(network.logits).eval()
    summands = [layer.inputs for layer in originals if layer.op is Op.ADD]
    partners = {one: other for first, second in summands for one, other in ((first, second), (second, first))}
    kept = {network.images: np.arange(network.images.channels)}

    def channels_to_keep(layer: Layer, wide_output: Tensor) -> np.ndarray:
        if layer.op is Op.CONCAT:
            first, second = layer.inputs
            return np.append(kept[first], originals[first].channels + kept[second])
        if layer.op is not Op.CONV:
            return kept[layer.inputs[0]]
        # What is added together must keep the same channels.
        if layer in partners and partners[layer] in kept:
            return kept[partners[layer]]
        return _telling_channels(wide_output, layer.channels)

    def fit_layer(layer: Layer, inputs: list[_Outputs]) -> _Outputs:
        given = dict(zip(layer.inputs, inputs, strict=True))
        (wide_output,) = wide({originals[key]: value.wide for key, value in given.items()}, (originals[layer],))
        kept[layer] = channels_to_keep(layer, wide_output)
        if layer.op is Op.CONV:
            state = _fitted_kernel(layer, inputs[0].narrow, wide_output[:, kept[layer]])
        else:
            state = {key: torch.tensor(weights.parameters[key][kept[layer]]) for key in layer.parameter_shapes()}
        narrow.load_state_dict(state, strict=False)
        (narrow_output,) = narrow({key: value.narrow for key, value in given.items()}, (layer,))
        return _Outputs(wide_output, narrow_output)

    evaluate(network.logits, {network.images: _Outputs(slices, slices)}, fit_layer)
    return {key: value.numpy() for key, value in narrow.state_dict().items()}


def _telling_channels(values: Tensor, count: int) -> np.ndarray:
    """The channels that a pivoted QR picks first: each is the one that those before it explain the least."""
    correlations = values.transpose(0, 1).flatten(1).corrcoef().nan_to_num()
    *_, order = qr(correlations.numpy(), pivoting=True)
    return np.sort(order[:count])


def _fitted_kernel(layer: Layer, inputs: Tensor, wanted: Tensor) -> dict[str, Tensor]:
    """The convolution's parameters that turn the inputs most nearly into what is wanted."""
    unknowns = inputs.shape[1] * layer.kernel**2 + layer.bias
    gram = torch.zeros(unknowns, unknowns, dtype=torch.float64)
    moments = torch.zeros(unknowns, layer.channels, dtype=torch.float64)
    for image, outputs in zip(functional.pad(inputs, layer.padding * 2), wanted, strict=True):
        windows = functional.unfold(image, layer.kernel, stride=layer.stride)
        windows = functional.pad(windows, (0, 0, 0, layer.bias), value=1)
        gram += windows @ windows.T
        moments += windows @ outputs.flatten(1).T
    gram.diagonal().add_(_RIDGE * gram.diagonal().mean())
    solution = torch.linalg.solve(gram, moments).T
    shapes = layer.parameter_shapes()
    state = {f"{layer.name}.bias": solution[:, -1]} if layer.bias else {}
    name = f"{layer.name}.weight"
    return state | {name: solution[:, : unknowns - layer.bias].reshape(shapes[name])}
