"""The two ways of fitting a scorer. Each sees only the patients that it is given."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from bratskit.survival.estimate_record import LONG_SURVIVAL_DAYS
from bratskit.survival.inputs import AGE, RESECTION_PREFIX
from bratskit.survival.model import Scaling, Scorer
from training.survival.censoring import completed, time_scale
from training.survival.cohort import Cohort

_REDUNDANT_RHO, _SIGNIFICANT_P, _RANGE_CORRECTION = 0.95, 0.05, 0.2


@dataclass(frozen=True)
class Recipe:
    """Inner cross-validation chooses among the `penalties`."""

    name: str
    hidden: tuple[int, ...]
    penalties: tuple[float, ...]
    networks: int


# Baid et al. left the layers' sizes to SPSS, and stopped early where this has a penalty.
PAPER = Recipe("paper", (8, 6), (0.1, 0.3, 1.0), 5)
BEST = Recipe("best", (8,), (0.3, 1.0, 3.0, 10.0), 10)


def fit_scorer(recipe: Recipe, cohort: Cohort, penalty: float, networks: int) -> Scorer:
    if recipe is BEST:
        # Each patient is also shown with the resection unknown, as it is before surgery.
        cohort = cohort.before_and_after_surgery()
    scale = time_scale(cohort.days, cohort.died)
    target = completed(scale.normal_score(cohort.days), cohort.died, cohort.inputs([AGE])[:, 0])
    columns = [
        name
        for name, values in zip(cohort.columns, cohort.rows.T, strict=True)
        if len(np.unique(values[np.isfinite(values)])) > 1
    ]
    if recipe is PAPER:
        columns = _paper_selection(cohort, [name for name in columns if not name.startswith(RESECTION_PREFIX)], target)
    rows = cohort.inputs(columns)
    low, high = np.nanmin(rows, 0), np.nanmax(rows, 0)
    if recipe is PAPER:
        scaling = Scaling(np.nanmedian(rows, 0), low, high, (low + high) / 2, (high - low) / 2 + _RANGE_CORRECTION)
        days = np.where(cohort.died, cohort.days, scale.days_at(target))
        target = np.column_stack([days / days.std(), 2.0 * (days >= LONG_SURVIVAL_DAYS)])
    else:
        scaling = Scaling(np.nanmedian(rows, 0), low, high, np.nanmean(rows, 0), np.nanstd(rows, 0))
    fitted = []
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for seed in range(networks):
            settings = {
                "activation": "logistic",
                "solver": "lbfgs",
                "alpha": penalty,
                "max_iter": 150,
                "random_state": seed,
            }
            network = MLPRegressor(hidden_layer_sizes=recipe.hidden, **settings).fit(
                scaling(rows), target - target.mean(0)
            )
            fitted.append(list(zip(network.coefs_, network.intercepts_, strict=True)))
    return Scorer(columns, scaling, fitted)


def _paper_selection(cohort: Cohort, columns: list[str], target: np.ndarray) -> list[str]:
    """One of each set of near-identical features; then age, and those associated with survival."""
    rows = cohort.inputs(columns)
    ranks = stats.rankdata(np.column_stack([np.where(np.isnan(rows), np.nanmedian(rows, 0), rows), target]), axis=0)
    rho = np.abs(np.corrcoef(ranks, rowvar=False))
    kept: list[int] = []
    for index in range(len(columns)):
        if not (rho[index, kept] >= _REDUNDANT_RHO).any():
            kept.append(index)
    t = stats.t.isf(_SIGNIFICANT_P / 2, len(cohort) - 2)
    significant_rho = t / np.sqrt(len(cohort) - 2 + t**2)
    return [columns[index] for index in kept if columns[index] == AGE or rho[index, -1] >= significant_rho]
