import re
from argparse import Namespace

import pytest

import bratskit
from bratskit import BratsError
from bratskit.base.choices import Model
from bratskit.segmentation.weights import load_weights, shipped_file, shipped_weights
from Testing.support.studies import whole_dice
from training.commands import narrow


@pytest.fixture
def narrowing_to(dataset, small_recipe, tmp_path):
    def make(widths, model=Model.UNET2D):
        recipe = small_recipe("default2d")
        recipe.write_text(re.sub(r"widths = .*", f"widths = {widths}", recipe.read_text()))
        output = tmp_path / "narrow.safetensors"
        return Namespace(weights=shipped_file(model), data=dataset, recipe=str(recipe), cache=tmp_path, output=output)

    return make


def test_a_narrowed_network_finds_the_tumor_before_any_fit(narrowing_to, case):
    arguments = narrowing_to([24, 40, 64, 64])
    narrow.run(arguments)
    weights = load_weights(arguments.output)
    assert weights.spec.widths == (24, 40, 64, 64)
    assert weights.seen_cases == shipped_weights(Model.UNET2D).seen_cases
    assert whole_dice(bratskit.segment(case.study, device="cpu", weights=arguments.output).labels, case.truth) > 0.8


@pytest.mark.parametrize(
    ("widths", "model", "cause"),
    [
        ([8, 8, 8, 1024], Model.UNET2D, "cannot be narrowed"),
        ([8, 8, 8], Model.UNET2D, "cannot be narrowed"),
        ([8, 8, 8, 8], Model.UNET3D, "must be of a unet2d"),
    ],
)
def test_what_cannot_be_narrowed_is_refused(narrowing_to, widths, model, cause):
    arguments = narrowing_to(widths, model)
    with pytest.raises(BratsError, match=cause):
        narrow.run(arguments)
    assert not arguments.output.exists()
