"""Checking that each aligned image looks like the sequence that it was given as.

A network given the wrong sequences still draws a confident mask, so clear evidence stops the run.
The thresholds lie beyond what any of 83 correctly named training cases reaches.
"""

from collections.abc import Mapping
from itertools import combinations, permutations

import numpy as np

from bratskit.base.errors import BratsError
from bratskit.preprocessing.appearance import AppearanceSampler, sequence_logits
from bratskit.study.sequences import Sequence

FLAIR, T1, T1CE, T2 = Sequence
_SAME_IMAGE_CORRELATION = 0.99
_LIKELY_SWAP_LOG_ODDS = 1.5
_ANY_SWAP_LOG_ODDS = 4.0
_DOUBT_LOG_ODDS = 2.5
_CLEAR_ENHANCEMENT = 0.15
_DARK_FLUID_RANK = 0.3
_OVERRULING_LOG_ODDS = 5.0
_ADVICE = "Name the sequences with --flair, --t1, --t1ce and --t2, or pass --trust-roles if they are right."


class RoleEvidence:
    def __init__(self, images: Mapping[Sequence, np.ndarray], covered_brain: np.ndarray) -> None:
        sampler = AppearanceSampler(covered_brain)
        self._values = {s: sampler.values(voxels) for s, voxels in images.items()}
        self._ranks = {s: values.argsort().argsort() / len(values) for s, values in self._values.items()}
        self._logits = {
            s: dict(zip(Sequence, sequence_logits(sampler.features(v)), strict=True)) for s, v in images.items()
        }

    def _gain(self, roles: Mapping[Sequence, Sequence]) -> float:
        """The log-odds that the images given as the keys are the values instead."""
        return sum(self._logits[given][role] - self._logits[given][given] for given, role in roles.items())

    def enhancing_t1(self) -> Sequence | None:
        """Which of the T1 and the T1ce shows contrast, where the images are clear about it."""

        def bright_in_only(one: Sequence, other: Sequence) -> float:
            return float(np.mean(self._ranks[other][self._ranks[one] > 0.99] < 0.5))

        votes = (bright_in_only(T1CE, T1) - bright_in_only(T1, T1CE)) / _CLEAR_ENHANCEMENT
        votes -= self._gain({T1: T1CE, T1CE: T1}) / _LIKELY_SWAP_LOG_ODDS
        return T1CE if votes > 1 else T1 if votes < -1 else None

    def refuse_duplicates(self) -> None:
        for a, b in combinations(self._values, 2):
            if np.corrcoef(self._values[a], self._values[b])[0, 1] > _SAME_IMAGE_CORRELATION:
                raise BratsError(
                    f"The {a.display_name} and the {b.display_name} are the same image. "
                    "Give the right one, or leave out a sequence that was not acquired."
                )

    def refuse_wrong_roles(self) -> None:
        given = list(self._values)
        best = max((dict(zip(given, roles, strict=True)) for roles in permutations(given)), key=self._gain)
        moved = {a: b for a, b in best.items() if a is not b}
        if self._gain(moved) > (_LIKELY_SWAP_LOG_ODDS if set(moved) == {FLAIR, T2} else _ANY_SWAP_LOG_ODDS):
            found = ", ".join(f"the {a.display_name} looks like a {b.display_name}" for a, b in moved.items())
            raise BratsError(f"The sequences look swapped: {found}. {_ADVICE}")
        if FLAIR in given:
            t1 = self._ranks.get(T1CE, self._ranks.get(T1))
            fluid_is_dark = t1 is None or np.median(self._ranks[FLAIR][t1 < 0.02]) < _DARK_FLUID_RANK
            if self._gain({FLAIR: T2}) > (_OVERRULING_LOG_ODDS if fluid_is_dark else _LIKELY_SWAP_LOG_ODDS):
                raise BratsError(f"The FLAIR looks like a T2: its fluid is bright. {_ADVICE}")
        if T1 in given and T1CE in given and self.enhancing_t1() is T1:
            raise BratsError(f"The T1 and the T1ce look swapped: the T1 shows more contrast. {_ADVICE}")

    def doubts(self) -> list[str]:
        likeliest = {given: max(logits, key=logits.__getitem__) for given, logits in self._logits.items()}
        doubts = [
            f"The {given.display_name} looks more like a {role.display_name}. Check it before relying on the result."
            for given, role in likeliest.items()
            if self._gain({given: role}) > _DOUBT_LOG_ODDS
        ]
        if T1 in likeliest and T1CE in likeliest and not self.enhancing_t1():
            doubts.append("The T1ce shows little more contrast than the T1. Check that the two are not swapped.")
        return doubts
