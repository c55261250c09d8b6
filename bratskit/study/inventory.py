"""Everything found in a study's folder, and the role given to each."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import SimpleITK as sitk

from bratskit.base.errors import BratsError, Choice, Option
from bratskit.study.sequences import Sequence
from bratskit.study.study import DicomOrigin

_MOST_LISTED = 6


@dataclass(eq=False)
class Candidate:
    """A file or a DICOM series. `id` is what `load_study` takes; `source` names it with no identifier.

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
    is_unknown: bool = False

    @property
    def name(self) -> str:
        return f"series {self.id}" if self.first_file else self.id

    @property
    def option(self) -> Option:
        return Option(self.id, f"{self.images} images" if self.images else "")


@dataclass
class Inventory:
    """`problem` says why the roles cannot be settled; the candidates can still be listed."""

    candidates: list[Candidate]
    roles: dict[Sequence, Candidate] = field(default_factory=dict)
    problem: BratsError | None = None
    warnings: list[str] = field(default_factory=list)
    dicom: DicomOrigin | None = None
    contrast_unknown: bool = False
    ordered_by_time: bool = False

    def role_of(self, candidate: Candidate) -> Sequence | None:
        return next((sequence for sequence, chosen in self.roles.items() if chosen is candidate), None)


def ambiguity(sequence: Sequence, candidates: list[Candidate]) -> BratsError:
    """The question to ask where several candidates fit one sequence equally well."""
    options = tuple(candidate.option for candidate in candidates)
    message = f"The {sequence.display_name} could be any of: {listed(candidates)}."
    return BratsError(message, Choice(sequence.value, "choose one", options))


def which_is_which(sequences: Iterable[Sequence], candidates: Iterable[Candidate]) -> list[Choice]:
    """A choice among the candidates for each of the sequences."""
    options = tuple(candidate.option for candidate in candidates)
    return [Choice(sequence.value, "say which is which", options) for sequence in sequences]


def listed(candidates: list[Candidate]) -> str:
    """The candidates' names for a message, cut short where there are many."""
    names = ", ".join(candidate.name for candidate in candidates[:_MOST_LISTED])
    if len(candidates) > _MOST_LISTED:
        return f"{names} and {len(candidates) - _MOST_LISTED} more"
    return names
