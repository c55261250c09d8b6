"""The reader's impression and signature. Free of heavy imports, for the panel."""

import datetime
from dataclasses import dataclass


@dataclass(frozen=True)
class Impression:
    """The reader's own words. `findings_digest` stands for the numbers that they were written for."""

    text: str
    findings_digest: str


@dataclass(frozen=True)
class Signature:
    """`report_digest` stands for all that was signed: the findings, the impression, the plan and the estimate."""

    reader: str
    date: datetime.date
    report_digest: str


@dataclass(frozen=True)
class Reading:
    """What still holds of the reader's impression and signature. A report shows nothing that is outdated.

    Attributes:
        impression: The reader's words, or nothing where the drafted impression stands.
        signature: None unless the report, just as it is now, was signed.
    """

    impression: str = ""
    signature: Signature | None = None
    is_impression_outdated: bool = False
    is_signature_outdated: bool = False

    @property
    def warnings(self) -> list[str]:
        """What the reader must be told has lapsed."""
        lines = []
        if self.is_impression_outdated:
            lines.append("The reader's impression was written for other findings, and is left out until it is renewed.")
        if self.is_signature_outdated:
            lines.append("The report has changed since it was signed, and is unsigned until it is signed again.")
        return lines
