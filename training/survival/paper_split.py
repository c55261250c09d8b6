"""Baid et al.'s own evaluation: one random split into training, validation and test patients."""

from dataclasses import dataclass

import numpy as np

from training.survival.cohort import Cohort
from training.survival.fitting import fit_model
from training.survival.recipes import PAPER

_SHARES = {"training": 0.515, "validation": 0.147, "test": 0.338}


@dataclass(frozen=True)
class SplitScore:
    """Of those who died. The relative error is the squared error in days over that of always giving the mean."""

    n: int
    accuracy: float
    relative_error: float


def score_paper_split(cohort: Cohort) -> dict[str, SplitScore]:
    """Each subset's score, where it has two deaths or more."""
    order = np.random.default_rng(0).permutation(len(cohort))
    ends = np.rint(np.cumsum(list(_SHARES.values())) * len(cohort)).astype(int)
    parts = dict(zip(_SHARES, np.split(order, ends[:-1]), strict=True))
    model = fit_model(PAPER, cohort[parts["training"]])
    scores = {}
    for name, part in parts.items():
        dead = cohort[part[cohort.died[part]]]
        if len(set(dead.days)) < 2:
            continue
        curves = model.curves(dead.inputs(model.scorer.inputs))
        accuracy = np.mean((curves.probability_long >= 0.5) == dead.lived_long)
        relative_error = np.mean((curves.quantile_days(0.5) - dead.days) ** 2) / dead.days.var()
        scores[name] = SplitScore(len(dead), round(float(accuracy), 3), round(float(relative_error), 3))
    return scores
