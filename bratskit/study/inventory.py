"""Everything found in a study's folder, and the role given to each."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import SimpleITK as sitk

from bratskit.study.sequences import Sequence
from bratskit.study.study import DicomOrigin


@dataclass(eq=False)
class Candidate:
    """A file or a DICOM series. `id` is what --flair and the like take; `source` names it with no identifier.

    `check` raises what `read` would, as far as headers show.
    """

    id: str
    description: str
    source: str
    read: Callable[[], sitk.Image]
    note: str = ""
    images: int | None = None
    first_file: Path | None = None
    check: Callable[[], object] = lambda: None


@dataclass
class Inventory:
    """`problem` says why the roles cannot be settled; the candidates can still be listed."""

    candidates: list[Candidate]
    roles: dict[Sequence, Candidate] = field(default_factory=dict)
    problem: str | None = None
    warnings: list[str] = field(default_factory=list)
    dicom: DicomOrigin | None = None
    contrast_unknown: bool = False
    ordered_by_time: bool = False

    def role_of(self, candidate: Candidate) -> Sequence | None:
        return next((sequence for sequence, chosen in self.roles.items() if chosen is candidate), None)


def ambiguity(sequence: Sequence, names: list[str]) -> str:
    listed = ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")
    return f"The {sequence.display_name} could be any of: {listed}. Choose one with --{sequence}."
