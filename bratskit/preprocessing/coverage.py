"""Which part of the brain a sequence shows."""

import cc3d
import numpy as np
from scipy import ndimage

# The outlines of one study's sequences differ by a thin rim, which is no gap.
_SMALLEST_GAP_SHARE = 0.01
_THINNEST_GAP_VOXELS = 3


def covered_part(brain: np.ndarray, empty: np.ndarray) -> np.ndarray:
    """The brain less its gaps. `empty` marks the voxels of a 1 mm grid that hold a sequence's background value.

    A gap is a thick, empty part that is open to the outside. Fluid may be as dark, but is thin or enclosed.
    """
    smallest_gap = _SMALLEST_GAP_SHARE * np.count_nonzero(brain)
    if np.count_nonzero(brain & empty) < smallest_gap:
        return brain
    thick = ndimage.minimum_filter(empty | ~brain, _THINNEST_GAP_VOXELS)
    parts = cc3d.connected_components(np.pad(thick, 1, constant_values=True), connectivity=6)
    outside = parts[1:-1, 1:-1, 1:-1] == parts[0, 0, 0]
    if np.count_nonzero(brain & outside) < smallest_gap:
        return brain
    return brain & ~(empty & ndimage.maximum_filter(outside, _THINNEST_GAP_VOXELS))
