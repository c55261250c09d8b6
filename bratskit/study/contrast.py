"""Sorting T1-weighted images into those before contrast and those after."""

from collections.abc import Mapping
from dataclasses import dataclass

from bratskit.study.inventory import Candidate
from bratskit.study.looks import Looks
from bratskit.study.ranking import best, earliest, is_later
from bratskit.study.sequences import Sequence


@dataclass(frozen=True)
class ContrastSplit:
    """The candidates for the T1 and for the T1ce.

    With `is_guess`, the preparation must compare the two once they are aligned, which is surer than a look at each.
    `is_ordered` then says that a name or the clock speaks for the guess. `doubt` is a warning.
    """

    plain: list[Candidate]
    enhanced: list[Candidate]
    is_guess: bool = False
    is_ordered: bool = False
    doubt: str = ""


def split_by_contrast(t1s: list[Candidate], chosen: Mapping[Sequence, Candidate], looks: Looks) -> ContrastSplit:
    """By name, else by the agent's tag, else by the clock and the images. `chosen` holds the user's own choices."""
    plain = [t1 for t1 in t1s if t1.traits.says_contrast is False]
    enhanced = [t1 for t1 in t1s if t1.traits.says_contrast]
    silent = [t1 for t1 in t1s if t1.traits.says_contrast is None]
    if Sequence.T1 in chosen:
        plain = [chosen[Sequence.T1]]
    if Sequence.T1CE in chosen:
        enhanced.append(chosen[Sequence.T1CE])

    # Some scanners tag every series of an exam with contrast, so the tag counts only where some plain T1 lacks it.
    if not all(t1.traits.has_contrast_tag for t1 in plain + silent):
        enhanced += [t1 for t1 in silent if t1.traits.has_contrast_tag]
        silent = [t1 for t1 in silent if not t1.traits.has_contrast_tag]

    if not silent:
        return ContrastSplit(plain, enhanced)
    if enhanced:
        return _beside_enhanced(plain, enhanced, silent, looks)
    if plain:
        return _beside_plain(plain, silent, looks)
    if len(silent) == 1:
        return _alone(silent[0], looks)
    return _all_silent(silent, looks)


def _beside_enhanced(
    plain: list[Candidate], enhanced: list[Candidate], silent: list[Candidate], looks: Looks
) -> ContrastSplit:
    late = [t1 for t1 in silent if any(is_later(t1, other) for other in enhanced)]
    early = [t1 for t1 in silent if t1 not in late]
    # Anonymisers do change clocks, so a late T1 has to be looked at before it is used.
    better = [t1 for t1 in late if _outranks(t1, enhanced) and looks.shows_contrast(t1) is not False]
    if not plain and not early:
        plain = [t1 for t1 in late if not looks.shows_contrast(t1)]
        return ContrastSplit(plain, enhanced + [t1 for t1 in better if t1 not in plain])
    # The injection may have come well before the first series that says so.
    if plain:
        plain = plain + [t1 for t1 in early if _outranks(t1, plain) and looks.shows_contrast(t1) is False]
    elif len(early) > 1:
        bright = looks.enhanced_among(early)
        plain = earliest(best([t1 for t1 in early if t1 not in bright]))
    else:
        plain = early
    return ContrastSplit(plain, enhanced + better)


def _outranks(one: Candidate, others: list[Candidate]) -> bool:
    """An image that says what it is wins a tie with a silent one."""
    return best([one, *others]) == [one]


def _beside_plain(plain: list[Candidate], silent: list[Candidate], looks: Looks) -> ContrastSplit:
    if len(silent) > 1:
        silent = looks.enhanced_among(silent) or silent
    return ContrastSplit(plain, silent, is_guess=True, is_ordered=True)


def _alone(t1: Candidate, looks: Looks) -> ContrastSplit:
    """A navigation scan is seldom named for its contrast."""
    if t1.traits.has_contrast_tag or looks.shows_contrast(t1):
        return ContrastSplit([], [t1])
    if looks.shows_contrast(t1) is None:
        doubt = "Neither its name nor its look says whether the T1 has contrast. If it has, name it as the T1ce."
        return ContrastSplit([t1], [], doubt=doubt)
    return ContrastSplit([t1], [])


def _all_silent(silent: list[Candidate], looks: Looks) -> ContrastSplit:
    if len(silent) > 2:
        enhanced = looks.enhanced_among(silent)
        others = [t1 for t1 in silent if t1 not in enhanced]
        if enhanced and others:
            return ContrastSplit(earliest(best(others)), enhanced, is_guess=True, is_ordered=True)
        if all(looks.shows_contrast(t1) is not None for t1 in silent):
            return ContrastSplit(others, enhanced)
    pair = best(silent)
    if len(pair) == 1:
        pair += best([t1 for t1 in silent if t1 not in pair])
    if len(pair) > 2:
        return ContrastSplit(pair, pair)
    early, late = sorted(pair, key=lambda t1: t1.traits.seconds or 0)
    return ContrastSplit([early], [late], is_guess=True, is_ordered=is_later(late, early))
