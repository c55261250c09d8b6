"""One patient's survival estimate, as a record. Free of heavy imports, for the panel."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any, Self

from bratskit.base.choices import DISCLAIMER
from bratskit.survival.patient import FINDINGS, Patient

LONG_SURVIVAL_DAYS = 300
# BraTS's classes part at 10 and 15 months. With months of 30 days, the first limit is also the category's.
CLASS_LIMITS_DAYS = (LONG_SURVIVAL_DAYS, 450)
INTERVAL_COVERAGE = 0.8
# The name of the influence of all that a model takes from the mask and the images.
TUMOR = "tumor"


class SurvivalClass(StrEnum):
    """BraTS's three classes. The two categories are `SHORT` and, for both the others, `LONG`."""

    SHORT = "short"
    MID = "mid"
    LONG = "long"


@dataclass(frozen=True)
class Outlook:
    """The chance of living 300 days or more, and the median survival."""

    probability_long: float
    days: int

    @property
    def category(self) -> SurvivalClass:
        """Whether the median reaches 300 days, which is whether the chance reaches a half."""
        return SurvivalClass.LONG if self.days >= LONG_SURVIVAL_DAYS else SurvivalClass.SHORT

    def as_json(self) -> dict[str, Any]:
        """Plain data for JSON."""
        return {"probability_long": self.probability_long, "days": self.days, "category": self.category.value}


@dataclass(frozen=True)
class Influence:
    """One input's share of the step from the chance by age alone to the patient's own."""

    input: str
    probability_change: float


@dataclass(frozen=True)
class Curves:
    """The share alive at each of `days`: of patients like this one, of those of this age, and of the whole cohort."""

    days: list[int]
    patient: list[float]
    age_alone: list[float]
    cohort: list[float]


@dataclass(frozen=True)
class Estimate(Outlook):
    """A patient's outlook, with what it rests on. Every figure is read from the one curve, `curves.patient`."""

    interval_days: tuple[int, int]
    three_class_probabilities: dict[SurvivalClass, float]
    age_alone: Outlook
    influences: list[Influence]
    patient: Patient
    assumptions: list[str]
    model: str
    accuracy: str
    curves: Curves

    @property
    def three_class(self) -> SurvivalClass:
        """The class in which the median lies. The likeliest class would never be the narrow middle one."""
        passed = sum(self.days >= limit for limit in CLASS_LIMITS_DAYS)
        return list(SurvivalClass)[passed]

    def as_json(self) -> dict[str, Any]:
        """Plain data, with the keys that docs/survival.md lists."""
        facts = self.patient.as_json()
        return {
            **super().as_json(),
            "interval_days": list(self.interval_days),
            "interval_coverage": INTERVAL_COVERAGE,
            "three_class": self.three_class.value,
            "three_class_probabilities": {name.value: share for name, share in self.three_class_probabilities.items()},
            "age_alone": self.age_alone.as_json(),
            "influences": [asdict(influence) for influence in self.influences],
            "age_years": facts.pop("age"),
            **facts,
            "assumptions": list(self.assumptions),
            "model": self.model,
            "accuracy": self.accuracy,
            "curves": asdict(self.curves),
            "notice": DISCLAIMER,
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """The inverse of `as_json`. A scene saved by 0.1.0 has no MGMT, IDH or covariates."""
        facts = {name: stored[name] for name in (*FINDINGS, "covariates") if name in stored}
        classes = stored["three_class_probabilities"]
        return cls(
            probability_long=stored["probability_long"],
            days=stored["days"],
            interval_days=tuple(stored["interval_days"]),
            three_class_probabilities={name: classes[name] for name in SurvivalClass},
            age_alone=Outlook(stored["age_alone"]["probability_long"], stored["age_alone"]["days"]),
            influences=[Influence(**influence) for influence in stored["influences"]],
            patient=Patient(stored["age_years"], **facts),
            assumptions=stored["assumptions"],
            model=stored["model"],
            accuracy=stored["accuracy"],
            curves=Curves(**stored["curves"]),
        )
