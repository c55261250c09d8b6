"""The paper's three figures, and calibration, from predictions for unseen patients."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_curve

from bratskit.survival.estimate_record import LONG_SURVIVAL_DAYS
from bratskit.survival.model import SurvivalModel
from training.survival.cohort import Cohort
from training.survival.scoring import Predictions

_INPUTS_SHOWN = 12


def _importance(model: SurvivalModel, cohort: Cohort) -> np.ndarray:
    """The mean change in the score when one input is shuffled among the patients, as a share of the largest."""
    rows, order = cohort.inputs(model.scorer.inputs), np.random.default_rng(0).permutation(len(cohort))
    shuffled = (np.where(is_column, rows[order], rows) for is_column in np.eye(rows.shape[1], dtype=bool))
    changes = np.array([np.abs(model.scorer(altered) - model.scorer(rows)).mean() for altered in shuffled])
    return changes / (changes.max() or 1)


def save_plots(model: SurvivalModel, cohort: Cohort, predictions: Predictions, title: str, path: Path) -> None:
    figure = Figure(figsize=(13, 9), layout="constrained")
    figure.suptitle(title)
    roc, residuals, calibration, importance = figure.subplots(2, 2).flat
    known = cohort.died | (cohort.days >= LONG_SURVIVAL_DAYS)
    truth = cohort.days[known] >= LONG_SURVIVAL_DAYS
    for key, label in (("probability", "model"), ("age_probability", "age alone")):
        roc.plot(*roc_curve(truth, predictions[key][0, known])[:2], label=label)
        calibration.plot(
            *calibration_curve(truth, predictions[key][0, known], strategy="quantile")[::-1], "o-", label=label
        )
    for axes in (roc, calibration):
        axes.plot([0, 1], [0, 1], ":", color="grey")
        axes.legend()
    roc.set(title="ROC: 300 days and over", xlabel="1 - specificity", ylabel="sensitivity")
    calibration.set(title="Calibration", xlabel="predicted chance", ylabel="observed share")
    predicted = predictions["days"][0, cohort.died]
    residuals.scatter(predicted, cohort.days[cohort.died] - predicted, 10)
    residuals.axhline(0, color="grey")
    residuals.set(title="Residuals, of patients who died", xlabel="predicted days", ylabel="observed - predicted days")
    shares = _importance(model, cohort)
    top = shares.argsort()[-_INPUTS_SHOWN:]
    importance.barh([model.scorer.inputs[index].replace("original_", "") for index in top], shares[top])
    importance.set(title="Variable importance")
    figure.savefig(path, dpi=90)
