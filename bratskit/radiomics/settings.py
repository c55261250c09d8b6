"""What to compute features of, and how. Free of heavy imports, for the argument parser."""

from dataclasses import dataclass
from pathlib import Path

from bratskit.study.sequences import Sequence

# Each region's name in a column, and its key everywhere else.
REGIONS = {"wt": "whole", "tc": "core", "et": "enhancing", "ed": "edema", "ncr": "necrosis"}


@dataclass(frozen=True)
class FeatureSettings:
    """What to compute features of, and how. The defaults are pyradiomics's own.

    Args:
        sequences: The images to take features from.
        regions: Any of `wt`, `tc`, `et`, `ed` and `ncr`.
        bin_width: The width of a grey level, unless `bin_count` gives their number.
        normalize: Scale each sequence to a mean of 0 and a standard deviation of 100 over the brain.
        params: A pyradiomics parameter file, which pyradiomics then runs in place of the binning here.

    Example:
        >>> len(exam.features(bratskit.FeatureSettings(sequences=("t2",), regions=("ed",), normalize=True)))
        72
    """

    sequences: tuple[Sequence, ...] = (Sequence.FLAIR, Sequence.T1CE)
    regions: tuple[str, ...] = ("wt", "tc", "et")
    bin_width: float = 25
    bin_count: int | None = None
    normalize: bool = False
    params: Path | None = None
