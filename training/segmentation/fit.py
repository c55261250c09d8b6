"""A fitting run: its settings, its folder and its processes."""

import json
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from pathlib import Path

import torch
from torch import distributed

from bratskit.base.choices import Device, Model
from bratskit.base.errors import BratsError
from bratskit.base.files import read_json, staged_file, write_json
from bratskit.inference.devices import choose_device
from bratskit.segmentation.weights import Weights, shipped_weights
from training.cases import Case
from training.segmentation.batches import Batches, BatchSource
from training.segmentation.cache import cache_cases
from training.segmentation.click_batches import ClickBatches
from training.segmentation.learner import Learner, mixed_precision
from training.segmentation.loop import CHECKPOINT, Budget, Process, run_steps
from training.segmentation.optimisers import OptimiserName
from training.segmentation.recipe import Recipe
from training.segmentation.volumes import Volume, load_volumes

RUN_FILE = "run.json"
WEIGHTS = "weights.safetensors"
# The processes wait for each other while they cache a large data set.
_PREPARATION_TIMEOUT = timedelta(hours=4)


@dataclass(frozen=True)
class Run:
    """The run ends at the recipe's epochs or after `minutes`, whichever comes first.

    `reader` makes the masks that a click network learns to mend; without one, the shipped unet3d does.
    """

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
    reader: Weights | None = None
    compiled: bool = False

    @property
    def seen_cases(self) -> list[str]:
        """The cases that the result will have been fitted on, in this run or an earlier one."""
        inherited = self.start.seen_cases if self.start else ()
        return [*inherited, *(case.name for case in self.fitted_on)]

    def record(self, processes: int) -> dict[str, object]:
        """Everything that the result depends on."""
        return {
            "recipe": asdict(self.recipe),
            "seed": self.seed,
            "minutes": self.minutes,
            "processes": processes,
            "start_sha256": self.start and self.start.sha256,
            "reader_sha256": self.reader and self.reader.sha256,
            "fitted_on": [case.name for case in self.fitted_on],
            "held_out": [case.name for case in self.held_out],
        }


def fit(run: Run, name: str = WEIGHTS) -> Path | None:
    """Fit, or go on from the folder's checkpoint. Returns the weights file, or None in all processes but the first."""
    recipe = run.recipe
    if run.start and replace(run.start.spec, reads_lone_t1ce=recipe.network.reads_lone_t1ce) != recipe.network:
        raise BratsError("The starting weights are not of the recipe's network and preprocessing.")
    with _joined(run.device) as process:
        recipe = _suited_to(process.device, recipe)
        _claim_folder(replace(run, recipe=recipe), process)
        cache_cases(run.fitted_on[process.rank :: process.count], recipe.network, run.cache, quiet=process.rank > 0)
        if process.count > 1:
            distributed.barrier()
        volumes = load_volumes(cache_cases(run.fitted_on, recipe.network, run.cache, quiet=True), process.device)
        torch.manual_seed(run.seed)
        learner = Learner(recipe, process.device, run.start, run.compiled)
        if (run.folder / CHECKPOINT).exists():
            learner.load_checkpoint(run.folder / CHECKPOINT)
        steps = math.ceil(recipe.epochs * recipe.patches_per_case * len(volumes) / (recipe.batch * process.count))
        budget = Budget(steps, run.minutes, run.save_interval_s)
        run_steps(learner, _batches(run, volumes, process.device), budget, process, run.folder)
    if process.rank > 0:
        return None
    learner.save_weights(run.folder / name, run.seen_cases)
    return run.folder / name


def _suited_to(device: torch.device, recipe: Recipe) -> Recipe:
    """Muon multiplies in bf16, and emulating that adds seconds to each step. AdamW takes the same learning rates."""
    if recipe.optimiser is OptimiserName.MUON and device.type == "cpu" and not mixed_precision(device):
        return replace(recipe, optimiser=OptimiserName.ADAMW)
    return recipe


def _batches(run: Run, volumes: list[Volume], device: torch.device) -> BatchSource:
    if run.recipe.network.takes_clicks:
        return ClickBatches(volumes, run.recipe, run.seed, device, run.reader or shipped_weights(Model.UNET3D))
    return Batches(volumes, run.recipe, run.seed, device)


@contextmanager
def _joined(requested: Device) -> Iterator[Process]:
    """This process, joined to the others that torchrun has started."""
    kind, note = choose_device(requested)
    if note and requested is not Device.AUTO:
        raise BratsError(f"Cannot fit on the GPU: {note}.")
    device = torch.device(kind, int(os.environ.get("LOCAL_RANK", 0))) if kind is Device.CUDA else torch.device(kind)
    if kind is Device.CUDA:
        torch.cuda.set_device(device)
        torch.backends.cudnn.benchmark = True
    if "RANK" not in os.environ:
        yield Process(device)
        return
    distributed.init_process_group("nccl" if kind is Device.CUDA else "gloo", timeout=_PREPARATION_TIMEOUT)
    try:
        yield Process(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()


def _claim_folder(run: Run, process: Process) -> None:
    record = json.loads(json.dumps(run.record(process.count)))
    if (run.folder / CHECKPOINT).exists() and (earlier := read_json(run.folder / RUN_FILE)) != record:
        changed = ", ".join(key for key in record if record[key] != earlier.get(key))
        raise BratsError(f"{run.folder} holds a run with other settings ({changed}). Choose another folder.")
    if process.rank == 0:
        with staged_file(run.folder / RUN_FILE) as path:
            write_json(path, record)
