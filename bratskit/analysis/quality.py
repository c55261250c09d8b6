"""How good a network's mask is likely to be, where there is no truth to hold it against."""

from dataclasses import dataclass
from statistics import fmean

import numpy as np
import SimpleITK as sitk

from bratskit.segmentation.labels import TUMOR_PARTS, Region
from bratskit.segmentation.probabilities import probability_array
from bratskit.segmentation.run import Run
from bratskit.spatial.geometry import Grid, labels_on

DOUBTFUL_BELOW = 0.8
_REGION_WORDS = {Region.WHOLE: "whole tumor", Region.CORE: "core", Region.ENHANCING: "enhancing"}


@dataclass(frozen=True)
class Quality:
    """What to expect of the network's own mask, before any edit.

    Attributes:
        by_region: The Dice against an expert's mask, from 0 to 1, of each region that the mask holds.
    """

    by_region: dict[Region, float]

    @property
    def expected_dice(self) -> float:
        """The mean over the regions. A mask that holds no tumor has 0, since the patient is taken to have one."""
        return round(fmean(self.by_region.values()), 3) if self.by_region else 0.0

    @property
    def is_doubtful(self) -> bool:
        """Whether to check the mask before any number is used."""
        return self.expected_dice < DOUBTFUL_BELOW

    @property
    def sentence(self) -> str:
        """For the reader."""
        if not self.by_region:
            return "The network found no tumor. Check the images for one that it missed."
        listed = [f"{words} {self.by_region[r]:.2f}" for r, words in _REGION_WORDS.items() if r in self.by_region]
        parts = f" ({', '.join(listed)})" if len(listed) > 1 else ""
        advice = " That is low, so check the mask closely." if self.is_doubtful else ""
        return (
            f"Expected overlap of the network's mask with an expert's (Dice): {self.expected_dice:.2f}{parts}.{advice}"
        )


def expected_quality(mask: sitk.Image, probabilities: sitk.Image, run: Run) -> Quality:
    """Of the mask that the network made of these probabilities."""
    labels = sitk.GetArrayFromImage(labels_on(mask, Grid.of(probabilities)))
    parts = probability_array(probabilities)
    by_region = {}
    for region in Region:
        if run.volumes_ml[region.key]:
            chances = parts[[part in region.value for part in TUMOR_PARTS]].sum(0)
            inside = region.mask(labels)
            by_region[region] = float(2 * chances[inside].sum() / (chances.sum() + np.count_nonzero(inside)))
    return Quality(by_region)
