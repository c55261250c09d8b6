from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
import SimpleITK as sitk
import torch

import bratskit
from bratskit import Label, Segmenter, Study
from bratskit.base.choices import Device, Model
from bratskit.inference import devices
from bratskit.inference.torch_runtime import TorchRuntime
from bratskit.preprocessing.network_input import network_input
from bratskit.segmentation.postprocessing import clean_labels
from bratskit.segmentation.removed import Removed
from bratskit.segmentation.weights import save_weights, shipped_weights
from bratskit.spatial.geometry import Grid, resample
from bratskit.study.synthetic import synthetic_case
from Testing.support.data import REAL_CASE, needs_data
from Testing.support.grids import grid_of
from Testing.support.studies import agreement, array, whole_dice

ORIENTATIONS = ["".join(letters) for axes in permutations(["LR", "PA", "SI"]) for letters in product(*axes)]


def plain_torch(prepared, model):
    """The whole brain in one piece, in fp32."""
    weights = shipped_weights(Model(model))
    network = weights.spec.network
    images = network_input(prepared, weights.spec.normalisation, 8)
    batch = images[None] if model == "unet3d" else images.swapaxes(0, 1)
    (output,) = TorchRuntime(weights.parameters, "cpu").run({network.images: batch}, network.probabilities[:1])
    probabilities = (output[0] if model == "unet3d" else output.swapaxes(0, 1))[1:, *map(slice, prepared.grid.shape)]
    return prepared.grid.image(clean_labels(probabilities, prepared.brain, prepared.grid)[0])


@pytest.mark.parametrize("model", list(Model))
def test_each_model_finds_each_part(case, model):
    result = bratskit.segment(case.study, model, "cpu")
    assert all(scores.dice > 0.75 for scores in bratskit.evaluate(result.labels, case.truth).values())
    assert result.summary()["model"] == model


@pytest.mark.parametrize("model", ["unet3d", "unet2d"])
def test_the_fast_path_agrees_with_plain_torch(case, model):
    result = bratskit.segment(case.study, model, "cpu")
    assert agreement(plain_torch(result.prepared, model), result.labels) >= 0.99


@needs_data
def test_a_real_case_is_found_and_agrees_with_plain_torch(segmenter):
    result = segmenter.segment(REAL_CASE)
    truth = bratskit.load_mask(next(REAL_CASE.glob("*seg*")))
    assert whole_dice(result.labels, truth) > 0.93
    assert agreement(plain_torch(result.prepared, "unet3d"), result.labels) >= 0.99
    assert not replace(result, removed=Removed()).warnings
    left_out = np.reshape([spot.centre_lps_mm for spot in result.removed.components], (-1, 3))
    assert not Grid.of(truth).values_at(array(truth), left_out).any()


def test_all_48_axis_orders_and_flips_give_the_same_tumor(segmenter, images, clean):
    assert len(set(ORIENTATIONS)) == 48
    for orientation in ORIENTATIONS:
        turned = {sequence: sitk.DICOMOrient(image, orientation) for sequence, image in images.items()}
        labels = segmenter.segment(Study(turned)).labels
        assert Grid.of(labels).matches(Grid.of(turned["t1ce"]))
        assert agreement(labels, clean.labels) == 1, orientation


@pytest.mark.parametrize(
    "grid",
    [grid_of((190, 220, 50), (0.6, 0.6, 2.2), (12, -9, 20)), grid_of((130, 240, 240), (-0.9, 0.45, 0.5), (90, 0, 90))],
)
def test_an_oblique_anisotropic_study_gives_the_tumor_on_its_own_grid(segmenter, images, clean, grid):
    labels = segmenter.segment(Study({sequence: resample(image, grid) for sequence, image in images.items()})).labels
    assert Grid.of(labels).matches(grid)
    assert whole_dice(labels, clean.labels) > 0.93


@pytest.mark.parametrize("exact", [False, True])
def test_tiles_agree_with_one_piece(case, clean, exact):
    assert (
        agreement(Segmenter(device="cpu", memory_gb=0.17, exact=exact).segment(case.study).labels, clean.labels) >= 0.99
    )


def test_a_healthy_brain_gives_an_empty_result_and_says_so(segmenter):
    summary = segmenter.segment(synthetic_case(scale=0.7, tumor_radius_mm=0).study).summary()
    assert not summary["tumor_found"]
    assert set(summary["volumes_ml"].values()) == {0}
    assert "No tumor was found." in summary["warnings"]


@pytest.mark.parametrize("missing", ["flair", "t1", "t2"])
def test_any_three_sequences_run_and_say_which_is_missing(segmenter, case, images, missing):
    result = segmenter.segment(Study({sequence: image for sequence, image in images.items() if sequence != missing}))
    assert result.summary()["missing_sequences"] == [missing]
    assert f"no {missing.upper()}:" in result.warnings[0]
    assert bratskit.evaluate(result.labels, case.truth)[bratskit.Region.CORE].dice > 0.8


@pytest.mark.parametrize("given", [["t1ce"], ["t1ce", "t2"]])
def test_too_few_sequences_for_the_weights_are_refused(images, given, tmp_path):
    shipped = shipped_weights(Model.UNET2D)
    save_weights(tmp_path / "weights", replace(shipped.spec, reads_lone_t1ce=False), shipped.parameters)
    study = Study({sequence: images[sequence] for sequence in given})
    with pytest.raises(bratskit.BratsError, match="has no FLAIR"):
        bratskit.segment(study, device="cpu", weights=tmp_path / "weights")


def test_a_lone_t1ce_gives_the_core_and_no_edema(segmenter, case, images):
    result = segmenter.segment(Study({"t1ce": images["t1ce"]}))
    assert bratskit.evaluate(result.labels, case.truth)[bratskit.Region.CORE].dice > 0.8
    assert "the core is less reliable" in result.warnings[0]
    assert result.segments == (Label.NECROSIS, Label.ENHANCING)
    assert Label.EDEMA not in array(result.labels)


def test_without_t1ce_the_tumor_is_one_segment_on_the_t1s_grid(segmenter, case, images):
    t1 = sitk.DICOMOrient(images["t1"], "ASL")
    result = segmenter.segment(Study({"flair": images["flair"], "t1": t1, "t2": images["t2"]}))
    assert Grid.of(result.labels).matches(Grid.of(t1))
    assert set(np.unique(array(result.labels))) == {0, Label.UNSPECIFIED}
    assert [key for key, ml in result.summary()["volumes_ml"].items() if ml is not None] == ["whole"]
    assert whole_dice(result.labels, case.truth) > 0.85


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine whose CUDA is unusable")
def test_an_unusable_gpu_finishes_on_the_cpu_and_says_so(case, clean):
    result = bratskit.segment(case.study, device="cuda")
    assert (result.device, agreement(result.labels, clean.labels)) == ("cpu", 1)
    assert result.warnings[0].startswith("Finished on the CPU: cuda could not be used")


def test_a_gpu_that_runs_out_of_memory_finishes_on_the_cpu_and_says_so(case, clean, monkeypatch):
    def out_of_memory(*_):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB")

    monkeypatch.setattr(TorchRuntime, "compile", lambda *_: None)
    monkeypatch.setattr(TorchRuntime, "run", out_of_memory)
    segmenter = Segmenter(device="cpu")
    segmenter.device = Device.CUDA
    result = segmenter.segment(case.study)
    assert (result.device, agreement(result.labels, clean.labels)) == ("cpu", 1)
    assert result.warnings == ["Finished on the CPU: cuda could not be used (CUDA out of memory)."]


def test_auto_starts_a_gpu_only_for_more_work_than_the_cpu_does_meanwhile(monkeypatch):
    asked = []
    monkeypatch.setattr(devices, "present_gpu", lambda: asked.append(True))
    for options, is_worth_it in [
        ({"studies": 1}, False),
        ({"studies": 1, "model": "unet2d"}, False),
        ({"studies": 1, "model": "unet2d", "exact": True}, True),
        ({"studies": 1, "model": "ensemble", "exact": True}, True),
        ({"studies": 50}, True),
        ({}, True),
    ]:
        asked.clear()
        Segmenter(**options)
        assert bool(asked) is is_worth_it, options


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("model", ["unet3d", "unet2d"])
def test_cuda_agrees_with_plain_torch(case, model):
    result = bratskit.segment(case.study, model, "cuda")
    assert result.device == "cuda"
    assert agreement(plain_torch(result.prepared, model), result.labels) >= 0.99
