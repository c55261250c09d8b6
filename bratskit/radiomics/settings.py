"""What to compute features of, and how. Free of heavy imports, for the argument parser."""

from dataclasses import dataclass
from pathlib import Path

from bratskit.study.sequences import Sequence

# Each region's name in a column, and the labels that it is made of.
REGIONS = {
    "wt": ("necrosis", "edema", "enhancing", "unspecified"),
    "tc": ("necrosis", "enhancing"),
    "et": ("enhancing",),
    "ed": ("edema",),
    "ncr": ("necrosis",),
}


@dataclass(frozen=True)
class FeatureSettings:
    """The defaults are pyradiomics's own.

    `normalize` scales each sequence to a mean of 0 and a standard deviation of 100 over the brain.
    `params` is a pyradiomics parameter file, which pyradiomics then runs in place of the binning here.
    """

    sequences: tuple[Sequence, ...] = (Sequence.FLAIR, Sequence.T1CE)
    regions: tuple[str, ...] = ("wt", "tc", "et")
    bin_width: float = 25
    bin_count: int | None = None
    normalize: bool = False
    params: Path | None = None
