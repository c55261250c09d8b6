import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from bratskit.base.choices import Model
from bratskit.inference.graph import parameter_shapes
from bratskit.inference.openvino_runtime import OpenVinoRuntime
from bratskit.inference.tiling import tiles, usual_shape
from bratskit.inference.torch_runtime import GraphModule, TorchRuntime
from bratskit.preprocessing.brain_network import linknet
from bratskit.preprocessing.network_input import network_input
from bratskit.segmentation.architectures import click_unet, unet2d, unet3d
from bratskit.segmentation.weights import shipped_weights
from bratskit.spatial import boxes
from Testing.support.data import REPOSITORY

NETWORKS = {
    "unet3d": ((net := unet3d((4, 6, 8), True)).images, net.logits, (1, 4, 8, 12, 16)),
    "unet2d": ((net := unet2d((4, 6, 8))).images, net.logits, (2, 4, 12, 16)),
    "clicks": ((net := click_unet((4, 6, 8))).images, net.logits, (1, 11, 8, 12, 16)),
    "linknet": (linknet()[0], linknet()[1:], (1, 1, 64, 64, 96)),
}


@pytest.mark.parametrize("name", NETWORKS)
def test_openvino_and_torch_build_the_same_network(name):
    images, outputs, shape = NETWORKS[name]
    torch.manual_seed(0)
    state = GraphModule(outputs).state_dict()
    parameters = {
        key: (state[key] + (state[key].ndim == 1) * torch.rand_like(state[key])).numpy()
        for key in parameter_shapes(outputs)
    }
    inputs = {images: torch.randn(shape).numpy()}
    expected = TorchRuntime(parameters, "cpu").run(inputs, outputs)
    for ours, theirs in zip(
        OpenVinoRuntime(parameters, full_precision=True).run(inputs, outputs), expected, strict=True
    ):
        assert theirs.std() > 0.01
        np.testing.assert_allclose(ours, theirs, atol=2e-3)


def test_the_2d_network_has_the_papers_number_of_parameters():
    assert sum(map(np.prod, parameter_shapes(unet2d((64, 128, 256, 512)).logits).values())) == 10_159_748


@given(st.tuples(*[st.integers(1, 12)] * 3), st.integers(60_000, 500_000))
def test_tiles_cover_the_box_once_within_the_budget(cells, budget):
    shape = tuple(8 * n for n in cells)
    covered = np.zeros(shape, int)
    for part, context in tiles(boxes.whole(shape), shape, 8, 8, budget):
        covered[part] += 1
        assert boxes.size_of(context) <= budget
        assert context == boxes.grow(part, 8, shape)
    assert (covered == 1).all()


@given(st.data(), st.tuples(*[st.integers(1, 20)] * 3), st.sampled_from([4, 8, 32]))
def test_a_widened_tile_holds_the_tile_and_fits_the_volume_and_its_levels(data, cells, multiple):
    shape = tuple(multiple * n for n in cells)
    ends = [sorted(data.draw(st.sets(st.integers(0, n), min_size=2, max_size=2))) for n in cells]
    tile = tuple(slice(multiple * start, multiple * stop) for start, stop in ends)
    widened = usual_shape(tile, shape, multiple)
    assert boxes.union([tile, widened]) == widened
    assert boxes.grow(widened, 0, shape, multiple) == widened


def test_small_tiles_share_two_shapes_even_at_the_edge():
    shape = (136, 176, 144)
    small = [boxes.whole((28, 36, 44)), (slice(112, 136), slice(0, 28), slice(60, 92))]
    assert [boxes.shape_of(usual_shape(tile, shape, 4)) for tile in small] == [(48,) * 3, (32,) * 3]


def test_a_released_runtime_gives_the_same_answer_again():
    weights = shipped_weights(Model.UNET3D)
    network = weights.spec.network
    runtime = OpenVinoRuntime(weights.parameters)
    images = {network.images: np.random.default_rng(0).normal(size=(1, 4, 16, 16, 16))}
    first = runtime.run(images, network.logits[:1])[0].copy()
    runtime.release()
    np.testing.assert_array_equal(runtime.run(images, network.logits[:1])[0], first)


def test_a_cpu_run_loads_no_torch_and_no_telemetry_and_opens_no_socket(study_folder, tmp_path):
    program = f"""
import sys
events = []
watched = ("socket.", "subprocess.", "os.fork", "urllib.")
sys.addaudithook(lambda event, _: event.startswith(watched) and events.append(event))
import bratskit
bratskit.save_result(bratskit.segment({str(study_folder)!r}, device="cpu"), {str(tmp_path / "out")!r})
print(events, [name for name in sys.modules if "telemetry" in name or name in ("torch", "scipy")])
"""
    home = tmp_path / "home"
    home.mkdir()
    # With CI unset and a fresh home, OpenVINO's telemetry would take itself to be allowed.
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, env={"HOME": str(home)}, cwd=REPOSITORY
    )
    assert (done.stdout, done.stderr) == ("[] []\n", "")
    assert not list(home.iterdir())


def test_the_shipped_3d_network_gives_the_same_labels_in_a_gpus_precision(clean):
    weights = shipped_weights(Model.UNET3D)
    network, half = weights.spec.network, TorchRuntime(weights.parameters, "cpu")
    half.precision = "fp16"
    given = {
        network.images: network_input(clean.prepared, weights.spec.normalisation)[None, :, 32:64, 24:56, 56:88].copy()
    }
    a, b = (
        runtime.run(given, network.probabilities[:1])[0].argmax(1)
        for runtime in (half, TorchRuntime(weights.parameters, "cpu"))
    )
    assert len(np.unique(b)) == 4
    assert (a == b)[(a > 0) | (b > 0)].mean() >= 0.99
