"""Asking the voxels which sequence an image is, where its name and header are silent."""

from collections.abc import Callable, Mapping

import SimpleITK as sitk

from bratskit.base.errors import BratsError
from bratskit.study.inventory import Candidate
from bratskit.study.sequences import Sequence

# The log-odds of each sequence, up to a shared constant. It needs the brain, and so comes from `preprocessing`.
Appearance = Callable[[sitk.Image], Mapping[Sequence, float]]

# Set on 19 heads of `lowgrade-train` and 16 brains of `train`, where the largest wrong lead, of any kind, was 1.9.
_CLEAR_LOG_ODDS = 2.5
# There, no plain T1 leant towards contrast by more than 0.2: bright vessels prove more than their absence does.
_CONTRAST_LOG_ODDS = 1.5


class Looks:
    """Judges each candidate once at most. Without an `appearance`, no image is ever clear."""

    def __init__(self, appearance: Appearance | None) -> None:
        self._appearance = appearance
        self._odds: dict[Candidate, Mapping[Sequence, float]] = {}

    def shows_contrast(self, t1_weighted: Candidate) -> bool | None:
        """Whether contrast had been given, or None where that is not clear."""
        lead = self._contrast_odds(t1_weighted)
        if lead > _CONTRAST_LOG_ODDS:
            return True
        return False if lead < -_CLEAR_LOG_ODDS else None

    def enhanced_among(self, t1s: list[Candidate]) -> list[Candidate]:
        """Those of one exam's T1s that clearly show contrast, or clearly more of it than the plainest one."""
        leads = {t1: self._contrast_odds(t1) for t1 in t1s}
        enough = min(_CONTRAST_LOG_ODDS, min(leads.values()) + _CLEAR_LOG_ODDS)
        return [t1 for t1 in t1s if leads[t1] > enough and self.shows_contrast(t1) is not False]

    def _contrast_odds(self, candidate: Candidate) -> float:
        odds = self._odds_of(candidate)
        return odds[Sequence.T1CE] - odds[Sequence.T1]

    def weighting(self, candidate: Candidate) -> Sequence | None:
        """FLAIR, T1 (with contrast or without) or T2, or None where that is not clear."""
        odds = dict(self._odds_of(candidate))
        odds[Sequence.T1] = max(odds[Sequence.T1], odds.pop(Sequence.T1CE))
        first, second, _ = sorted(odds, key=odds.__getitem__, reverse=True)
        return first if odds[first] - odds[second] > _CLEAR_LOG_ODDS else None

    def _odds_of(self, candidate: Candidate) -> Mapping[Sequence, float]:
        if candidate not in self._odds:
            self._odds[candidate] = self._judged(candidate)
        return self._odds[candidate]

    def _judged(self, candidate: Candidate) -> Mapping[Sequence, float]:
        undecided = dict.fromkeys(Sequence, 0.0)
        try:
            return self._appearance(candidate.read()) if self._appearance else undecided
        except BratsError:
            # An image that may not be needed must not stop the run.
            return undecided
