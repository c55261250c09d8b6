"""Scores on patients that a model has not seen, beside age alone and the majority class."""

from typing import Any

import numpy as np
from scipy import stats

from bratskit.survival.estimate_record import CLASS_LIMITS_DAYS, LONG_SURVIVAL_DAYS
from bratskit.survival.model import SurvivalModel
from training.survival.cohort import Cohort
from training.survival.fitting import FOLDS, fit_model, folds
from training.survival.recipes import Recipe

# Each array has a row for each repeat of the cross-validation, and a column for each patient.
Predictions = dict[str, np.ndarray]
_RESAMPLES = 1000
_CALIBRATION_GROUPS = 4


def predict(model: SurvivalModel, cohort: Cohort) -> Predictions:
    rows = cohort.inputs(model.scorer.inputs)
    curves, by_age = model.curves(rows), model.age_curves(rows)
    predictions = {
        "probability": curves.probability_long,
        "age_probability": by_age.probability_long,
        "majority": np.full(len(cohort), model.scale.normal_score(LONG_SURVIVAL_DAYS) < 0),
        "class": curves.class_probabilities.argmax(1),
        "age_class": by_age.class_probabilities.argmax(1),
        "days": curves.quantile_days(0.5),
        "low": curves.interval_days[0],
        "high": curves.interval_days[1],
    }
    return {key: values[None] for key, values in predictions.items()}


def cross_validate(recipe: Recipe, cohort: Cohort, repeats: int) -> tuple[Predictions, Predictions]:
    """Nested: all selection and calibration happen inside each fold. With the resection unknown, and as recorded."""
    results: tuple[Predictions, Predictions] = {}, {}
    for number, (seen, unseen) in enumerate(folds(cohort, repeats, seed=0)):
        model = fit_model(recipe, cohort[seen])
        for result, patients in zip(results, (cohort[unseen].before_surgery(), cohort[unseen]), strict=True):
            for key, values in predict(model, patients).items():
                result.setdefault(key, np.zeros((repeats, len(cohort))))[number // FOLDS, unseen] = values[0]
    return results


def area_under_roc(probabilities: np.ndarray, truth: np.ndarray) -> float:
    positives = truth.sum()
    ranks = stats.rankdata(probabilities, axis=1)[:, truth].sum(1).mean()
    return float((ranks - positives * (positives + 1) / 2) / max(1, positives * (len(truth) - positives)))


def _metrics(predictions: Predictions, days: np.ndarray, died: np.ndarray) -> dict[str, float]:
    """A censored patient counts only where the answer is known."""
    known, classed = died | (days >= LONG_SURVIVAL_DAYS), died | (days >= CLASS_LIMITS_DAYS[-1])
    truth, classes = days[known] >= LONG_SURVIVAL_DAYS, np.digitize(days[classed], CLASS_LIMITS_DAYS)
    scores = {}
    for prefix in ("", "age_"):
        probabilities = predictions[f"{prefix}probability"][:, known]
        scores[f"{prefix}auc"] = area_under_roc(probabilities, truth)
        scores[f"{prefix}accuracy"] = np.mean((probabilities >= 0.5) == truth)
        scores[f"{prefix}brier"] = np.mean((probabilities - truth) ** 2)
        scores[f"{prefix}three_class_accuracy"] = np.mean(predictions[f"{prefix}class"][:, classed] == classes)
    covered = (predictions["low"] <= days) & (days <= predictions["high"])
    return scores | {
        "auc_over_age": scores["auc"] - scores["age_auc"],
        "accuracy_over_age": scores["accuracy"] - scores["age_accuracy"],
        "majority_accuracy": np.mean(predictions["majority"][:, known] == truth),
        "interval_coverage": covered[died | (days > predictions["high"])].mean(),
        "relative_error": np.mean((predictions["days"][:, died] - days[died]) ** 2) / days[died].var(),
    }


def score(predictions: Predictions, cohort: Cohort, among: np.ndarray | None = None) -> dict[str, Any]:
    """Each score as [value, low, high], with a 95% interval from resampling the patients."""
    patients = np.arange(len(cohort)) if among is None else np.flatnonzero(among)

    def of(chosen: np.ndarray) -> dict[str, float]:
        return _metrics(
            {key: values[:, chosen] for key, values in predictions.items()}, cohort.days[chosen], cohort.died[chosen]
        )

    resampled = [of(chosen) for chosen in np.random.default_rng(0).choice(patients, (_RESAMPLES, len(patients)))]
    scores = {
        name: np.round([value, *np.quantile([sample[name] for sample in resampled], [0.025, 0.975])], 3).tolist()
        for name, value in of(patients).items()
    }
    known = patients[(cohort.died | (cohort.days >= LONG_SURVIVAL_DAYS))[patients]]
    probabilities, truth = predictions["probability"][:, known].mean(0), cohort.days[known] >= LONG_SURVIVAL_DAYS
    groups = np.array_split(probabilities.argsort(), _CALIBRATION_GROUPS)
    calibration = [np.round([probabilities[group].mean(), truth[group].mean()], 2).tolist() for group in groups]
    return {"n": len(known), **scores, "calibration_predicted_observed": calibration}


def accuracy_in_words(scores: dict[str, Any], who: str) -> str:
    accuracy, low, high = scores["accuracy"]
    return (
        f"In {scores['n']} {who}, it chose the right category for {accuracy:.0%} "
        f"(95% interval {low:.0%} to {high:.0%}). "
        f"Age alone was right for {scores['age_accuracy'][0]:.0%}, and always giving the commoner category for "
        f"{scores['majority_accuracy'][0]:.0%}. It cannot say how long one person will live."
    )
