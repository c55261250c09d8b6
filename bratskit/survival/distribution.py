"""From a score to a distribution of survival times.

A time is mapped to its normal score in the cohort, and a patient's normal score is taken to be Gaussian around
a straight line of the model's score. The category, the three classes and the interval all come from that one curve.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from bratskit.survival.estimate_record import CLASS_LIMITS_DAYS, INTERVAL_COVERAGE, LONG_SURVIVAL_DAYS


@dataclass(frozen=True)
class TimeScale:
    """Points on the cohort's Kaplan-Meier curve."""

    days: np.ndarray
    normal_scores: np.ndarray

    def normal_score(self, days: ArrayLike) -> np.ndarray:
        """The standard normal quantile of the share of the cohort that has died by then."""
        return np.interp(np.log1p(days), np.log1p(self.days), self.normal_scores)

    def days_at(self, normal_scores: np.ndarray) -> np.ndarray:
        """The inverse of `normal_score`."""
        return np.expm1(np.interp(normal_scores, self.normal_scores, np.log1p(self.days)))


@dataclass(frozen=True)
class Calibration:
    """The line from a model's score to the normal score, and the deviation around it."""

    intercept: float
    slope: float
    sigma: float


@dataclass(frozen=True)
class SurvivalCurves:
    """One curve for each score."""

    scale: TimeScale
    calibration: Calibration
    scores: np.ndarray

    @property
    def _centres(self) -> np.ndarray:
        return self.calibration.intercept + self.calibration.slope * self.scores

    def alive_at(self, days: ArrayLike) -> np.ndarray:
        """The share alive: a row for each score, and a column for each day."""
        return ndtr(np.subtract.outer(self._centres, self.scale.normal_score(days)) / self.calibration.sigma)

    @property
    def probability_long(self) -> np.ndarray:
        """The chance of 300 days or more."""
        return self.alive_at(LONG_SURVIVAL_DAYS)

    @property
    def class_probabilities(self) -> np.ndarray:
        """The chances of BraTS's three classes, in a row for each score."""
        return -np.diff(self.alive_at(CLASS_LIMITS_DAYS), prepend=1, append=0)

    def quantile_days(self, share_dead: float) -> np.ndarray:
        """The day by which this share has died."""
        return self.scale.days_at(self._centres + self.calibration.sigma * ndtri(share_dead))

    @property
    def interval_days(self) -> tuple[np.ndarray, np.ndarray]:
        """The ends of the central 80% of each curve."""
        return self.quantile_days((1 - INTERVAL_COVERAGE) / 2), self.quantile_days((1 + INTERVAL_COVERAGE) / 2)
