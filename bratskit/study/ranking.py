"""Which of several images of one sequence to use."""

from bratskit.study.inventory import Candidate

# Stacks that are planned by hand over the same brain differ by a slice or two.
_SAME_COVERAGE = 0.9
# Contrast takes longer than this to give; series closer in time come from one acquisition.
_SAME_ACQUISITION_S = 10


def best(candidates: list[Candidate]) -> list[Candidate]:
    """Those that cover the most brain, then can be read, then have the highest quality. Several may tie."""
    if not candidates:
        return []
    widest = max(candidate.traits.coverage for candidate in candidates)
    covering = [candidate for candidate in candidates if candidate.traits.coverage >= _SAME_COVERAGE * widest]
    sound = [candidate for candidate in covering if not candidate.fault] or covering
    top = max(candidate.traits.quality for candidate in sound)
    return [candidate for candidate in sound if candidate.traits.quality == top]


def is_later(one: Candidate, other: Candidate) -> bool:
    """Whether the clock shows that the one was acquired after the other."""
    if one.traits.seconds is None or other.traits.seconds is None:
        return False
    return one.traits.seconds - other.traits.seconds > _SAME_ACQUISITION_S


def earliest(candidates: list[Candidate]) -> list[Candidate]:
    """Those that the clock puts after none of the others."""
    return [one for one in candidates if not any(is_later(one, other) for other in candidates)]
