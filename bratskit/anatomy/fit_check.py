"""Whether a registration can be trusted."""

import numpy as np
from scipy.spatial.transform import Rotation

from bratskit.anatomy.registration import Registration

# Noise in a brain's outline reached 0.09. Sound fits had 0.47 or more on a T1, and 0.24 or more on a FLAIR.
_LEAST_CORRELATION = 0.17
# In the 95 training cases, these reached 0.013 and 1.18.
_MOST_FOLDED_SHARE = 0.02
_MOST_UNEVEN_STRETCH = 1.45
# A brain looks the same in a mirror, so a header that flips one axis fits as a head that is turned right round.
_MOST_SIDEWAYS_DEGREES = 60
_MOST_TURN_DEGREES = 125


def fault_of(registration: Registration) -> str | None:
    """Why the atlas must not be used, as the end of a sentence, or None."""
    left, stretches, right = np.linalg.svd(registration.affine[:3, :3])
    turn = left @ right
    if not registration.correlation >= _LEAST_CORRELATION or np.linalg.det(turn) < 0:
        return "the image does not look enough like a brain in the template"
    if stretches.max() / stretches.min() > _MOST_UNEVEN_STRETCH:
        return "the brain is incomplete, or its voxel size is wrong"
    sideways_degrees = np.degrees(np.arccos(min(turn[0, 0], 1)))
    turn_degrees = np.degrees(Rotation.from_matrix(turn).magnitude())
    if sideways_degrees > _MOST_SIDEWAYS_DEGREES or turn_degrees > _MOST_TURN_DEGREES:
        return "the head does not lie as the image's header says, so left and right are in doubt"
    if registration.folded_share > _MOST_FOLDED_SHARE:
        return "the brain is too distorted"
    return None
