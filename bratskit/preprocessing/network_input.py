"""A prepared study as the networks take it."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from bratskit.preprocessing.normalisation import Normalisation, normalise
from bratskit.preprocessing.prepared import PreparedStudy
from bratskit.spatial import boxes
from bratskit.study.sequences import Sequence


def network_input(prepared: PreparedStudy, normalisation: Normalisation, side_multiple: int = 1) -> np.ndarray:
    """The normalised sequences (4, z, y, x), padded at their far ends. What is missing is zero."""
    images = np.zeros((len(Sequence), *(n + -n % side_multiple for n in prepared.grid.shape)), np.float32)
    channels = dict(zip(Sequence, images[:, *boxes.whole(prepared.grid.shape)], strict=True))

    def fill(sequence: Sequence) -> None:
        normalise(prepared.voxels[sequence], prepared.covered(sequence), normalisation, channels[sequence])

    with ThreadPoolExecutor() as pool:
        list(pool.map(fill, prepared.voxels))
    return images
