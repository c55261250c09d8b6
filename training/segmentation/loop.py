"""The steps of a run, with its progress bar, its loss curve and its checkpoints."""

import math
import time
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import torch
from rich.progress import Progress
from torch import Tensor, distributed
from torch.utils.tensorboard import SummaryWriter

from bratskit.base.errors import BratsError
from training.segmentation.batches import BatchSource
from training.segmentation.learner import Learner

CHECKPOINT = "checkpoint.safetensors"
# Reading a loss waits for the GPU, so losses are read only this often.
_REPORT_INTERVAL_S = 1.0


@dataclass(frozen=True)
class Budget:
    """The run ends after `steps` or `minutes`, whichever comes first."""

    steps: int
    minutes: float | None = None
    save_interval_s: float = 60

    def progress(self, learner: Learner) -> float:
        return max(learner.steps / self.steps, learner.seconds / 60 / (self.minutes or math.inf))


@dataclass(frozen=True)
class Process:
    """One of the processes that share a run. Only the first writes."""

    device: torch.device
    rank: int = 0
    count: int = 1

    def agreed(self, value: float) -> float:
        """The first process's value: all must stop at the same step, whatever their own clocks say."""
        if self.count == 1:
            return value
        shared = torch.tensor(value, device=self.device)
        distributed.broadcast(shared, 0)
        return float(shared)


def run_steps(learner: Learner, batches: BatchSource, budget: Budget, process: Process, folder: Path) -> None:
    """Fit until the budget is spent, and leave a checkpoint in the folder."""
    began = time.monotonic() - learner.seconds
    saved = reported = time.monotonic()
    losses: list[Tensor] = []
    curves = SummaryWriter(folder, purge_step=learner.steps) if process.rank == 0 else None
    with Progress(disable=process.rank > 0) as bar, curves or nullcontext():
        task = bar.add_task("Fitting", total=1)
        progress = process.agreed(budget.progress(learner))
        while progress < 1:
            batch = batches.batch(learner.steps * process.count + process.rank, learner.last_logits)
            losses.append(learner.step(batch, progress))
            now = time.monotonic()
            learner.seconds = now - began
            progress = process.agreed(budget.progress(learner))
            must_save = progress >= 1 or now - saved >= budget.save_interval_s
            if must_save or now - reported >= _REPORT_INTERVAL_S:
                mean = _record(losses, learner.steps, curves)
                bar.update(task, completed=progress, description=f"Step {learner.steps}, loss {mean:.3f}")
                losses = []
                reported = now
            if must_save and process.rank == 0:
                learner.save_checkpoint(folder / CHECKPOINT)
                saved = time.monotonic()


def _record(losses: list[Tensor], steps: int, curves: SummaryWriter | None) -> float:
    """Check the latest steps' losses and add them to the curve. Returns their mean."""
    values = torch.stack(losses).tolist()
    for step, value in enumerate(values, steps - len(values)):
        if not math.isfinite(value):
            raise BratsError(f"The loss is not finite at step {step + 1}. Lower the learning rate.")
        if curves:
            curves.add_scalar("loss", value, step)
    return sum(values) / len(values)
