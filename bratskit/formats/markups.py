"""A trajectory as a line of Slicer's Markups module (.mrk.json)."""

from pathlib import Path

import numpy as np

from bratskit.base.choices import DISCLAIMER
from bratskit.base.files import write_json

# Slicer reads the format's version from this text.
_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/"
    "markups-schema-v1.0.3.json#"
)


def write_line(entry: np.ndarray, target: np.ndarray, colour: tuple[int, int, int], path: Path) -> None:
    """The points are LPS, in mm."""
    points = [
        {"label": label, "description": DISCLAIMER, "position": point.tolist(), "positionStatus": "defined"}
        for label, point in (("Entry", entry), ("Target", target))
    ]
    line = {
        "type": "Line",
        "coordinateSystem": "LPS",
        "coordinateUnits": "mm",
        "controlPoints": points,
        "display": {"selectedColor": [part / 255 for part in colour], "pointLabelsVisibility": True},
    }
    write_json(path, {"@schema": _SCHEMA, "markups": [line]})
