"""A place that the review leads to, and the change that it proposes there."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import SimpleITK as sitk

from bratskit.analysis.corrections import Edit, carried_over
from bratskit.spatial.geometry import flip_ras_lps

RADIUS_MM = 10


@dataclass(frozen=True)
class Place:
    """A ball to look at, and a proposal: `after` in place of `before`, two small label images around it."""

    centre: np.ndarray
    doubt_ml: float
    before: sitk.Image
    after: sitk.Image
    proposal: str
    was_dropped: bool = False

    def edit(self, mask: sitk.Image) -> Edit:
        return carried_over(self.before, self.after, mask)

    def as_json(self) -> dict[str, Any]:
        return {
            "centre_ras_mm": flip_ras_lps(self.centre).round(1).tolist(),
            "radius_mm": RADIUS_MM,
            "doubt_ml": round(self.doubt_ml, 3),
            "proposal": self.proposal,
            "dropped_lesion": self.was_dropped,
        }


def proposal_in_words(volume_ml: float, old: str | None, new: str | None) -> str:
    """`old` and `new` name parts of the tumor; None is no tumor."""
    amount = f"{volume_ml:.1f} mL" if volume_ml >= 1 else f"{volume_ml:.2f} mL"
    if old and new:
        return f"Change {amount} of {old} to {new}"
    return f"Add {amount} of {new}" if new else f"Remove {amount} of {old}"
