"""An estimate in sentences, for the command line, the panel and the report alike."""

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
_INFLUENCE_WORDS = FINDING_NAMES | {TUMOR: "the tumor"}


def describe_estimate(estimate: Estimate) -> dict[str, str]:
    """Headings with their text, in the order in which to show them. The chance leads, since a category hides doubt."""
    low, high = estimate.interval_days
    by_age = estimate.age_alone
    classes = [f"{_CLASS_WORDS[name]} {share:.0%}" for name, share in estimate.three_class_probabilities.items()]
    return {
        "Chance of living 300 days or more": f"{estimate.probability_long:.0%}",
        "Median survival": f"{estimate.days} days; {INTERVAL_COVERAGE:.0%} of such patients live {low} to {high} days",
        "Patient": _patient_words(estimate.patient),
        "Age alone": f"{by_age.probability_long:.0%} chance, median {by_age.days} days",
        "Change from age alone": _influence_words(estimate),
        "BraTS classes": ", ".join(classes),
        "Category of the median": _CATEGORY_WORDS[estimate.category],
        "Assumes": "; ".join(estimate.assumptions),
        "Accuracy": estimate.accuracy,
    }


def _patient_words(patient: Patient) -> str:
    facts = [f"{patient.age:g} years"]
    for name, finding in patient.known_findings.items():
        facts.append(_RESECTION_WORDS.get(finding, f"{FINDING_NAMES[name]} {finding}"))
    for name, value in patient.covariates.items():
        facts.append(f"{name} {value}" if isinstance(value, str) else f"{name} {value:g}")
    return ", ".join(facts)


def _influence_words(estimate: Estimate) -> str:
    steps = [
        f"{_INFLUENCE_WORDS.get(step.input, step.input)} {100 * step.probability_change:+.1f}"
        for step in estimate.influences
    ]
    return f"{', '.join(steps)} (percentage points)" if steps else "none"
