"""What is known about a voxel: its tissue in a cached case, and the answers that count as right in a batch."""

from enum import IntEnum

from bratskit.study.sequences import Sequence

FLAIR, T1, T1CE, T2 = range(len(Sequence))


class Tissue(IntEnum):
    """The first four are the networks' classes. UNSPECIFIED is tumor in a case that has only an outline."""

    HEALTHY = 0
    NECROSIS = 1
    EDEMA = 2
    ENHANCING = 3
    UNSPECIFIED = 4


# A cached case stores each tissue as its value plus one, and zero outside the brain.
FIRST_TISSUE_CODE = 1
# A target is a Tissue, or this: tumor of unknown part that is too dark on the T1ce to be enhancing.
NOT_ENHANCING = len(Tissue)
# For each target, the classes that are right.
RIGHT_CLASSES = (
    (1, 0, 0, 0),
    (0, 1, 0, 0),
    (0, 0, 1, 0),
    (0, 0, 0, 1),
    (0, 1, 1, 1),
    (0, 1, 1, 0),
)
