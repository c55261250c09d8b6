"""Survival times, some of them censored, on the scale of normal scores."""

import numpy as np
from scipy import optimize, special, stats

from bratskit.survival.clinical_inputs import AGE
from bratskit.survival.distribution import Calibration, TimeScale
from training.survival.cohort import Cohort

_SCALE_POINTS = 60


def time_scale(days: np.ndarray, died: np.ndarray) -> TimeScale:
    """The Kaplan-Meier curve, taken at the middle of each of its steps."""
    curve = stats.ecdf(stats.CensoredData.right_censored(days, ~died)).cdf
    before = np.concatenate([[0], curve.probabilities[:-1]])
    steps = np.flatnonzero(curve.probabilities > before)
    scores = stats.norm.ppf((curve.probabilities + before)[steps] / 2)
    evenly_spaced = np.linspace(scores[0], scores[-1], _SCALE_POINTS)
    kept = np.unique(np.searchsorted(scores, evenly_spaced).clip(max=len(steps) - 1))
    return TimeScale(curve.quantiles[steps][kept], scores[kept])


def calibrate(scores: np.ndarray, normal_scores: np.ndarray, died: np.ndarray) -> Calibration:
    """Maximum likelihood, in which a censored patient counts as having lived at least that long."""
    mean = scores.mean()
    spread = scores.std() or 1.0

    def cost(parameters: np.ndarray) -> float:
        intercept, slope, log_sigma = parameters
        residuals = (normal_scores - intercept - slope * (scores - mean) / spread) / np.exp(log_sigma)
        return float(np.where(died, residuals**2 / 2 + log_sigma, -special.log_ndtr(-residuals)).mean())

    intercept, slope, log_sigma = optimize.minimize(cost, np.zeros(3)).x
    return Calibration(float(intercept - slope * mean / spread), float(slope / spread), float(np.exp(log_sigma)))


def completed_normal_scores(cohort: Cohort) -> np.ndarray:
    """Each patient's normal score within their own hospital, so that no input gains by telling the hospital.

    A censored score is replaced by its expectation, given the patient's age and that they outlived it.
    """
    completed = np.empty(len(cohort))
    for hospital in (cohort.is_auxiliary, ~cohort.is_auxiliary):
        if hospital.any():
            completed[hospital] = _completed(cohort[hospital])
    return completed


def _completed(cohort: Cohort) -> np.ndarray:
    normal_scores = time_scale(cohort.days, cohort.died).normal_score(cohort.days)
    ages = cohort.values(AGE)
    line = calibrate(ages, normal_scores, cohort.died)
    centres = line.intercept + line.slope * ages
    limits = (normal_scores - centres) / line.sigma
    expected = centres + line.sigma * np.exp(stats.norm.logpdf(limits) - stats.norm.logsf(limits))
    return np.where(cohort.died, normal_scores, expected)
