from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bratskit.base.choices import Device
from bratskit.inference import openvino_runtime
from bratskit.inference.block_network import BlockNetwork
from bratskit.inference.block_run import CELL, BlockRun
from bratskit.inference.devices import load_runtime
from bratskit.inference.graph import parameter_shapes
from bratskit.inference.integer_runtime import IntegerRuntime
from bratskit.inference.integers import TOP_CODE, Coding, IntegerKernel, coded_layers
from bratskit.inference.openvino_runtime import OpenVinoRuntime, prefers_integers
from bratskit.segmentation.architectures import unet3d

needs_integers = pytest.mark.skipif(not prefers_integers(), reason="this processor runs the networks in floats")


def random_network(network, images):
    """Parameters, and the ranges that they give on the images."""
    rng = np.random.default_rng(0)
    parameters = {}
    for key, shape in parameter_shapes(network.logits).items():
        if len(shape) > 1:
            parameters[key] = rng.normal(0, np.prod(shape[1:]) ** -0.5, shape)
        else:
            parameters[key] = (
                rng.uniform(0.5, 1.5, shape) if key.endswith(("var", "weight")) else rng.normal(0, 0.2, shape)
            )
    inner = tuple(layer for layer in coded_layers(network.logits) if layer is not network.images)
    values = OpenVinoRuntime(parameters, True).run({network.images: images}, inner)
    ranges = {}
    for layer, value in zip((network.images, *inner), (images, *values), strict=True):
        rows = value.swapaxes(0, 1).reshape(layer.channels, -1)
        ranges[layer] = np.stack([rows.min(1), rows.max(1)])
    return parameters, ranges


def noise(*shape):
    return np.random.default_rng(1).normal(size=shape).astype(np.float32)


@given(st.integers(0, 1000), st.integers(1, 9))
def test_no_two_neighbouring_products_overflow_16_bits(seed, channels):
    rng = np.random.default_rng(seed)
    coding = Coding.spanning(np.sort(rng.normal(size=(2, channels)), 0))
    integers = IntegerKernel.of(rng.normal(1, 1, (3, channels, 3, 3)), coding).integers.astype(int)
    assert np.abs(integers[:, :-1:2] + integers[:, 1::2]).max(initial=0) * TOP_CODE < 2**15
    assert np.abs(integers).max() >= 63


@needs_integers
def test_integers_give_nearly_what_floats_do():
    network = unet3d((5, 8, 12), False)
    inputs = {network.images: noise(1, 4, 8, 12, 16)}
    parameters, ranges = random_network(network, inputs[network.images])
    (exact,) = OpenVinoRuntime(parameters, True).run(inputs, network.logits)
    (fast,) = IntegerRuntime(parameters, ranges).run(inputs, network.logits)
    assert 0 < (fast - exact).std() < 0.06 * (exact - exact.mean((0, *range(2, exact.ndim)), keepdims=True)).std()


@needs_integers
def test_blocks_give_what_one_piece_does_and_use_integer_kernels(monkeypatch):
    network = unet3d((8, 8, 16), True)
    images = noise(4, 20, 28, 100)
    # The blocks overhang every side, and those in the middle see nothing but background.
    images[:, :, :, 20:76] = 0
    runtime = IntegerRuntime(*random_network(network, images[None]))
    (whole,) = runtime.run({network.images: images[None]}, network.logits[:1])
    requests = []
    compile_request = runtime._request
    monkeypatch.setattr(runtime, "_request", lambda *model: requests.append(compile_request(*model)) or requests[-1])
    monkeypatch.setattr(np, "empty", lambda shape, dtype=float, order="C": np.full(shape, 101, dtype, order))
    run = BlockRun(BlockNetwork(runtime, network.images, network.logits[:1]), images)
    wanted = np.zeros_like(run.occupied)
    wanted[:, :, :2] = wanted[-1, -1, -1] = wanted[2, 3, 12] = True
    inside = np.kron(wanted, np.ones((CELL,) * 3, bool))
    errors = np.abs(run.compute(network.logits[0], wanted) - np.moveaxis(whole[0], 0, -1)).max(-1)
    assert errors[inside].max() < 0.1 * whole.std()
    assert errors[~inside].max() > whole.std()

    kinds = [
        node.get_rt_info()["runtimePrecision"].astype(str)
        for request in requests
        for node in request.get_compiled_model().get_runtime_model().get_ops()
        if node.get_rt_info()["layerType"].astype(str) == "Convolution"
    ]
    assert Counter(kinds) == {"u8": 14, "f32": 1}


@pytest.mark.parametrize(
    ("machine", "has_bf16", "has_ranges", "exact", "precision"),
    [
        ("AMD64", False, True, False, "int8"),
        ("x86_64", True, True, False, "bf16"),
        ("arm64", False, True, False, "fp32"),
        ("x86_64", False, False, False, "fp32"),
        ("x86_64", False, True, True, "fp32"),
    ],
)
def test_integers_are_only_for_processors_with_nothing_faster(
    monkeypatch, machine, has_bf16, has_ranges, exact, precision
):
    monkeypatch.setattr(openvino_runtime.platform, "machine", lambda: machine)
    monkeypatch.setattr(openvino_runtime, "_has_bf16", lambda: has_bf16)
    ranges = {unet3d((4, 8), False).images: np.float32([[-1] * 4, [1] * 4])} if has_ranges else {}
    assert load_runtime({}, Device.CPU, exact, ranges).precision == precision
