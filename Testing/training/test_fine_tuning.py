"""From corrected results to fine-tuned weights and their scores."""

import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

import bratskit
from bratskit.base.choices import Model
from bratskit.segmentation.weights import load_weights, save_weights, shipped_weights
from bratskit.spatial.geometry import Grid, resample
from bratskit.study.synthetic import synthetic_case
from Testing.support.studies import command, refusal


def training(*arguments):
    return command(*arguments, module="training")


def table(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def results(segmenter, tmp_path_factory):
    """Three thick-slice scans: one corrected, one reviewed as it was, and one that nobody looked at."""
    root = tmp_path_factory.mktemp("results")
    for seed, name in enumerate(["corrected", "reviewed", "untouched"]):
        case = synthetic_case(seed, 0.55, 12, (0.35, 0.1 * seed, 0.1))
        grid = Grid.of(case.truth).with_spacing(np.array([0.9, 0.9, 2.5]))
        study = bratskit.Study({sequence: resample(image, grid) for sequence, image in case.study.images.items()})
        exam = bratskit.Exam.from_segmentation(segmenter.segment(study))
        if name == "corrected":
            exam = replace(exam, labels=resample(case.truth, grid, sitk.sitkNearestNeighbor))
        bratskit.save_result(exam.marked_reviewed() if name == "reviewed" else exam, root / name, keep_aligned=True)
    return root


def test_evaluate_scores_corrected_scans_and_leaves_out_masks_that_nobody_reviewed(results, tmp_path):
    done = training("evaluate", results, "--device", "cpu", "-o", tmp_path / "scores")
    assert done.returncode == 0
    assert done.stderr == "warning: Left out, since nobody has reviewed or corrected their masks: untouched.\n"
    rows = table(tmp_path / "scores" / "cases.csv")
    assert [row["case"] for row in rows] == ["corrected", "reviewed"]
    assert all(float(row["dice_whole"]) > 0.85 for row in rows)
    assert {"dice", "lesion_dice", "hd95"} <= {row["metric"] for row in table(tmp_path / "scores" / "summary.csv")}
    assert {path.name for path in tmp_path.glob("scores/*.png")} == {"box-plots.png", "worst-1.png", "worst-2.png"}

    shutil.copytree(results / "untouched", tmp_path / "alone" / "untouched")
    assert "has been reviewed" in refusal(training("prepare", tmp_path / "alone", "-o", tmp_path / "cache"))


def test_fine_tuning_mends_faulty_weights_and_remembers_their_cases(results, small_recipe, tmp_path):
    shipped = shipped_weights(Model.UNET3D)
    too_generous = shipped.parameters | {"head0.bias": shipped.parameters["head0.bias"] - np.float32([4, 0, 0, 0])}
    save_weights(tmp_path / "start", shipped.spec, too_generous, ["reviewed", "elsewhere"])
    run = tmp_path / "run"
    done = training(
        "segmentation",
        results,
        "--start",
        tmp_path / "start",
        "--recipe",
        small_recipe("default"),
        "--epochs",
        2,
        "--device",
        "cpu",
        "-o",
        run,
    )
    assert done.returncode == 0
    assert "held-out Dice" in done.stdout
    assert json.loads((run / "run.json").read_text())["held_out"] == ["corrected"]
    before, after = (float(row["dice_whole"]) for row in table(run / "fine-tuning.csv"))
    assert after > before
    assert (run / "weights.safetensors").read_bytes() == (run / "candidate.safetensors").read_bytes()
    assert load_weights(run / "weights.safetensors").seen_cases == ("elsewhere", "reviewed")

    shutil.copytree(results / "reviewed", tmp_path / "seen" / "reviewed")
    seen = training("evaluate", tmp_path / "seen", "--weights", run / "weights.safetensors", "-o", tmp_path / "scores")
    assert "fitted on every patient" in refusal(seen)


def test_weights_that_fine_tuning_made_worse_are_not_the_result(results, small_recipe, tmp_path):
    reckless = ("--recipe", small_recipe("default"), "--epochs", 1, "--learning-rate", 0.02, "--device", "cpu")
    done = training("segmentation", results, "--start", "shipped", *reckless, "-o", tmp_path)
    assert done.returncode == 0
    assert "holds the starting weights" in done.stdout
    shipped = shipped_weights(Model.UNET3D)
    assert load_weights(tmp_path / "weights.safetensors").sha256 == shipped.sha256
    assert set(load_weights(tmp_path / "candidate.safetensors").seen_cases) > set(shipped.seen_cases)


def test_fine_tuning_stops_where_no_patient_is_left_to_check_it_on(results, tmp_path):
    done = training("segmentation", results / "corrected", "--start", "shipped", "-o", tmp_path / "run")
    assert "No patient can be held out" in refusal(done)
    assert not (tmp_path / "run").exists()
