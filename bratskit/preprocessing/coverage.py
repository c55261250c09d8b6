"""Which part of the brain a sequence shows."""

import cc3d
import numpy as np

from bratskit.spatial.morphology import grown_by_cube, shrunk_by_cube

# The outlines of one study's sequences differ by a thin rim, which is no gap.
_SMALLEST_GAP_SHARE = 0.01
_RIM_VOXELS = 1
# Rescaling or compression can leave a gap just above the background. So is a cavity in a FLAIR, but it is smaller.
_FAINT = 0.03
_SMALLEST_FAINT_GAP_SHARE = 0.1


def covered_part(brain: np.ndarray, voxels: np.ndarray, background: float) -> np.ndarray:
    """The brain less a sequence's gaps, or the very same array if it has none. The arrays lie on a 1 mm grid."""
    sparse = np.s_[::3, ::3, ::3]
    sample = np.abs(voxels[sparse][brain[sparse]] - np.float32(background))
    faint = _FAINT * np.quantile(sample, 0.95)
    for level, smallest_share in ((faint, _SMALLEST_FAINT_GAP_SHARE), (0, _SMALLEST_GAP_SHARE)):
        if np.mean(sample <= level) >= smallest_share:
            empty = np.abs(voxels - np.float32(background)) <= level
            gap = _open_to_outside(empty, brain)
            if np.count_nonzero(brain & gap) >= smallest_share * np.count_nonzero(brain):
                return brain & ~(empty & grown_by_cube(gap, _RIM_VOXELS))
    return brain


def _open_to_outside(empty: np.ndarray, brain: np.ndarray) -> np.ndarray:
    """The core of the thick, empty parts that reach the outside. Fluid may be as dark, but is thin or enclosed."""
    thick = shrunk_by_cube(empty | ~brain, _RIM_VOXELS)
    parts = cc3d.connected_components(np.pad(thick, 1, constant_values=True), connectivity=6)
    return parts[1:-1, 1:-1, 1:-1] == parts[0, 0, 0]
