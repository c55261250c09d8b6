"""A fitting run: its folder, its budget and its loop."""

import json
import math
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass
from datetime import timedelta
from pathlib import Path

import torch
from rich.progress import Progress
from torch import distributed
from torch.utils.data import DataLoader
from torch.utils.tensorboard import SummaryWriter

from bratskit.base.choices import Device
from bratskit.base.errors import BratsError
from bratskit.base.files import read_json, staged_file, write_json
from bratskit.inference.devices import choose_device
from bratskit.segmentation.weights import Weights
from training.cases import Case
from training.segmentation.cache import CachedCase, cache_cases
from training.segmentation.learner import Learner
from training.segmentation.patches import Batches
from training.segmentation.recipe import Recipe

RUN_FILE, CHECKPOINT, WEIGHTS = "run.json", "checkpoint.safetensors", "weights.safetensors"
# The processes wait for each other while they cache a large data set.
_PREPARATION_TIMEOUT = timedelta(hours=4)


@dataclass(frozen=True)
class Run:
    """The run ends at the recipe's epochs or after `minutes`, whichever comes first."""

    folder: Path
    cache: Path
    recipe: Recipe
    fitted_on: list[Case]
    held_out: list[Case]
    seed: int = 0
    minutes: float | None = None
    start: Weights | None = None
    device: Device = Device.AUTO
    save_interval_s: float = 60

    def record(self, processes: int) -> dict[str, object]:
        """Everything that the result depends on."""
        return {
            "recipe": asdict(self.recipe),
            "seed": self.seed,
            "minutes": self.minutes,
            "processes": processes,
            "start_sha256": self.start and self.start.sha256,
            "fitted_on": [case.name for case in self.fitted_on],
            "held_out": [case.name for case in self.held_out],
        }


@contextmanager
def _process_group(requested: Device) -> Iterator[tuple[torch.device, int, int]]:
    """This process's device, its rank and the number of processes, which torchrun sets."""
    kind, note = choose_device(requested)
    if note and requested is not Device.AUTO:
        raise BratsError(f"Cannot fit on the GPU: {note}.")
    device = torch.device(kind, int(os.environ.get("LOCAL_RANK", 0))) if kind is Device.CUDA else torch.device(kind)
    if kind is Device.CUDA:
        torch.cuda.set_device(device)
        torch.backends.cudnn.benchmark = True
    if "RANK" not in os.environ:
        yield device, 0, 1
        return
    distributed.init_process_group("nccl" if kind is Device.CUDA else "gloo", timeout=_PREPARATION_TIMEOUT)
    try:
        yield device, distributed.get_rank(), distributed.get_world_size()
    finally:
        distributed.destroy_process_group()


def fit(run: Run) -> Path:
    """Fit, or go on from the folder's checkpoint, and return the weights file."""
    if run.start and run.start.spec != run.recipe.network:
        raise BratsError("The starting weights are not of the recipe's network and preprocessing.")
    with _process_group(run.device) as (device, rank, processes):
        _claim_folder(run, processes, rank)
        cache_cases(run.fitted_on[rank::processes], run.recipe.network, run.cache, quiet=rank > 0)
        if processes > 1:
            distributed.barrier()
        cases = cache_cases(run.fitted_on, run.recipe.network, run.cache, quiet=True)
        torch.manual_seed(run.seed)
        learner = Learner(run.recipe, device, run.start)
        if (run.folder / CHECKPOINT).exists():
            learner.load_checkpoint(run.folder / CHECKPOINT)
        steps = math.ceil(run.recipe.epochs * run.recipe.patches_per_case * len(cases) / (run.recipe.batch * processes))
        numbers = range(learner.steps * processes + rank, steps * processes, processes)
        batches = batch_loader(cases, run.recipe, run.seed, numbers, device, processes)
        _loop(run, learner, batches, steps, device, rank)
    return run.folder / WEIGHTS


def batch_loader(
    cases: list[CachedCase], recipe: Recipe, seed: int, numbers: Iterable[int], device: torch.device, processes: int
) -> DataLoader[tuple[torch.Tensor, torch.Tensor]]:
    return DataLoader(
        Batches(cases, recipe, seed),
        batch_size=None,
        sampler=numbers,
        # On a CPU, workers would only take cores from the network.
        num_workers=0 if device.type == "cpu" else min(12, (os.cpu_count() or 1) // processes),
        pin_memory=device.type == "cuda",
    )


def _claim_folder(run: Run, processes: int, rank: int) -> None:
    record = json.loads(json.dumps(run.record(processes)))
    if (run.folder / CHECKPOINT).exists() and (earlier := read_json(run.folder / RUN_FILE)) != record:
        changed = ", ".join(key for key in record if record[key] != earlier.get(key))
        raise BratsError(f"{run.folder} holds a run with other settings ({changed}). Choose another folder.")
    if rank == 0:
        with staged_file(run.folder / RUN_FILE) as path:
            write_json(path, record)


def _loop(
    run: Run,
    learner: Learner,
    batches: DataLoader[tuple[torch.Tensor, torch.Tensor]],
    steps: int,
    device: torch.device,
    rank: int,
) -> None:
    began, saved = time.monotonic() - learner.seconds, time.monotonic()
    curves = SummaryWriter(run.folder, purge_step=learner.steps) if rank == 0 else None
    with Progress(disable=rank > 0) as bar, curves or nullcontext():
        task = bar.add_task("Fitting", total=1)
        for images, classes in batches:
            learner.seconds = time.monotonic() - began
            progress = torch.tensor(max(learner.steps / steps, learner.seconds / 60 / (run.minutes or math.inf)))
            if distributed.is_initialized():
                # Every process must stop at the same step, whatever its own clock says.
                distributed.broadcast(progress := progress.to(device), 0)
            if progress >= 1:
                break
            loss = float(learner.step(images, classes, float(progress)))
            if not math.isfinite(loss):
                raise BratsError(f"The loss is not finite at step {learner.steps}. Lower the learning rate.")
            if curves:
                curves.add_scalar("loss", loss, learner.steps - 1)
                bar.update(task, completed=float(progress), description=f"Step {learner.steps}, loss {loss:.3f}")
                if time.monotonic() - saved >= run.save_interval_s:
                    learner.save_checkpoint(run.folder / CHECKPOINT)
                    saved = time.monotonic()
        bar.update(task, completed=1)
    if rank == 0:
        learner.save_checkpoint(run.folder / CHECKPOINT)
        learner.save_weights(run.folder / WEIGHTS)
