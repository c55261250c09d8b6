"""How good a network's mask is likely to be, where there is no truth to hold it against."""

import math
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
import SimpleITK as sitk

from bratskit.segmentation.labels import Region
from bratskit.segmentation.probabilities import LEVELS, probability_levels
from bratskit.segmentation.run import Run

# An estimate is off by about 0.1 in hard cases, so this catches nearly every region whose true Dice is under 0.7.
DOUBTFUL_BELOW = 0.8
_REGION_WORDS = {Region.WHOLE: "whole tumor", Region.CORE: "core", Region.ENHANCING: "enhancing tumor"}
_SURE = 0.9
_POSSIBLE = 0.1


class Signs(NamedTuple):
    """What tells of one region's Dice.

    Attributes:
        sureness: The log of the voxels that the network is sure of, for each one that it is in doubt about.
        is_cut_off: Whether the tumor leaves the field of view of most sequences, which the network cannot know. A
            sequence that is missing or partial needs no sign of its own: the network's doubt has it already.
    """

    sureness: float
    is_cut_off: bool


# A logistic regression, from `python -m Testing.benchmarks.quality CASES --fit`. docs/cohort.md has its scores.
_INTERCEPT = 1.93
_WEIGHTS = (0.62, -1.78)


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
        """Whether to check the mask before any number is used. Two good regions do not make up for a poor one."""
        return min(self.by_region.values(), default=0) < DOUBTFUL_BELOW

    @property
    def sentence(self) -> str:
        """For the reader."""
        if not self.by_region:
            return "No tumor was outlined. Check the images for one that was missed."
        parts = {words: self.by_region[region] for region, words in _REGION_WORDS.items() if region in self.by_region}
        text = f"Expected overlap of the automatic outline with an expert's (Dice): {self.expected_dice:.2f}"
        if len(parts) > 1:
            text += f" ({', '.join(f'{words} {dice:.2f}' for words, dice in parts.items())})"
        if low := [f"the {words}" for words, dice in parts.items() if dice < DOUBTFUL_BELOW]:
            text += f". Check {'all of it' if len(low) == len(parts) else ' and '.join(low)} closely"
        return f"{text}."


def signs_of(probabilities: sitk.Image, run: Run) -> dict[Region, Signs]:
    """For each region that the network's mask holds."""
    parts = probability_levels(probabilities)
    is_cut_off = len(run.cut_by) > len(run.sequences) / 2
    signs = {}
    for region in Region:
        if run.volumes_ml[region.key]:
            levels = parts[region.holds_parts].sum(0, np.uint16)
            sure = np.count_nonzero(levels > int(_SURE * LEVELS))
            in_doubt = np.count_nonzero(levels > int(_POSSIBLE * LEVELS)) - sure
            signs[region] = Signs(math.log((sure + 1) / (in_doubt + 1)), is_cut_off)
    return signs


def expected_quality(signs: dict[Region, Signs]) -> Quality:
    """The Dice that went with such signs in cases with an expert's mask."""
    odds = {region: math.exp(_INTERCEPT + math.sumprod(_WEIGHTS, own)) for region, own in signs.items()}
    return Quality({region: value / (1 + value) for region, value in odds.items()})
