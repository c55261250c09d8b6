"""The events of a patient's treatment that set the baseline, as the reader has marked them."""

import datetime
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Treatment:
    """Each exam of a timeline keeps all of it, so that any two of them know what lies between them.

    Attributes:
        surgeries: The days of resections.
        radiotherapy_ends: The last days of courses of radiotherapy.
        no_other_surgery: The reader's word that a tumor which only looks resected was not.
    """

    surgeries: tuple[datetime.date, ...] = ()
    radiotherapy_ends: tuple[datetime.date, ...] = ()
    no_other_surgery: bool = False

    def has_surgery_before(self, scan: datetime.date | None) -> bool:
        """Whether a scan is known to follow a surgery. One on the day itself is not."""
        return bool(scan and any(day < scan for day in self.surgeries))

    def has_surgery_between(self, earlier: datetime.date | None, later: datetime.date | None) -> bool:
        """A scan on the day of surgery may be from before it or after it, so that day counts on both sides."""
        return bool(earlier and later and any(earlier <= day <= later for day in self.surgeries))

    @staticmethod
    def gathered(treatments: Iterable["Treatment"]) -> "Treatment":
        """What several exams know together. The reader's word holds only if it was given for each of them."""
        each = list(treatments)
        return Treatment(
            surgeries=tuple(sorted({day for known in each for day in known.surgeries})),
            radiotherapy_ends=tuple(sorted({day for known in each for day in known.radiotherapy_ends})),
            no_other_surgery=all(known.no_other_surgery for known in each),
        )
