"""The segments that a mask can hold, and the regions that they make up."""

from collections.abc import Collection, Iterable
from enum import Enum, IntEnum
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from bratskit.base.errors import BratsError
from bratskit.spatial import boxes
from bratskit.study.sequences import Sequence


class Code(NamedTuple):
    scheme: str
    value: str
    meaning: str

    def __str__(self) -> str:
        return "^".join(self)


TERMINOLOGY_NAME = "BraTS glioma segments"
CATEGORY = Code("SCT", "49755003", "Morphologically Altered Structure")
BRAIN = Code("SCT", "12738006", "Brain")
BRATS_2023_ENHANCING = 3


class Label(IntEnum):
    """The values that a mask holds. Each has a `display_name`, a `colour` and a terminology `code`.

    Example:
        >>> int(bratskit.Label.ENHANCING), bratskit.Label.ENHANCING.display_name
        (4, 'Enhancing tumor')
    """

    display_name: str
    colour: tuple[int, int, int]
    code: Code

    NECROSIS = 1, "Necrosis", (230, 40, 40), Code("SCT", "6574001", "Necrosis")
    EDEMA = 2, "Edema", (50, 190, 70), Code("SCT", "79654002", "Edema")
    ENHANCING = 4, "Enhancing tumor", (255, 225, 30), Code("NCIt", "C113842", "Enhancing Lesion")
    # Without a T1ce the parts of a tumor cannot be told apart.
    UNSPECIFIED = 5, "Tumor, unspecified", (80, 160, 255), Code("SCT", "4147007", "Mass")
    # Drawn by the user after surgery. It is part of no region.
    CAVITY = 6, "Cavity", (170, 110, 220), Code("SCT", "2483006", "Cavity")

    def __new__(cls, value: int, *facts: Any) -> "Label":
        label = int.__new__(cls, value)
        label._value_ = value
        label.display_name, label.colour, label.code = facts
        return label

    @property
    def key(self) -> str:
        """The segment's ID, and its name in JSON."""
        return self.name.lower()


def terminology_entry(code: Code) -> str:
    """A segment's codes, as Slicer stores them in its TerminologyEntry tag."""
    return f"{TERMINOLOGY_NAME}~{CATEGORY}~{code}~^^~Anatomic codes - DICOM master list~{BRAIN}~^^"


# The networks' output channels, after the background.
TUMOR_PARTS = (Label.NECROSIS, Label.EDEMA, Label.ENHANCING)
LABEL_OF_CLASS = np.array([0, *TUMOR_PARTS], np.uint8)
# Where segments overlap, the later one has the voxel.
PAINT_ORDER = (Label.UNSPECIFIED, Label.EDEMA, Label.NECROSIS, Label.ENHANCING, Label.CAVITY)


def labels_for(sequences: Collection[Sequence]) -> tuple[Label, ...]:
    """The labels that these sequences can show: the parts need a T1ce, and edema a FLAIR or a T2 as well."""
    if Sequence.T1CE not in sequences:
        return (Label.UNSPECIFIED,)
    if Sequence.FLAIR in sequences or Sequence.T2 in sequences:
        return TUMOR_PARTS
    return (Label.NECROSIS, Label.ENHANCING)


class Region(Enum):
    """The three regions that BraTS scores. Each one's value is the labels that make it up.

    Example:
        >>> [label.key for label in bratskit.Region.CORE.value]
        ['necrosis', 'enhancing']
    """

    ENHANCING = (Label.ENHANCING,)
    CORE = (Label.NECROSIS, Label.ENHANCING)
    WHOLE = (*TUMOR_PARTS, Label.UNSPECIFIED)

    @property
    def key(self) -> str:
        return self.name.lower()

    @property
    def holds_parts(self) -> list[bool]:
        """For necrosis, edema and enhancing tumor, which is the order of the probabilities, whether it holds each."""
        return [part in self.value for part in TUMOR_PARTS]

    def mask(self, labels: np.ndarray) -> np.ndarray:
        return mask_of(labels, self.value)


# The labels behind each key that a volume, a surface or a feature can have.
MEMBERS: dict[str, tuple[Label, ...]] = {label.key: (label,) for label in Label}
MEMBERS |= {region.key: region.value for region in Region}


def labels_in(voxels: np.ndarray) -> list[Label]:
    tumor = boxes.cropped(voxels)
    return [Label(value) for value in np.flatnonzero(np.bincount(tumor[tumor > 0])).tolist()]


def mask_of(voxels: np.ndarray, labels: Iterable[Label]) -> np.ndarray:
    return reduce(np.logical_or, (voxels == label.value for label in labels))


def likeliest_labels(probabilities: np.ndarray) -> np.ndarray:
    """Labels from the probabilities of the tumor's parts, which run along the first axis."""
    total = probabilities.sum(0)
    labels = np.zeros(total.shape, np.uint8)
    possible = total > 0.5
    labels[possible] = LABEL_OF_CLASS[np.vstack([1 - total[possible], probabilities[:, possible]]).argmax(0)]
    return labels


def require_parts(labels: np.ndarray, what: str) -> None:
    if Label.UNSPECIFIED.value in labels:
        raise BratsError(f"{what} needs the tumor's parts, which a study with no T1ce does not give.")
