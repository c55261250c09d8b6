"""The studies on a command line."""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from bratskit.base.errors import BratsError
from bratskit.study.sequences import Sequence

if TYPE_CHECKING:
    from bratskit.study.study import Study

STUDY_HELP = "a folder or zip of DICOM, NIfTI, NRRD or MHA files, a DICOMDIR, or a four-channel file"


@dataclass(frozen=True)
class NamedStudy:
    """A study that has not been read yet. `named` holds the sequences that the user gave one by one."""

    location: Path | None
    named: dict[Sequence, str]

    @property
    def name(self) -> str:
        from bratskit.study.folders import study_name

        return study_name(self.location) if self.location else "study"

    def load(self) -> "Study":
        from bratskit.preprocessing.recognition import load_study

        study = load_study(self.location, **{sequence.value: name for sequence, name in self.named.items()})
        if study.unused:
            print(f"note: {self.name}: not used: {', '.join(study.unused)}.", file=sys.stderr)
        return study


def add_study_options(parser: ArgumentParser, several: bool = False) -> None:
    parser.add_argument("study", type=Path, nargs="*" if several else "?", metavar="STUDY", help=STUDY_HELP)
    add_sequence_options(parser)


def add_sequence_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("sequences", "In place of STUDY, or to settle what is ambiguous in it.")
    for sequence in Sequence:
        text = f"the {sequence.display_name}: a file, a series' folder or its id"
        group.add_argument(f"--{sequence}", metavar="F", help=text)


def named_sequences(arguments: Namespace) -> dict[Sequence, str]:
    return {sequence: name for sequence in Sequence if (name := vars(arguments)[sequence])}


def studies_from(arguments: Namespace) -> list[NamedStudy]:
    given = arguments.study if isinstance(arguments.study, list) else [arguments.study]
    locations = [location for location in given if location]
    named = named_sequences(arguments)
    if not locations and not named:
        raise BratsError("Give a STUDY, or its sequences with --flair, --t1, --t1ce and --t2.")
    if len(locations) > 1 and named:
        raise BratsError("--flair, --t1, --t1ce and --t2 apply to one study; give one.")
    return [NamedStudy(location, named) for location in locations or [None]]


def study_from(arguments: Namespace) -> NamedStudy:
    (study,) = studies_from(arguments)
    return study
