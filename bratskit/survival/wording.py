"""An estimate in sentences, for the command line, the panel and the report alike."""

from typing import Any

from bratskit.survival.estimate import CATEGORY_NAMES

_CLASS_WORDS = {"short": "under 10 months", "mid": "10 to 15 months", "long": "over 15 months"}


def describe_estimate(estimate: dict[str, Any]) -> dict[str, str]:
    by_age, (low, high) = estimate["age_alone"], estimate["interval_days"]
    moved = (
        f"{item['input'].replace('_', ' ')} {100 * item['probability_change']:+.1f}" for item in estimate["influences"]
    )
    return {
        "Category": CATEGORY_NAMES[estimate["category"]],
        "Chance of 300 days or more": f"{estimate['probability_long']:.0%}",
        "Days": f"{estimate['days']} (median); "
        f"{estimate['interval_coverage']:.0%} of such patients live {low} to {high}",
        "BraTS classes": ", ".join(
            f"{_CLASS_WORDS[name]} {p:.0%}" for name, p in estimate["three_class_probabilities"].items()
        ),
        "Age alone": f"{CATEGORY_NAMES[by_age['category']]}: "
        f"{by_age['probability_long']:.0%} chance, {by_age['days']} days",
        "What moved the chance (points)": ", ".join(moved) or "nothing",
        "Assumes": "; ".join(estimate["assumptions"]),
        "Accuracy": estimate["accuracy"],
    }
