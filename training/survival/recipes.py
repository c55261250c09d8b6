"""The two ways of fitting a scorer. Each sees only the patients that it is given."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from bratskit.survival.clinical_inputs import AGE
from bratskit.survival.estimate_record import LONG_SURVIVAL_DAYS
from bratskit.survival.model import Network, Scaling, Scorer
from training.survival.censoring import completed_normal_scores, time_scale
from training.survival.cohort import Cohort

_MAX_ITERATIONS = 150
_RANK_KNOTS = 21
# That of an even split. To divide by a rare level's own deviation would spare it the shrinkage that it needs most.
_INDICATOR_SPREAD = 0.5
# Baid et al.'s thresholds.
_REDUNDANT_RHO = 0.95
_SIGNIFICANT_P = 0.05
_RANGE_CORRECTION = 0.2


@dataclass(frozen=True)
class Shrinkage:
    """`penalty` is on the squared weights.

    `image_spread` is the root of the summed variances of all inputs from the images, where the age has 1.
    The smaller it is, the more the penalty holds them back.
    """

    penalty: float
    image_spread: float = 1.0


@dataclass(frozen=True)
class Problem:
    """What the networks are to learn: `targets` from the scaled `inputs`."""

    inputs: list[str]
    scaling: Scaling
    targets: np.ndarray


@dataclass(frozen=True)
class Recipe:
    """Inner cross-validation chooses among the `shrinkages`."""

    pose: Callable[[Cohort, Shrinkage], Problem]
    hidden: tuple[int, ...]
    shrinkages: tuple[Shrinkage, ...]
    networks: int


def fit_scorer(recipe: Recipe, cohort: Cohort, shrinkage: Shrinkage, networks: int) -> Scorer:
    """An average of so many networks, which differ in their seed."""
    problem = recipe.pose(cohort, shrinkage)
    scaled = problem.scaling(cohort.inputs(problem.inputs))
    targets = problem.targets - problem.targets.mean(0)
    fitted: list[Network] = []
    for seed in range(networks):
        network = MLPRegressor(
            hidden_layer_sizes=recipe.hidden,
            activation="logistic",
            solver="lbfgs",
            alpha=shrinkage.penalty,
            max_iter=_MAX_ITERATIONS,
            random_state=seed,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(scaled, targets)
        fitted.append(list(zip(network.coefs_, network.intercepts_, strict=True)))
    return Scorer(problem.inputs, problem.scaling, fitted)


def _varying(cohort: Cohort) -> list[str]:
    varies = np.fmin.reduce(cohort.rows) < np.fmax.reduce(cohort.rows)
    return [column for column, kept in zip(cohort.columns, varies, strict=True) if kept]


def _shrunken_problem(cohort: Cohort, shrinkage: Shrinkage) -> Problem:
    """Every input is kept. Those from the images become ranks, so that no outlier or unit weighs on the fit."""
    columns = _varying(cohort)
    rows = cohort.inputs(columns)
    is_clinical = np.isin(columns, cohort.clinical)
    is_indicator = is_clinical & (np.isin(rows, (0, 1)) | np.isnan(rows)).all(0)
    low = np.nanmin(rows, 0)
    high = np.nanmax(rows, 0)
    quantiles = _quantiles(rows)
    knots = np.where(is_clinical, np.linspace(low, high, _RANK_KNOTS), quantiles).T
    typical = np.where(is_clinical, np.nanmean(rows, 0), quantiles[_RANK_KNOTS // 2])
    unscaled = Scaling(typical, low, high, np.zeros(len(columns)), np.ones(len(columns)), knots)

    places = np.where(np.isnan(rows), np.nan, unscaled(rows))
    spread = np.where(is_indicator, _INDICATOR_SPREAD, np.nanstd(places, 0))
    spread[~is_clinical] *= np.sqrt(np.count_nonzero(~is_clinical)) / shrinkage.image_spread
    scaling = replace(unscaled, centre=np.nanmean(places, 0), spread=spread)
    return Problem(columns, scaling, completed_normal_scores(cohort))


def _quantiles(rows: np.ndarray) -> np.ndarray:
    shares = np.linspace(0, 1, _RANK_KNOTS)
    # The version that skips gaps takes each column in turn, which is far slower.
    quantiles = np.quantile(rows, shares, axis=0)
    has_gaps = np.isnan(rows).any(0)
    if has_gaps.any():
        quantiles[:, has_gaps] = np.nanquantile(rows[:, has_gaps], shares, axis=0)
    return np.asarray(quantiles)


def _paper_problem(cohort: Cohort, _shrinkage: Shrinkage) -> Problem:
    """The age and selected features, scaled to ±1, to predict both the days and the category."""
    normal_scores = completed_normal_scores(cohort)
    candidates = [column for column in _varying(cohort) if column == AGE or column not in cohort.clinical]
    columns = _paper_selection(cohort, candidates, normal_scores)
    rows = cohort.inputs(columns)
    low = np.nanmin(rows, 0)
    high = np.nanmax(rows, 0)
    scaling = Scaling(np.nanmedian(rows, 0), low, high, (low + high) / 2, (high - low) / 2 + _RANGE_CORRECTION)
    days = np.where(cohort.died, cohort.days, time_scale(cohort.days, cohort.died).days_at(normal_scores))
    # Coded as 0 and 2, the category varies about as much as the scaled days.
    category = np.where(days >= LONG_SURVIVAL_DAYS, 2.0, 0.0)
    return Problem(columns, scaling, np.column_stack([days / days.std(), category]))


def _paper_selection(cohort: Cohort, columns: list[str], target: np.ndarray) -> list[str]:
    """One of each set of near-identical features; then age, and those associated with survival."""
    rows = cohort.inputs(columns)
    filled = np.where(np.isnan(rows), np.nanmedian(rows, 0), rows)
    ranks = stats.rankdata(np.column_stack([filled, target]), axis=0)
    rho = np.abs(np.corrcoef(ranks, rowvar=False))
    kept: list[int] = []
    for index in range(len(columns)):
        if not (rho[index, kept] >= _REDUNDANT_RHO).any():
            kept.append(index)
    t = stats.t.isf(_SIGNIFICANT_P / 2, len(cohort) - 2)
    significant_rho = t / np.sqrt(len(cohort) - 2 + t**2)
    return [columns[index] for index in kept if columns[index] == AGE or rho[index, -1] >= significant_rho]


# Baid et al. left the layers' sizes to SPSS, and stopped early where this has a penalty.
PAPER = Recipe(_paper_problem, (8, 6), (Shrinkage(0.1), Shrinkage(0.3), Shrinkage(1.0)), networks=5)
SHRUNKEN = Recipe(_shrunken_problem, (4,), tuple(Shrinkage(2.0, spread) for spread in (0.25, 0.5, 1, 2, 4)), networks=5)
