"""A way back from a result to its DICOM series that stores no name, ID or UID.

Folders are often named after the patient, so each part of the path is kept as a salted hash, and found
again by hashing the entries of its parent.
"""

import hashlib
import secrets
from pathlib import Path
from typing import Any

from bratskit.study.study import DicomOrigin


def fingerprint(text: str, salt: str) -> str:
    return hashlib.sha256((salt + text).encode("utf-8", "surrogatepass")).hexdigest()[:32]


def describe_origin(origin: DicomOrigin) -> dict[str, Any]:
    salt = secrets.token_hex(16)
    return {
        "salt": salt,
        "anchor": origin.location.anchor,
        "location": [fingerprint(part, salt) for part in origin.location.parts[1:]],
        "series": {sequence: fingerprint(key, salt) for sequence, key in origin.series_keys.items()},
        "exam_date": origin.exam_date,
    }


def find_location(link: dict[str, Any]) -> Path | None:
    """Where the DICOM files were read from, if they are still there."""
    path = Path(link["anchor"])
    try:
        for part in link["location"]:
            path = next(entry for entry in path.iterdir() if fingerprint(entry.name, link["salt"]) == part)
    except (OSError, StopIteration):
        return None
    return path
