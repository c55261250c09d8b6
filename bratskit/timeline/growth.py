"""How fast a tumor grows between two exams."""

import math
from dataclasses import dataclass

_DAYS_A_YEAR = 365.25


@dataclass(frozen=True)
class Growth:
    """Since the last whole exam. Rates are negative for a tumor that shrinks, which has no `doubling_days`.

    `diameter_mm_per_year` is that of a ball of the same volume, by which low-grade gliomas are followed.
    """

    days: int
    ml_per_month: float
    diameter_mm_per_year: float
    doubling_days: float | None

    @staticmethod
    def between(before_ml: float, after_ml: float, days: int) -> "Growth":
        years = days / _DAYS_A_YEAR
        doubling_days = round(days / math.log2(after_ml / before_ml), 1) if 0 < before_ml < after_ml else None
        return Growth(
            days=days,
            ml_per_month=round((after_ml - before_ml) / (12 * years), 3),
            diameter_mm_per_year=round((_diameter_mm(after_ml) - _diameter_mm(before_ml)) / years, 1),
            doubling_days=doubling_days,
        )


def _diameter_mm(volume_ml: float) -> float:
    return 10 * math.cbrt(6 * volume_ml / math.pi)
