import json

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from bratskit import BratsError, Segmenter
from bratskit.inference import MODELS_FOLDER

SHIPPED = MODELS_FOLDER / "unet3d.safetensors"


def altered(path, tensors=None, **changes):
    with safe_open(SHIPPED, "numpy") as file:
        header = json.loads(file.metadata()["bratskit"]) | changes
    save_file(load_file(SHIPPED) | (tensors or {}), path, {"bratskit": json.dumps(header)})
    return path


def test_a_users_weights_are_the_ones_that_run(case, tmp_path):
    only_background = altered(tmp_path / "w", {"head0.bias": np.float32([9999, 0, 0, 0])})
    assert not Segmenter(weights=only_background).segment(case.study).summary()["tumor_found"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"channels": ["t1", "t1ce", "t2", "flair"]}, "has channels"),
        ({"labels": ["background", "edema", "necrosis", "enhancing"]}, "has labels"),
        ({"format_version": 2}, "has format_version 2"),
        ({"normalisation": "minmax"}, "valid bratskit header"),
        ({"widths": [8, 16, 32, 64]}, "do not fit"),
        ({"tensors": {"head0.bias": np.float32([np.nan] * 4)}}, "not finite"),
    ],
)
def test_a_mismatch_is_refused(tmp_path, changes, cause):
    with pytest.raises(BratsError, match=cause):
        Segmenter(weights=altered(tmp_path / "w", **changes))


def test_another_architecture_a_bare_state_dict_and_a_pickle_are_refused(tmp_path):
    save_file(load_file(SHIPPED), tmp_path / "bare")
    torch.save({"a": torch.ones(1)}, tmp_path / "pickle")
    for model, path, cause in (
        ("unet2d", SHIPPED, "holds a unet3d"),
        (None, tmp_path / "bare", "header"),
        (None, tmp_path / "pickle", "safetensors"),
    ):
        with pytest.raises(BratsError, match=cause):
            Segmenter(model, weights=path)
