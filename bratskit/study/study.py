from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import SimpleITK as sitk

from bratskit.base.errors import BratsError
from bratskit.spatial.geometry import Grid
from bratskit.study.limits import MAX_FIELD_OF_VIEW_MM, check_voxel_count
from bratskit.study.sequences import Sequence

Location = str | PathLike[str]

MIN_SEQUENCES = 3
MIN_SLICES = 8


@dataclass(frozen=True)
class DicomOrigin:
    """Where a study's DICOM series came from. It may identify the patient, and is never stored as it is."""

    location: Path
    series_keys: dict[Sequence, str]
    exam_date: str
    age_years: float | None


@dataclass(frozen=True)
class Study:
    """Three or four sequences of one exam, each on its own grid.

    `sources` says how each got its role. `contrast_unknown` is set where no header told the T1 from the T1ce;
    `ordered_by_time` then says whether the T1ce is at least the later one.
    """

    images: dict[Sequence, sitk.Image]
    sources: dict[Sequence, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    dicom: DicomOrigin | None = None
    contrast_unknown: bool = False
    ordered_by_time: bool = False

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
            grid = Grid.of(image)
            if (extent := max(grid.spacing * grid.size)) > MAX_FIELD_OF_VIEW_MM:
                raise BratsError(
                    f"{name} spans {extent:.0f} mm, past the limit of {MAX_FIELD_OF_VIEW_MM}. Check its voxel size."
                )

    @property
    def reference(self) -> Sequence:
        """The sequence that the others are aligned to, and whose grid the result lies on."""
        return Sequence.T1CE if Sequence.T1CE in self.images else Sequence.T1

    @property
    def missing(self) -> list[Sequence]:
        return [sequence for sequence in Sequence if sequence not in self.images]


def require_enough(found: set[Sequence], where: str = "The study") -> None:
    if len(found) < MIN_SEQUENCES:
        missing = [sequence for sequence in Sequence if sequence not in found]
        raise BratsError(
            f"{where} has no {' and no '.join(sequence.display_name for sequence in missing)}; at least three of the "
            f"four sequences are needed. Name any that went unrecognised with {', '.join(f'--{s}' for s in missing)}."
        )
