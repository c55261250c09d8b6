"""Predictions for patients whom the predicting model has not seen."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from bratskit.survival.model import SurvivalModel
from training.survival.cohort import Cohort
from training.survival.cox import cox_weights
from training.survival.fitting import fit_model, folds
from training.survival.recipes import Recipe


@dataclass(frozen=True)
class Predictions:
    """Each array has a row for each repeat of the cross-validation, and a column for each patient.

    A chance is that of 300 days or more, and days are a median. A higher `cox_score` means longer survival.
    """

    chance: np.ndarray
    days: np.ndarray
    low_days: np.ndarray
    high_days: np.ndarray
    age_chance: np.ndarray
    age_days: np.ndarray
    cox_score: np.ndarray

    @classmethod
    def joined(cls, parts: list[Self], axis: int) -> Self:
        """More repeats along axis 0, or more patients along axis 1."""
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts], axis) for field in fields(cls)))

    def __getitem__(self, patients: np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[:, patients] for field in fields(self)))


@dataclass(frozen=True)
class Contenders:
    """A model, and a Cox model fitted on the same patients and the same scaled inputs."""

    model: SurvivalModel
    cox_weights: np.ndarray

    @classmethod
    def fit(cls, recipe: Recipe, cohort: Cohort) -> Self:
        """Fit both."""
        model = fit_model(recipe, cohort)
        scaled = model.scorer.scaling(cohort.inputs(model.scorer.inputs))
        return cls(model, cox_weights(scaled, cohort))

    def predict(self, cohort: Cohort) -> Predictions:
        """One repeat of predictions."""
        rows = cohort.inputs(self.model.scorer.inputs)
        curves = self.model.curves(rows)
        by_age = self.model.age_curves(rows)
        low, high = curves.interval_days
        return Predictions(
            chance=curves.probability_long[None],
            days=curves.quantile_days(0.5)[None],
            low_days=low[None],
            high_days=high[None],
            age_chance=by_age.probability_long[None],
            age_days=by_age.quantile_days(0.5)[None],
            cox_score=-(self.model.scorer.scaling(rows) @ self.cox_weights)[None],
        )


@dataclass(frozen=True)
class CrossValidation:
    """Each patient's predictions with the findings as the table has them, and with them unknown."""

    as_recorded: Predictions
    before_surgery: Predictions


def cross_validate(recipe: Recipe, cohort: Cohort, repeats: int) -> CrossValidation:
    """Nested: all scaling, selection, shrinkage and calibration happen inside each fold."""
    as_recorded = []
    before_surgery = []
    for repeat in range(repeats):
        fits = [(Contenders.fit(recipe, cohort[seen]), unseen) for seen, unseen in folds(cohort, repeat)]
        as_recorded.append(_out_of_fold(fits, cohort))
        before_surgery.append(_out_of_fold(fits, cohort.before_surgery()))
    return CrossValidation(Predictions.joined(as_recorded, axis=0), Predictions.joined(before_surgery, axis=0))


def _out_of_fold(fits: list[tuple[Contenders, np.ndarray]], cohort: Cohort) -> Predictions:
    by_fold = Predictions.joined([contenders.predict(cohort[unseen]) for contenders, unseen in fits], axis=1)
    return by_fold[np.concatenate([unseen for _, unseen in fits]).argsort()]
