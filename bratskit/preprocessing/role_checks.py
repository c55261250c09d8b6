"""Checking that each aligned image looks like the sequence that it was given as.

A network given the wrong sequences still draws a confident mask, so clear evidence leaves an image out or
stops the run. The thresholds for a swap lie beyond what any of 152 correctly named training cases reaches.
"""

from collections.abc import Iterable, Mapping
from enum import Enum, auto
from itertools import combinations, permutations

import numpy as np

from bratskit.base.errors import BratsError, Choice, Option
from bratskit.preprocessing.appearance import AppearanceSampler, brain_logit, sequence_logits
from bratskit.study.sequences import Sequence
from bratskit.study.study import Study

FLAIR, T1, T1CE, T2 = Sequence
TRUST_ROLES = Choice("trust_roles", "use the images as they were given", is_switch=True)

_SAME_IMAGE_CORRELATION = 0.99
_LIKELY_SWAP_LOG_ODDS = 1.5
_ANY_SWAP_LOG_ODDS = 4.0
_CLEAR_LOG_ODDS = 2.5
_CLEAR_ENHANCEMENT = 0.15
_DARK_FLUID_RANK = 0.3
# In cross-validation no image of a brain fell below -0.9.
_NO_BRAIN_LOG_ODDS = -1.2
# In cross-validation 1 of 152 T1ces looked this much like a T1.
_NO_CONTRAST_LOG_ODDS = 2.5
# A slab may hold no ventricle and no sinus, so its looks count for less.
_SLAB_SHARE = 0.7
_SLAB_WEIGHT = 0.5
_SLAB_CONTRAST_ALLOWANCE = 0.75
_FEWEST_SHARED_SAMPLES = 500


class Contrast(Enum):
    """Whether the T1ce shows contrast agent, in its vessels and dura."""

    PRESENT = auto()
    DOUBTFUL = auto()
    ABSENT = auto()


class RoleEvidence:
    """What the images of one study look like. `partial` has the part of the brain that a sequence shows, if not all."""

    def __init__(
        self, images: Mapping[Sequence, np.ndarray], brain: np.ndarray, partial: Mapping[Sequence, np.ndarray]
    ) -> None:
        sampler = AppearanceSampler(brain)
        self._values = {sequence: sampler.values(voxels) for sequence, voxels in images.items()}
        self._shown = {sequence: sampler.values(partial.get(sequence, brain)) for sequence in images}
        self._slabs = {sequence for sequence in images if self._shown[sequence].mean() < _SLAB_SHARE}
        self._logits: dict[Sequence, dict[Sequence, float]] = {}
        self._brain_logits = []
        for sequence, voxels in images.items():
            own_sampler = AppearanceSampler(partial[sequence]) if sequence in partial else sampler
            features = own_sampler.features(voxels)
            weight = _SLAB_WEIGHT if sequence in self._slabs else 1
            self._logits[sequence] = dict(zip(Sequence, weight * sequence_logits(features), strict=True))
            self._brain_logits.append(brain_logit(features))

    def _gain(self, roles: Mapping[Sequence, Sequence]) -> float:
        """The log-odds that the images given as the keys are the values instead."""
        return sum(self._logits[given][role] - self._logits[given][given] for given, role in roles.items())

    def _paired(self, one: Sequence, other: Sequence) -> np.ndarray | None:
        """The values (2, n) of two sequences where both show the brain, if they do so anywhere."""
        if one not in self._values or other not in self._values:
            return None
        shared = self._shown[one] & self._shown[other]
        if np.count_nonzero(shared) < _FEWEST_SHARED_SAMPLES:
            return None
        return np.stack([self._values[one][shared], self._values[other][shared]])

    def _enhancing_t1(self) -> Sequence | None:
        """Which of the T1 and the T1ce shows more contrast, where the images are clear about it."""
        if not all(sequence in self._logits and self._may_be(sequence, T1) for sequence in (T1, T1CE)):
            return None
        votes = -self._gain({T1: T1CE, T1CE: T1}) / _LIKELY_SWAP_LOG_ODDS
        if (pair := self._paired(T1, T1CE)) is not None:
            votes += (_bright_in_only(pair[1], pair[0]) - _bright_in_only(pair[0], pair[1])) / _CLEAR_ENHANCEMENT
        if abs(votes) <= 1:
            return None
        return T1CE if votes > 0 else T1

    def t1s_are_swapped(self, study: Study) -> bool:
        """For two T1s that no header tells apart. The images decide, unless they are unclear or the clock disagrees."""
        enhancing = self._enhancing_t1()
        if enhancing is T1CE or (enhancing is T1 and not study.ordered_by_time):
            return enhancing is T1
        cause = "the earlier one shows more contrast" if enhancing else "neither clearly shows contrast"
        sources = {s: study.sources.get(s, f"the image given as {s.display_name}") for s in (T1, T1CE)}
        options = tuple(Option(study.ids[s], source) for s, source in sources.items() if s in study.ids)
        raise BratsError(
            f"The T1ce could be {sources[T1]} or {sources[T1CE]}: {cause}.",
            Choice(T1.value, "name the T1", options),
            Choice(T1CE.value, "name the T1ce", options),
        )

    def contrast(self) -> Contrast:
        """The verdict on the T1ce. A study with none has nothing to doubt."""
        if T1CE not in self._logits or self._enhancing_t1() is T1CE:
            return Contrast.PRESENT
        looks_plain = self._gain({T1CE: T1})
        if T1CE in self._slabs:
            looks_plain -= _SLAB_CONTRAST_ALLOWANCE
        # Someone who gives a T1 as well has rarely mistaken the T1ce.
        if T1 in self._logits:
            return Contrast.DOUBTFUL if looks_plain > _LIKELY_SWAP_LOG_ODDS else Contrast.PRESENT
        if looks_plain > _NO_CONTRAST_LOG_ODDS:
            return Contrast.ABSENT
        return Contrast.DOUBTFUL if looks_plain > 0 else Contrast.PRESENT

    def refuse_no_brain(self) -> None:
        """Stop at images of something else, in which a network would find a tumor all the same."""
        if np.mean(self._brain_logits) < _NO_BRAIN_LOG_ODDS:
            raise BratsError("The images do not look like an MRI of a brain.", TRUST_ROLES)

    def refuse_duplicates(self) -> None:
        """Stop at one image in two roles."""
        for one, other in combinations(self._values, 2):
            pair = self._paired(one, other)
            if pair is not None and np.corrcoef(pair)[0, 1] > _SAME_IMAGE_CORRELATION:
                raise BratsError(
                    f"The {one.display_name} and the {other.display_name} are the same image. "
                    "Give the right one, or leave out a sequence that was not acquired."
                )

    def refuse_wrong_roles(self, study: Study) -> None:
        """Stop at swapped images, and at a FLAIR or a T1ce that is another sequence: the mask rests on those two."""
        if swaps := self._swaps():
            found = ", ".join(f"the {given.display_name} {_looks_like(role)}" for given, role in swaps.items())
            raise _wrong_roles(f"The sequences look swapped: {found}.", study, swaps)
        if FLAIR in self._logits and self._gain({FLAIR: T2}) > _LIKELY_SWAP_LOG_ODDS and self._flair_has_bright_fluid():
            raise _wrong_roles("The FLAIR looks like a T2: its fluid is bright.", study, [FLAIR])
        if self._enhancing_t1() is T1:
            raise _wrong_roles("The T1 and the T1ce look swapped: the T1 shows more contrast.", study, [T1, T1CE])
        for given, role in self._lookalikes().items():
            if given in (FLAIR, T1CE) and not self._may_be(given, given):
                raise _wrong_roles(f"The {given.display_name} {_looks_like(role)}.", study, [given])

    def dispensable_lookalikes(self) -> dict[Sequence, str]:
        """A T1 or a T2 that is another sequence, with the reason. The networks do better without it than with it."""
        found = {given: role for given, role in self._lookalikes().items() if given in (T1, T2)}
        # With no T1ce, nothing is said of enhancement, and contrast in the T1 does no harm.
        if found.get(T1) is T1CE and T1CE not in self._logits:
            del found[T1]
        return {given: _looks_like(role) for given, role in found.items()}

    def _swaps(self) -> dict[Sequence, Sequence]:
        """The images that would trade roles, if the evidence for the likeliest such trade is clear."""
        given = list(self._logits)
        likeliest = max((dict(zip(given, roles, strict=True)) for roles in permutations(given)), key=self._gain)
        swaps = {sequence: role for sequence, role in likeliest.items() if sequence is not role}
        needed = _LIKELY_SWAP_LOG_ODDS if set(swaps) == {FLAIR, T2} else _ANY_SWAP_LOG_ODDS
        is_possible = all(self._may_be(sequence, role) for sequence, role in swaps.items())
        return swaps if is_possible and self._gain(swaps) > needed else {}

    def _may_be(self, given: Sequence, role: Sequence) -> bool:
        """Whether the image is not clearly of another weighting than the role."""
        logits = self._logits[given]
        alike = (T1, T1CE) if role in (T1, T1CE) else (role,)
        return max(logits.values()) - max(logits[sequence] for sequence in alike) <= _CLEAR_LOG_ODDS

    def _lookalikes(self) -> dict[Sequence, Sequence]:
        """Each image that clearly looks like another sequence, and that sequence."""
        likeliest = {given: max(logits, key=logits.__getitem__) for given, logits in self._logits.items()}
        return {given: role for given, role in likeliest.items() if self._gain({given: role}) > _CLEAR_LOG_ODDS}

    def _flair_has_bright_fluid(self) -> bool:
        """Whether the FLAIR is other than dark where a T1 is darkest. Without a T1 that cannot be told."""
        pair = self._paired(FLAIR, T1CE if T1CE in self._values else T1)
        if pair is None:
            return False
        flair, t1 = pair
        return bool(np.median(flair[t1 <= np.quantile(t1, 0.02)]) >= np.quantile(flair, _DARK_FLUID_RANK))

    def doubts(self) -> list[str]:
        """Warnings about the images that are used all the same."""
        doubts = [
            f"The {given.display_name} looks more like a {role.display_name}. Check it before relying on the result."
            for given, role in self._lookalikes().items()
        ]
        if T1 in self._logits and T1CE in self._logits and not self._enhancing_t1():
            doubts.append("The T1ce shows little more contrast than the T1. Check that the two are not swapped.")
        return doubts


def _looks_like(role: Sequence) -> str:
    return f"looks like a {role.display_name}"


def _wrong_roles(message: str, study: Study, doubted: Iterable[Sequence]) -> BratsError:
    options = tuple(Option(name, study.sources.get(sequence, "")) for sequence, name in study.ids.items())
    choices = [Choice(sequence.value, "name the sequences", options) for sequence in doubted]
    return BratsError(message, *choices, TRUST_ROLES)


def _bright_in_only(one: np.ndarray, other: np.ndarray) -> float:
    """The share of one image's brightest hundredth that lies in the other's darker half."""
    return float(np.mean(other[one >= np.quantile(one, 0.99)] < np.median(other)))
