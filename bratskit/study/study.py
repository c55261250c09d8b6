from collections.abc import Collection
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import SimpleITK as sitk

from bratskit.base.errors import BratsError, Choice, Option
from bratskit.spatial.geometry import Grid
from bratskit.study.limits import check_field_of_view, check_voxel_count
from bratskit.study.sequences import Sequence

Location = str | PathLike[str]

MIN_SLICES = 8
_REFERENCE_ORDER = (Sequence.T1CE, Sequence.T1, Sequence.FLAIR)


@dataclass(frozen=True)
class DicomOrigin:
    """Where a study's DICOM series came from. It may identify the patient, and is never stored as it is."""

    location: Path
    series_keys: dict[Sequence, str]
    exam_date: str
    age_years: float | None


@dataclass(frozen=True)
class Study:
    """The sequences of one exam, each on its own grid. It holds a T1ce or a FLAIR, and may lack the rest.

    Args:
        images: Each sequence's volume, by its name: "flair", "t1", "t1ce" or "t2".
        sources: How each got its role. Like `warnings`, it holds no file name and no text from a header.
        warnings: What a reader of the result should know about the input.
        dicom: Where the series came from, if from DICOM.
        contrast_unknown: Whether nothing but the images can tell the T1 from the T1ce.
        ordered_by_time: Whether the T1ce of such a pair is at least the later one.
        ids: What `load_study` would take to name each image.
        unused: The images that were passed over. Like `ids`, these may be file names: show them, never store them.

    Example:
        >>> pair = bratskit.Study({name: study.images[name] for name in ("flair", "t1ce")})
        >>> pair.reference.display_name
        'T1ce'
    """

    images: dict[Sequence, sitk.Image]
    sources: dict[Sequence, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    dicom: DicomOrigin | None = None
    contrast_unknown: bool = False
    ordered_by_time: bool = False
    ids: dict[Sequence, str] = field(default_factory=dict)
    unused: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # Callers may give the sequences as plain strings, in any order.
        given = {Sequence(key): image for key, image in self.images.items()}
        object.__setattr__(self, "images", {sequence: given[sequence] for sequence in Sequence if sequence in given})
        require_enough(set(self.images))
        for sequence, image in self.images.items():
            name = f"The {sequence.display_name}"
            if (
                image.GetDimension() != 3
                or image.GetNumberOfComponentsPerPixel() != 1
                or min(image.GetSize()) < MIN_SLICES
            ):
                raise BratsError(f"{name} is not one grey-scale volume of at least {MIN_SLICES} slices.")
            check_voxel_count(image.GetSize(), name)
            check_field_of_view(Grid.of(image), name)

    @property
    def reference(self) -> Sequence:
        """The sequence that the others are aligned to, and whose grid the result lies on."""
        return reference_of(self.images)

    @property
    def missing(self) -> list[Sequence]:
        """The sequences that the study lacks."""
        return [sequence for sequence in Sequence if sequence not in self.images]


def reference_of(sequences: Collection[Sequence]) -> Sequence:
    """The sequence that the others are aligned to: the T1ce, else the T1, else the FLAIR. Refuses too few."""
    require_enough(sequences)
    return next(sequence for sequence in _REFERENCE_ORDER if sequence in sequences)


def is_enough(sequences: Collection[Sequence]) -> bool:
    """Whether a tumor can be outlined from these sequences."""
    return Sequence.T1CE in sequences or Sequence.FLAIR in sequences


def require_enough(sequences: Collection[Sequence], unused: tuple[Option, ...] = ()) -> None:
    """Refuse a set with neither a T1ce nor a FLAIR. `unused` holds the images that might be one."""
    if not is_enough(sequences):
        choices = [Choice(needed.value, "name one", unused) for needed in (Sequence.T1CE, Sequence.FLAIR)]
        raise BratsError("The study has no T1ce and no FLAIR, and needs at least one of the two.", *choices)
