"""An estimate in sentences, for the command line, the panel and the report alike."""

import math

from bratskit.base.choices import Resection
from bratskit.survival.estimate_record import INTERVAL_COVERAGE, TUMOR, Estimate, SurvivalClass
from bratskit.survival.patient import FINDING_NAMES, Patient

_CATEGORY_WORDS = {SurvivalClass.SHORT: "under 300 days", SurvivalClass.LONG: "300 days and over"}
_CLASS_WORDS = {
    SurvivalClass.SHORT: "under 10 months",
    SurvivalClass.MID: "10 to 15 months",
    SurvivalClass.LONG: "over 15 months",
}
_RESECTION_WORDS: dict[str, str] = {
    Resection.GROSS_TOTAL: "gross total resection",
    Resection.SUBTOTAL: "subtotal resection",
    Resection.BIOPSY: "biopsy only",
}
_DAYS_A_MONTH = 365.25 / 12


def describe_estimate(estimate: Estimate, with_classes: bool = True) -> dict[str, str]:
    """Headings with their text, in the order in which to show them. The chance leads, since a category hides doubt.

    Without `with_classes`, BraTS's classes and the category are left out. They serve research and not a referrer.
    """
    low, high = estimate.interval_days
    months = f"{math.floor(low / _DAYS_A_MONTH)} to {math.ceil(high / _DAYS_A_MONTH)} months"
    by_age = estimate.age_alone
    rows = {
        "Chance of living 300 days or more": f"{estimate.probability_long:.0%}",
        "Median survival": f"{_time_words(estimate.days)}; {INTERVAL_COVERAGE:.0%} of such patients live {months}",
        "Patient": ", ".join([f"{estimate.patient.age:g} years", *_fact_words(estimate.patient).values()]),
        "By age alone": f"{by_age.probability_long:.0%} chance; median {_time_words(by_age.days)}",
        "What moves that estimate": _influence_words(estimate),
    }
    if with_classes:
        classes = estimate.three_class_probabilities.items()
        rows["BraTS classes"] = ", ".join(f"{_CLASS_WORDS[name]} {share:.0%}" for name, share in classes)
        rows["Category of the median"] = _CATEGORY_WORDS[estimate.category]
    return rows | {"Assumes": "; ".join(estimate.assumptions), "Accuracy": estimate.accuracy}


def _time_words(days: int) -> str:
    months = round(days / _DAYS_A_MONTH)
    return f"{months} months ({days} days)" if months > 1 else f"{days} days"


def _fact_words(patient: Patient) -> dict[str, str]:
    """Each known finding and covariate, by its name."""
    words = {}
    for name, finding in patient.known_findings.items():
        words[name] = _RESECTION_WORDS.get(finding, f"{FINDING_NAMES[name]} {finding}")
    for name, value in patient.covariates.items():
        words[name] = f"{name} {value}" if isinstance(value, str) else f"{name} {value:g}"
    return words


def _influence_words(estimate: Estimate) -> str:
    names = _fact_words(estimate.patient) | {TUMOR: "the tumor"}
    steps: list[str] = []
    for step in estimate.influences:
        name = names.get(step.input, step.input)
        verb = "raises" if step.probability_change > 0 else "lowers"
        unit = "" if steps else " percentage points"
        steps.append(f"{name} {verb} it by {100 * abs(step.probability_change):.1f}{unit}")
    return "; ".join(steps) or "nothing"
