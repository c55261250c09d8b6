"""The paper's three figures, and calibration, from predictions for unseen patients."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_curve

from bratskit.survival.clinical_inputs import fact_of
from bratskit.survival.model import SurvivalModel
from training.survival.cohort import Cohort
from training.survival.validation import Predictions

_INPUTS_SHOWN = 12


def save_plots(model: SurvivalModel, cohort: Cohort, predictions: Predictions, title: str, path: Path) -> None:
    """ROC, residuals and calibration of the first repeat, and the importance of the model's inputs."""
    figure = Figure(figsize=(13, 9), layout="constrained")
    figure.suptitle(title)
    roc, residuals, calibration, importance = figure.subplots(2, 2).flat
    is_known = cohort.died_early | cohort.lived_long
    lived_long = cohort.lived_long[is_known]
    for label, chances in (("model", predictions.chance), ("age alone", predictions.age_chance)):
        false_positives, true_positives, _ = roc_curve(~lived_long, -chances[0, is_known])
        roc.plot(false_positives, true_positives, label=label)
        observed, predicted = calibration_curve(lived_long, chances[0, is_known], n_bins=5, strategy="quantile")
        calibration.plot(predicted, observed, "o-", label=label)
    for axes in (roc, calibration):
        axes.plot([0, 1], [0, 1], ":", color="grey")
        axes.legend()
    roc.set(title="ROC: death within 300 days", xlabel="1 - specificity", ylabel="sensitivity")
    calibration.set(title="Calibration: 300 days or more", xlabel="predicted chance", ylabel="observed share")
    _plot_residuals(residuals, cohort.days[cohort.died], predictions.days[0, cohort.died])
    _plot_importance(importance, model, cohort)
    figure.savefig(path, dpi=90)


def _plot_residuals(axes: Axes, days: np.ndarray, predicted: np.ndarray) -> None:
    axes.scatter(predicted, days - predicted, 10)
    axes.axhline(0, color="grey")
    axes.set(title="Residuals, of patients who died", xlabel="predicted days", ylabel="observed - predicted days")


def _plot_importance(axes: Axes, model: SurvivalModel, cohort: Cohort) -> None:
    rows = cohort.inputs(model.scorer.inputs)
    shuffled = np.random.default_rng(0).permutation(rows)
    chances = model.curves(rows).probability_long
    facts = np.array([fact_of(name) for name in model.scorer.inputs])
    changes = {}
    for fact in dict.fromkeys(facts):
        altered = model.curves(np.where(facts == fact, shuffled, rows)).probability_long
        changes[fact] = np.abs(altered - chances).mean()
    top = sorted(changes, key=lambda fact: changes[fact])[-_INPUTS_SHOWN:]
    axes.barh(range(len(top)), [changes[fact] for fact in top])
    # A covariate's heading is text, whatever dollar signs it holds.
    axes.set_yticks(range(len(top)), [fact.replace("original_", "") for fact in top], parse_math=False)
    axes.set(title="Variable importance", xlabel="mean change in the chance when shuffled among the patients")
