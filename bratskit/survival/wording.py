"""An estimate in sentences, for the command line, the panel and the report alike."""

from typing import Any

from bratskit.survival.estimate_record import INTERVAL_COVERAGE, Estimate, SurvivalClass

_CLASS_WORDS = {
    SurvivalClass.SHORT: "under 10 months",
    SurvivalClass.MID: "10 to 15 months",
    SurvivalClass.LONG: "over 15 months",
}


def describe_estimate(estimate: Estimate | dict[str, Any]) -> dict[str, str]:
    """Headings with their text, in the order in which to show them."""
    if isinstance(estimate, dict):
        estimate = Estimate.from_json(estimate)
    low, high = estimate.interval_days
    moved = [f"{item.input.replace('_', ' ')} {100 * item.probability_change:+.1f}" for item in estimate.influences]
    classes = [f"{_CLASS_WORDS[name]} {share:.0%}" for name, share in estimate.three_class_probabilities.items()]
    return {
        "Chance of 300 days or more": f"{estimate.probability_long:.0%}",
        "Days": f"{estimate.days} (median); {INTERVAL_COVERAGE:.0%} of such patients live {low} to {high}",
        "BraTS classes": ", ".join(classes),
        "Age alone": f"{estimate.age_alone.probability_long:.0%} chance, {estimate.age_alone.days} days",
        "What moved the chance (points)": ", ".join(moved) or "nothing",
        "Assumes": "; ".join(estimate.assumptions),
        "Accuracy": estimate.accuracy,
    }
