"""Adapting fitted weights to a few cases, without ever making them worse."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bratskit.base.errors import BratsError
from bratskit.base.files import staged_file
from bratskit.formats.tables import write_csv
from bratskit.segmentation.segmenter import Segmenter
from bratskit.segmentation.weights import NetworkSpec
from training.segmentation.evaluation import ScoredCase, score_cases
from training.segmentation.fit import WEIGHTS, Run, fit
from training.segmentation.recipe import Recipe

CANDIDATE = "candidate.safetensors"
COMPARISON = "fine-tuning.csv"
_LEARNING_RATE = 5e-5
_EPOCHS = 10
# A step of this size fits a laptop's memory.
_LARGEST_PATCH = 64
_BATCH = 2


@dataclass(frozen=True)
class Comparison:
    """Scores of the same cases. They are held-out ones, unless the run held none out."""

    before: list[ScoredCase]
    after: list[ScoredCase]
    is_held_out: bool

    @property
    def gain(self) -> float:
        """In the mean Dice over the cases and their regions."""
        before, after = (np.nanmean([entry.mean_dice for entry in scored]) for scored in (self.before, self.after))
        return float(after - before)

    @property
    def is_no_worse(self) -> bool:
        return self.gain >= 0


def fine_tuning_recipe(recipe: Recipe, network: NetworkSpec) -> Recipe:
    """The recipe for weights that are already good: small steps, which leave the normalisations' statistics alone."""
    if (network.architecture, network.takes_clicks) != (recipe.network.architecture, recipe.network.takes_clicks):
        raise BratsError("The starting weights are not of the recipe's kind of network.")
    return replace(
        recipe,
        network=network,
        patch=[min(side, _LARGEST_PATCH) for side in recipe.patch] if len(recipe.patch) == 3 else recipe.patch,
        batch=min(recipe.batch, _BATCH),
        epochs=min(recipe.epochs, _EPOCHS),
        learning_rate=_LEARNING_RATE,
        weight_decay=0,
        average_last=0.5,
        temperature=1,
        frozen_statistics=True,
    )


def fine_tune(run: Run, start_file: Path) -> Comparison | None:
    """Fit, and make the better of the new and the starting weights the run's result. None in all processes but one."""
    candidate = fit(run, CANDIDATE)
    if not candidate:
        return None
    cases = run.held_out or run.fitted_on
    before, after = (
        score_cases(Segmenter(device=run.device, weights=weights, trust_roles=True), cases)
        for weights in (start_file, candidate)
    )
    comparison = Comparison(before, after, bool(run.held_out))
    sides = {"before": before, "after": after}
    with staged_file(run.folder / COMPARISON) as path:
        write_csv(path, [{"weights": side, **entry.row()} for side, scored in sides.items() for entry in scored])
    with staged_file(run.folder / WEIGHTS) as path:
        shutil.copyfile(candidate if comparison.is_no_worse else start_file, path)
    return comparison
