"""Scores of predictions, beside age alone, a Cox model and the commoner category."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bratskit.survival.estimate_record import CLASS_LIMITS_DAYS
from training.survival.cohort import Cohort
from training.survival.validation import Predictions

_RESAMPLES = 1000
_CALIBRATION_GROUPS = 4
_DIGITS = 3


class Figure(NamedTuple):
    """A score, with its 95% interval from resampling the patients."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Scores:
    """Of `n` patients, `short` died before 300 days and `long` lived that long; the rest were censored before.

    `calibration` has the predicted and the observed share of long survivors, for each quarter by chance.
    """

    n: int
    short: int
    long: int
    figures: dict[str, Figure]
    calibration: list[tuple[float, float]]


class _Resamples:
    """Computes a score on the cohort itself, and then on each resample. A resample is a count for each patient."""

    def __init__(self, size: int) -> None:
        drawn = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), _RESAMPLES)
        self._counts = np.vstack([np.ones(size), drawn])

    def mean(self, values: np.ndarray, among: np.ndarray) -> np.ndarray:
        """The mean over the repeats and the chosen patients."""
        values, among = np.broadcast_arrays(np.atleast_2d(values), among)
        return self._ratio(self._counts @ np.where(among, values, 0).sum(0), self._counts @ among.sum(0))

    def concordance(self, scores: np.ndarray, outlived_by: np.ndarray) -> np.ndarray:
        """The share of pairs, in which the column's patient outlived the row's, that the scores put in order."""
        in_order = sum((np.sign(repeat - repeat[:, None]) + 1) / 2 for repeat in scores) / len(scores)
        return self._ratio(self._pair_sum(np.where(outlived_by, in_order, 0)), self._pair_sum(outlived_by))

    def _pair_sum(self, pairs: np.ndarray) -> np.ndarray:
        return np.asarray((self._counts @ pairs * self._counts).sum(1))

    @staticmethod
    def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
        return np.asarray(above / np.where(below > 0, below, np.nan))


def score(predictions: Predictions, cohort: Cohort) -> Scores:
    """A censored patient counts only where the answer is known."""
    resamples = _Resamples(len(cohort))
    samples = _ranking(resamples, predictions, cohort)
    samples |= _categories(resamples, predictions, cohort)
    samples |= _times(resamples, predictions, cohort)
    figures = {}
    for name, values in samples.items():
        low, high = np.nanquantile(values[1:], [0.025, 0.975])
        figures[name] = Figure(*(round(float(value), _DIGITS) for value in (values[0], low, high)))
    return Scores(
        n=len(cohort),
        short=int(cohort.died_early.sum()),
        long=int(cohort.lived_long.sum()),
        figures=figures,
        calibration=_calibration(predictions, cohort),
    )


def _ranking(resamples: _Resamples, predictions: Predictions, cohort: Cohort) -> dict[str, np.ndarray]:
    """The AUC at 300 days and Harrell's C-index, which differ only in the pairs that they compare."""
    later = cohort.days[:, None] < cohort.days
    censored_that_day = (cohort.days[:, None] == cohort.days) & ~cohort.died
    pairs = {
        "auc": cohort.died_early[:, None] & cohort.lived_long,
        "c_index": cohort.died[:, None] & (later | censored_that_day),
    }
    samples = {}
    for name, outlived_by in pairs.items():
        samples[name] = resamples.concordance(predictions.chance, outlived_by)
        samples[f"age_{name}"] = resamples.concordance(predictions.age_chance, outlived_by)
        samples[f"cox_{name}"] = resamples.concordance(predictions.cox_score, outlived_by)
        samples[f"{name}_over_age"] = samples[name] - samples[f"age_{name}"]
    return samples


def _categories(resamples: _Resamples, predictions: Predictions, cohort: Cohort) -> dict[str, np.ndarray]:
    is_known = cohort.died_early | cohort.lived_long
    commoner = cohort.lived_long if cohort.lived_long.sum() >= cohort.died_early.sum() else cohort.died_early
    samples = {"majority_accuracy": resamples.mean(commoner, is_known)}
    for prefix, chance in (("", predictions.chance), ("age_", predictions.age_chance)):
        is_right = (chance >= 0.5) == cohort.lived_long
        samples[f"{prefix}accuracy"] = resamples.mean(is_right, is_known)
        samples[f"{prefix}sensitivity"] = resamples.mean(is_right, cohort.died_early)
        samples[f"{prefix}specificity"] = resamples.mean(is_right, cohort.lived_long)
        samples[f"{prefix}brier"] = resamples.mean((chance - cohort.lived_long) ** 2, is_known)
    return samples


def _times(resamples: _Resamples, predictions: Predictions, cohort: Cohort) -> dict[str, np.ndarray]:
    is_classed = cohort.died | (cohort.days >= CLASS_LIMITS_DAYS[-1])
    classes = np.digitize(cohort.days, CLASS_LIMITS_DAYS)
    samples = {}
    for prefix, days in (("", predictions.days), ("age_", predictions.age_days)):
        is_right = np.digitize(days, CLASS_LIMITS_DAYS) == classes
        samples[f"{prefix}three_class_accuracy"] = resamples.mean(is_right, is_classed)
    is_above = cohort.days > predictions.high_days
    is_covered = (cohort.days >= predictions.low_days) & ~is_above
    samples["interval_coverage"] = resamples.mean(is_covered, cohort.died | is_above)
    return samples


def _calibration(predictions: Predictions, cohort: Cohort) -> list[tuple[float, float]]:
    is_known = cohort.died_early | cohort.lived_long
    chances = predictions.chance.mean(0)[is_known]
    lived_long = cohort.lived_long[is_known]
    groups = np.array_split(chances.argsort(), _CALIBRATION_GROUPS)
    return [(round(float(chances[group].mean()), 2), round(float(lived_long[group].mean()), 2)) for group in groups]
