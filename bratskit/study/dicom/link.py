"""A way back from a result to its DICOM series that stores no name, ID or UID.

Folders are often named after the patient, so each part of the path is kept as a salted hash, and found
again by hashing the entries of its parent.
"""

import datetime
import hashlib
import secrets
from dataclasses import dataclass
from pathlib import Path

from bratskit.study.sequences import Sequence
from bratskit.study.study import DicomOrigin


@dataclass(frozen=True)
class DicomLink:
    """`location` and `series` hold hashes. `exam_date` is DICOM's YYYYMMDD, or empty."""

    salt: str
    anchor: str
    location: tuple[str, ...]
    series: dict[Sequence, str]
    exam_date: str

    @classmethod
    def to(cls, origin: DicomOrigin) -> "DicomLink":
        salt = secrets.token_hex(16)
        location = tuple(_fingerprint(part, salt) for part in origin.location.parts[1:])
        series = {sequence: _fingerprint(key, salt) for sequence, key in origin.series_keys.items()}
        return cls(salt, origin.location.anchor, location, series, origin.exam_date)

    @property
    def date(self) -> datetime.date | None:
        try:
            return datetime.date.fromisoformat(self.exam_date)
        except ValueError:  # Anonymisers leave anything here.
            return None

    def is_series(self, sequence: Sequence, series_key: str) -> bool:
        return _fingerprint(series_key, self.salt) == self.series.get(sequence)

    def find_location(self) -> Path | None:
        """Where the DICOM files were read from, if they are still there."""
        path = Path(self.anchor)
        try:
            for part in self.location:
                path = next(entry for entry in path.iterdir() if _fingerprint(entry.name, self.salt) == part)
        except (OSError, StopIteration):
            return None
        return path


def _fingerprint(text: str, salt: str) -> str:
    return hashlib.sha256((salt + text).encode("utf-8", "surrogatepass")).hexdigest()[:32]
