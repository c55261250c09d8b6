from argparse import Namespace

import numpy as np
import pytest
import SimpleITK as sitk

from bratskit import BratsError
from bratskit.base.choices import Model
from bratskit.inference.integers import coded_layers
from bratskit.segmentation.weights import load_weights, save_weights, shipped_weights
from Testing.support.studies import write_study
from training.commands import ranges
from training.segmentation import ranges as measuring


@pytest.fixture
def arguments(case, tmp_path):
    shipped = shipped_weights(Model.UNET3D)
    save_weights(tmp_path / "weights", shipped.spec, shipped.parameters, ["earlier"])
    folder = write_study(case.study.images, tmp_path / "data" / "case")
    sitk.WriteImage(case.truth, folder / "case_seg.nii.gz")
    return Namespace(weights=tmp_path / "weights", data=folder.parent, output=tmp_path / "weights", cases=16)


def test_ranges_are_added_and_all_else_stays(arguments, capsys):
    before = load_weights(arguments.weights)
    ranges.run(arguments)
    after = load_weights(arguments.output)
    assert not before.ranges
    assert set(after.ranges) == set(coded_layers(after.spec.network.logits))
    assert (after.spec, after.seen_cases) == (before.spec, ("earlier",))
    np.testing.assert_equal(after.parameters, before.parameters)
    assert "keep their label (n = 1)" in capsys.readouterr().out


def test_ranges_that_change_the_labels_are_refused(arguments, monkeypatch):
    runtime = measuring.IntegerRuntime
    monkeypatch.setattr(measuring, "IntegerRuntime", lambda p, r: runtime(p, {k: v * 50 for k, v in r.items()}))
    with pytest.raises(BratsError, match="Use the weights as they are"):
        ranges.run(arguments)
    assert not load_weights(arguments.weights).ranges


def test_a_2d_network_stays_in_floats(arguments):
    shipped = shipped_weights(Model.UNET2D)
    assert not shipped.ranges
    save_weights(arguments.weights, shipped.spec, shipped.parameters, [])
    with pytest.raises(BratsError, match="2D network"):
        ranges.run(arguments)
