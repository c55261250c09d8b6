"""Fitting a whole model: choosing its penalty, then calibrating it on patients that it had not seen."""

from collections.abc import Iterator

import numpy as np
from sklearn.model_selection import RepeatedStratifiedKFold

from bratskit.survival.distribution import LONG_SURVIVAL_DAYS, Calibration
from bratskit.survival.inputs import AGE
from bratskit.survival.model import SurvivalModel
from training.survival.censoring import calibrate, time_scale
from training.survival.cohort import Cohort
from training.survival.recipes import Recipe, fit_scorer

FOLDS = 5
_INNER_NETWORKS = 2


def folds(cohort: Cohort, repeats: int, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    splitter = RepeatedStratifiedKFold(n_splits=FOLDS, n_repeats=repeats, random_state=seed)
    return splitter.split(cohort.rows, cohort.days >= LONG_SURVIVAL_DAYS)


def fit_model(recipe: Recipe, cohort: Cohort) -> SurvivalModel:
    scale, both = time_scale(cohort.days, cohort.died), cohort.before_and_after_surgery()
    normal_scores = scale.normal_score(both.days)

    def calibrated(penalty: float) -> Calibration:
        scores = np.empty((2, len(cohort)))
        for seen, unseen in folds(cohort, 1, seed=1):
            scorer = fit_scorer(recipe, cohort[seen], penalty, _INNER_NETWORKS)
            scores[:, unseen] = scorer(cohort[unseen].before_and_after_surgery().inputs(scorer.inputs)).reshape(2, -1)
        return calibrate(scores.ravel(), normal_scores, both.died)

    calibrations = {penalty: calibrated(penalty) for penalty in recipe.penalties}
    # A score that runs the wrong way on unseen patients is noise, however well it seems to fit them.
    penalty = min(calibrations, key=lambda penalty: (calibrations[penalty].slope < 0, calibrations[penalty].sigma))
    calibration = calibrations[penalty] if calibrations[penalty].slope > 0 else Calibration(0, 0, 1)
    by_age = calibrate(both.inputs([AGE])[:, 0], normal_scores, both.died)
    return SurvivalModel(fit_scorer(recipe, cohort, penalty, recipe.networks), scale, calibration, by_age)
