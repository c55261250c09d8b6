"""Fitting a whole model: choosing its shrinkage, then calibrating it on patients that it had not seen."""

from collections.abc import Iterator

import numpy as np
from sklearn.model_selection import StratifiedKFold

from bratskit.survival.clinical_inputs import AGE
from bratskit.survival.distribution import Calibration, TimeScale
from bratskit.survival.model import SurvivalModel
from training.survival.censoring import calibrate, time_scale
from training.survival.cohort import Cohort
from training.survival.recipes import Recipe, Shrinkage, fit_scorer

FOLDS = 5
_INNER_SEED = 1000
_COHORT_CURVE = Calibration(0, 0, 1)


def folds(cohort: Cohort, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The patients to fit on, and those to leave out, with long survivors spread evenly."""
    yield from StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(cohort.rows, cohort.lived_long)


def fit_model(recipe: Recipe, cohort: Cohort) -> SurvivalModel:
    """The model with the shrinkage that leaves the least unexplained in patients left out."""
    main = cohort.main
    scale = time_scale(main.days, main.died)
    calibrations = {shrinkage: _calibration(recipe, cohort, shrinkage, scale) for shrinkage in recipe.shrinkages}
    # A score that runs the wrong way on unseen patients is noise, however well it seems to fit them.
    sound = {shrinkage: found for shrinkage, found in calibrations.items() if found.slope > 0}
    best = min(sound, key=lambda shrinkage: sound[shrinkage].sigma, default=recipe.shrinkages[0])
    return SurvivalModel(
        scorer=fit_scorer(recipe, cohort, best, recipe.networks),
        scale=scale,
        calibration=sound.get(best, _COHORT_CURVE),
        age_calibration=calibrate(main.values(AGE), scale.normal_score(main.days), main.died),
    )


def _calibration(recipe: Recipe, cohort: Cohort, shrinkage: Shrinkage, scale: TimeScale) -> Calibration:
    """Each patient counts twice, since the model is used both before surgery and with its findings."""
    scores = []
    normal_scores = []
    died = []
    for seen, unseen in folds(cohort, _INNER_SEED):
        scorer = fit_scorer(recipe, cohort[seen], shrinkage, networks=1)
        left_out = cohort[unseen].main
        for patients in (left_out, left_out.before_surgery()):
            scores.append(scorer(patients.inputs(scorer.inputs)))
            normal_scores.append(scale.normal_score(patients.days))
            died.append(patients.died)
    return calibrate(np.concatenate(scores), np.concatenate(normal_scores), np.concatenate(died))
