"""Thirds of a cohort by predicted risk: as a table of patients, and as Kaplan-Meier curves."""

import warnings
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from bratskit.formats.tables import write_csv
from training.survival.cohort import Cohort
from training.survival.validation import Predictions

_COLOURS = {"high": "#b91c1c", "middle": "#d99a00", "low": "#0b5cad"}
# The time axis ends where this share of the patients is left.
_LAST_SHARE_AT_RISK = 0.05


def risk_groups(predictions: Predictions) -> np.ndarray:
    """Each patient's risk, `high`, `middle` or `low`, by their mean chance over the repeats."""
    chances = predictions.chance.mean(0)
    thirds = np.digitize(chances, np.quantile(chances, [1 / 3, 2 / 3]))
    return np.array(list(_COLOURS))[thirds]


def save_predictions(cohort: Cohort, predictions: Predictions, path: Path) -> None:
    """Each patient's outcome, beside the mean of the predictions of models that had not seen them."""
    columns = {
        "study": cohort.names,
        "survival_days": cohort.days.round(1),
        "died": cohort.died.astype(int),
        "probability_long": predictions.chance.mean(0).round(3),
        "predicted_days": predictions.days.mean(0).round().astype(int),
        "risk_group": risk_groups(predictions),
        "age_alone_probability_long": predictions.age_chance.mean(0).round(3),
        "cox_log_hazard": -predictions.cox_score.mean(0).round(3),
    }
    write_csv(path, [{name: values[row].item() for name, values in columns.items()} for row in range(len(cohort))])


def save_kaplan_meier(cohort: Cohort, predictions: Predictions, title: str, path: Path) -> None:
    """The curves with their 95% bands and censoring marks, over the numbers at risk."""
    risks = risk_groups(predictions)
    groups = {risk: cohort[risks == risk] for risk in _COLOURS if risk in risks}
    figure = Figure(figsize=(8, 6), layout="constrained")
    curves, counts = figure.subplots(2, sharex=True, height_ratios=(6, 1))
    last_day = np.quantile(cohort.days, 1 - _LAST_SHARE_AT_RISK)
    curves.set(title=title, ylabel="share alive", xlim=(0, last_day), ylim=(0, 1.02))
    ticks = [day for day in curves.get_xticks() if day <= last_day]
    for row, (risk, group) in enumerate(groups.items()):
        colour = _COLOURS[risk]
        curve = stats.ecdf(_censored(group)).sf
        days = np.concatenate([[0], curve.quantiles])
        curves.step(days, [1, *curve.probabilities], where="post", color=colour, label=f"{risk} risk, n = {len(group)}")
        curves.fill_between(days, *_band(group, days), step="post", color=colour, alpha=0.12, linewidth=0)
        censored_days = group.days[~group.died]
        curves.plot(censored_days, curve.evaluate(censored_days), "|", color=colour)
        for day in ticks:
            counts.text(day, row, str(np.sum(group.days >= day)), color=colour, ha="center", va="center")
    curves.legend(title=_log_rank_words(groups))
    counts.set(xlabel="days", ylabel="at risk", ylim=(len(groups) - 0.4, -0.6), frame_on=False)
    counts.set_yticks(range(len(groups)), list(groups))
    counts.tick_params(axis="y", length=0, pad=16)
    figure.savefig(path, dpi=110)


def _censored(group: Cohort) -> stats.CensoredData:
    return stats.CensoredData.right_censored(group.days, ~group.died)


def _band(group: Cohort, days: np.ndarray) -> list[np.ndarray]:
    # Greenwood's variance is undefined once nobody is left, of which scipy warns.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        band = stats.ecdf(_censored(group)).sf.confidence_interval()
    return [band.low.evaluate(days), band.high.evaluate(days)]


def _log_rank_words(groups: dict[str, Cohort]) -> str | None:
    if "high" not in groups or "low" not in groups:
        return None
    p_value = stats.logrank(_censored(groups["high"]), _censored(groups["low"])).pvalue
    return f"high against low: log-rank p = {p_value:.2g}"
