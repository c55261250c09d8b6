"""Exams that lack a sequence, or in which one covers only part of the brain."""

import numpy as np
from torch import Tensor

from training.segmentation.chance import Chance
from training.segmentation.tissues import FLAIR, T1, T1CE, T2

# How often each set of sequences stands in for all four. The first two are common in clinics.
_SMALLER_SETS = {
    frozenset({FLAIR, T1CE}): 6,
    frozenset({T1CE}): 5,
    frozenset({FLAIR, T1, T1CE}): 3,
    frozenset({FLAIR, T1CE, T2}): 2,
    frozenset({T1, T1CE, T2}): 1.5,
    frozenset({FLAIR}): 1.5,
    frozenset({T1, T1CE}): 1,
    frozenset({T1CE, T2}): 1,
    frozenset({FLAIR, T1, T2}): 1,
    frozenset({FLAIR, T2}): 0.5,
    frozenset({FLAIR, T1}): 0.5,
}


def fewer_sequences(sequences: frozenset[int], needed: frozenset[int], chance: Chance) -> frozenset[int]:
    """A smaller set of the channels that bratskit accepts, and that has the needed ones. If none is, the set itself."""
    options = [smaller for smaller in _SMALLER_SETS if needed <= smaller < sequences]
    return chance.pick(options, [_SMALLER_SETS[option] for option in options]) if options else sequences


def cut_short(images: Tensor, sequences: frozenset[int], chance: Chance) -> None:
    """Empty one or two of the sequences beyond a plane, most often an axial one. A FLAIR or a T1ce stays whole."""
    whole = chance.pick(sorted(sequences & {FLAIR, T1CE}))
    others = sorted(sequences - {whole})
    if not others:
        return
    normal = np.eye(3)[chance.pick(range(3), (0.7, 0.15, 0.15))] * chance.pick((-1, 1))
    beyond = chance.slope(images.shape[1:], chance.random.normal(normal, 0.2)) > chance.between(-25, 25)
    for channel in {chance.pick(others) for _ in range(chance.pick((1, 2)))}:
        images[channel].masked_fill_(beyond, 0)
