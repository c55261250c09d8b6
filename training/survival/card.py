"""A model's card, as Markdown."""

from typing import Any

from bratskit.base.choices import DISCLAIMER
from bratskit.survival.model import SurvivalModel

_ROWS = {
    "auc": "AUC, 300 days and over",
    "age_auc": "AUC of age alone",
    "auc_over_age": "AUC, paired difference",
    "accuracy": "accuracy",
    "age_accuracy": "accuracy of age alone",
    "accuracy_over_age": "accuracy, paired difference",
    "majority_accuracy": "accuracy of the majority class",
    "three_class_accuracy": "accuracy, BraTS's three classes",
    "age_three_class_accuracy": "the same, age alone",
    "brier": "Brier score",
    "age_brier": "Brier score of age alone",
    "interval_coverage": "coverage of the 80% interval",
    "relative_error": "relative error in days (1 is no better than the mean)",
}


def _table(header: list[str], rows: list[list[Any]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows))


def card_text(model: SurvivalModel) -> str:
    card, scores = model.card, model.card["scores"]
    inputs = ", ".join(f"`{name}`" for name in model.scorer.inputs if name != "parts_unknown")
    rows = [["n", *(column["n"] for column in scores.values())]]
    rows += [
        [name, *("{:.3f} ({:.3f} to {:.3f})".format(*column[key]) for column in scores.values())]
        for key, name in _ROWS.items()
    ]
    pairs = (
        ", ".join(f"{p:.2f}/{o:.2f}" for p, o in column["calibration_predicted_observed"]) for column in scores.values()
    )
    parts = [
        f"# Survival model: {card['name']}",
        f"{DISCLAIMER} Written by `python -m training survival`.",
        f"**Fitted on** {card['cohorts']}: {card['n']} patients, {card['deaths']} deaths.",
        f"**Inputs** of its {len(model.scorer.networks)} averaged MLPs: {inputs}.",
        "## Scores",
        f"{card['accuracy_in_words']}\n\nCV is nested five-fold cross-validation, repeated {card['repeats']} times. "
        "Brackets hold 95% intervals from resampling patients. Patients censored before 300 days are not counted in n.",
        _table(["", *scores], [*rows, ["calibration by quartile, predicted/observed", *pairs]]),
    ]
    if split := card.get("paper_split"):
        rows = [[name, *values.values()] for name, values in split.items()]
        parts += ["## The paper's single split", _table(["subset", "n", "accuracy", "relative error"], rows)]
    if shift := card.get("mask_shift"):
        parts += [
            "## The expert's mask against ours",
            "On {n} labelled cases, at age 60, the chance of 300 days or more "
            "moved by a median of {median:.3f} and at most "
            "{largest:.3f} when the default network's mask replaced the expert's. The category changed in {changed}; "
            "{refused} more got no estimate from one mask or both.".format(**shift),
        ]
    return "\n\n".join(parts) + "\n"
