import json
import subprocess
import sys
import time
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import bratskit
from bratskit.segmentation.mender import Mender
from Testing.support.cohorts import run_here
from Testing.support.data import REPOSITORY
from Testing.support.studies import command, refusal, whole_dice
from training.__main__ import main
from training.segmentation import fit


@pytest.fixture(scope="module")
def fit_arguments(dataset, small_recipe, tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    return lambda recipe, out, *more: [
        "segmentation",
        dataset,
        "--recipe",
        small_recipe(recipe),
        "--cache",
        cache,
        "--device",
        "cpu",
        "-o",
        out,
        *more,
    ]


def losses(run):
    return [event.value for event in EventAccumulator(str(run)).Reload().Scalars("loss")]


def assert_same_weights(a, b):
    first, second = (load_file(run / "weights.safetensors") for run in (a, b))
    assert all(np.array_equal(first[key], second[key]) for key in first)


@pytest.mark.parametrize(("recipe", "rate"), [("default", 0.02), ("default2d", 0.02), ("baid", 0.02), ("kermi", 0.1)])
def test_each_recipe_learns_and_its_weights_segment_an_unseen_case(fit_arguments, dataset, tmp_path, recipe, rate):
    assert (
        run_here(*fit_arguments(recipe, tmp_path, "--epochs", 40, "--learning-rate", rate, "--fold", "1/3"), main=main)
        == 0
    )
    assert np.mean(losses(tmp_path)[-20:]) < 0.7 * np.mean(losses(tmp_path)[:5])
    (held_out,) = json.loads((tmp_path / "run.json").read_text())["held_out"]
    study = next(dataset.glob(f"*/{held_out}"))
    result = bratskit.segment(study, device="cpu", weights=tmp_path / "weights.safetensors")
    assert whole_dice(result.labels, bratskit.load_mask(study / "x_seg.nii")) > 0.6


def test_a_run_on_a_cpu_compiles_its_network_when_asked(fit_arguments, tmp_path, monkeypatch):
    # The graph is traced as ever, and run without the minute that turning it into C++ takes.
    compiler = Mock(wraps=partial(torch.compile, backend="eager"))
    monkeypatch.setattr(torch, "compile", compiler)
    assert run_here(*fit_arguments("default", tmp_path, "--epochs", 1, "--compile"), main=main) == 0
    assert compiler.call_count == 1
    assert len(losses(tmp_path)) == 4


def test_a_killed_run_resumes_to_the_same_weights(fit_arguments, tmp_path):
    command(*fit_arguments("default", tmp_path / "whole", "--epochs", 6), module="training", check=True)
    arguments = fit_arguments("default", tmp_path / "killed", "--epochs", 6, "--save-every", 0.1)
    with subprocess.Popen([sys.executable, "-m", "training", *map(str, arguments)], cwd=REPOSITORY) as process:
        while process.poll() is None and not (tmp_path / "killed" / "checkpoint.safetensors").exists():
            time.sleep(0.01)
        time.sleep(0.2)
        process.kill()
    assert not (tmp_path / "killed" / "weights.safetensors").exists()
    assert "other settings (seed" in refusal(command(*arguments, "--seed", 1, module="training"))
    done = command(*arguments, module="training")
    assert (done.returncode, done.stderr) == (0, "")
    assert_same_weights(tmp_path / "whole", tmp_path / "killed")


def test_two_processes_share_the_work_and_a_time_budget_ends_a_run(fit_arguments, tmp_path):
    torchrun = ["--nproc-per-node", 2, "--master-addr", "127.0.0.1", "--master-port", 29641, "-m", "training"]
    done = command(
        *torchrun,
        *fit_arguments("default", tmp_path / "two", "--epochs", 5),
        module="torch.distributed.run",
        timeout=300,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    # Two cases of eight patches make four batches an epoch, which the two processes take in turn.
    assert len(losses(tmp_path / "two")) == 10
    assert bratskit.Segmenter(weights=tmp_path / "two" / "weights.safetensors").model == "unet3d"
    assert run_here(*fit_arguments("default", tmp_path / "timed", "--epochs", 1e6, "--minutes", 0.02), main=main) == 0
    assert (tmp_path / "timed" / "weights.safetensors").is_file()


def test_the_click_recipe_learns_and_its_weights_load_as_a_mender(fit_arguments, tmp_path):
    assert run_here(*fit_arguments("clicks", tmp_path, "--epochs", 16, "--learning-rate", 0.05), main=main) == 0
    # A few batches have errors that no network could mend, and several times the loss.
    assert np.median(losses(tmp_path)[-32:]) < 0.7 * np.mean(losses(tmp_path)[:4])
    Mender(weights=tmp_path / "weights.safetensors")


@pytest.mark.parametrize(("precision", "optimiser"), [(torch.bfloat16, "muon"), (None, "adamw")])
def test_muon_gives_way_to_adamw_on_a_cpu_without_bf16(fit_arguments, tmp_path, monkeypatch, precision, optimiser):
    monkeypatch.setattr(fit, "mixed_precision", lambda device: precision)
    assert run_here(*fit_arguments("default", tmp_path, "--epochs", 0.25), main=main) == 0
    assert json.loads((tmp_path / "run.json").read_text())["recipe"]["optimiser"] == optimiser
