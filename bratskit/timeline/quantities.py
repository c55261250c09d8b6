"""Days and sizes, short enough for the cells of a timeline's tables."""

import datetime

from bratskit.report.wording import TIMES
from bratskit.timeline.rules import Size


def day_in_words(day: datetime.date) -> str:
    return f"{day.day} {day:%b %Y}"


def diameters_in_words(size: Size) -> str:
    """With a decimal, since 9.6 mm is not measurable and 10 mm is."""
    return f"{size.long_mm:.1f} {TIMES} {size.across_mm:.1f} mm"
