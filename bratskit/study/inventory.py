"""Everything found in a study's folder, and the role given to each."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import SimpleITK as sitk

from bratskit.base.errors import BratsError, Choice, Option
from bratskit.study.files import StudyFile
from bratskit.study.kinds import Kind
from bratskit.study.sequences import Sequence
from bratskit.study.study import DicomOrigin

_MOST_LISTED = 6


@dataclass(frozen=True)
class Visit:
    """Whose an image is, and of which day. These identify the patient, and are only ever compared."""

    patient: tuple[str, ...]
    day: str


@dataclass(frozen=True)
class Traits:
    """What an image's name and header say, before any voxel is read.

    `weighting` is FLAIR, T1 or T2; `kind` is set instead for any other image; an unknown image has neither.
    Among images of one sequence, `coverage` (of a brain, from 0 to 1) counts first, and then the highest `quality`.
    """

    weighting: Sequence | None = None
    kind: Kind | None = None
    says_contrast: bool | None = None
    has_contrast_tag: bool = False
    seconds: float | None = None
    visit: Visit | None = None
    coverage: float = 1.0
    quality: tuple[int, ...] = ()

    @property
    def is_unknown(self) -> bool:
        return not self.weighting and not self.kind


@dataclass(frozen=True, eq=False)
class Candidate:
    """A file or a DICOM series.

    `id` is what `load_study` takes. `description` and `source` are in our own words, and may be stored.
    `fault` is what `read` would raise, as far as headers show. A series has `images` and a `first_file`.
    """

    id: str
    description: str
    source: str
    read: Callable[[], sitk.Image]
    traits: Traits = Traits()
    fault: BratsError | None = None
    images: int | None = None
    first_file: StudyFile | None = None

    @property
    def name(self) -> str:
        return f"series {self.id}" if self.first_file else self.id

    @property
    def option(self) -> Option:
        return Option(self.id, self.description)

    def check(self) -> None:
        """Refuse now what its headers show that `read` would refuse."""
        if self.fault:
            raise self.fault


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

    @property
    def missing(self) -> list[Sequence]:
        return [sequence for sequence in Sequence if sequence not in self.roles]

    @property
    def unused(self) -> list[Candidate]:
        """The images without a role. A mask or a report is no image of the patient."""
        return [
            candidate
            for candidate in self.candidates
            if not self.role_of(candidate) and candidate.traits.kind not in (Kind.MASK, Kind.NOT_MR)
        ]


def options_of(candidates: Iterable[Candidate]) -> tuple[Option, ...]:
    """The candidates as a chooser offers them."""
    return tuple(candidate.option for candidate in candidates)


def ambiguity(sequence: Sequence, candidates: list[Candidate]) -> BratsError:
    """The question to ask where several candidates fit one sequence equally well."""
    message = f"The {sequence.display_name} could be any of: {listed(candidates)}."
    return BratsError(message, Choice(sequence.value, "choose one", options_of(candidates)))


def which_is_which(sequences: Iterable[Sequence], candidates: list[Candidate]) -> list[Choice]:
    """A choice among the candidates for each of the sequences."""
    return [Choice(sequence.value, "say which is which", options_of(candidates)) for sequence in sequences]


def listed(candidates: list[Candidate]) -> str:
    """The candidates' names for a message, cut short where there are many."""
    names = ", ".join(candidate.name for candidate in candidates[:_MOST_LISTED])
    if len(candidates) > _MOST_LISTED:
        return f"{names} and {len(candidates) - _MOST_LISTED} more"
    return names
