"""The inventory of a folder of DICOM files."""

import os
from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path

from bratskit.base.errors import BratsError, Choice
from bratskit.study.choosing import choose_roles
from bratskit.study.dicom.candidates import series_candidate
from bratskit.study.dicom.series import Series, scan_series
from bratskit.study.files import StudyFile, path_of
from bratskit.study.inventory import Candidate, Inventory, options_of
from bratskit.study.looks import Looks
from bratskit.study.sequences import Sequence
from bratskit.study.study import DicomOrigin


def dicom_inventory(
    location: Path | None,
    files: Iterable[StudyFile],
    ids: Mapping[Sequence, str],
    own_files: Mapping[Sequence, Iterable[StudyFile]],
    settled: Mapping[Sequence, Candidate] | Iterable[Sequence] = (),
    looks: Looks | None = None,
) -> Inventory:
    """Roles for the series among the `files`, which lie below `location`.

    The user has chosen some series by their `ids`, has given `own_files` for other sequences, and has `settled`
    still others with image files.
    """
    offered = dict.fromkeys(files)
    own = {sequence: dict.fromkeys(paths) for sequence, paths in own_files.items()}
    found, damaged = scan_series(dict.fromkeys(chain(offered, *own.values())))
    series_of = {series_candidate(series, found): series for series in found}

    chosen = {sequence: _by_id(list(series_of), sequence, series_id) for sequence, series_id in ids.items()}
    chosen |= {sequence: _in_files(list(series_of), sequence, paths) for sequence, paths in own.items()}
    if isinstance(settled, Mapping):
        chosen |= settled
    candidates = [c for c in series_of if c.first_file in offered or c in chosen.values()]
    inventory = choose_roles(candidates, chosen, looks or Looks(None))

    used = {sequence: series_of[candidate] for sequence, candidate in inventory.roles.items() if candidate in series_of}
    warnings = [
        f"{series.name} holds {series.copies} duplicated file(s); each slice was used once."
        for series in used.values()
        if series.copies
    ]
    if damaged:
        warnings.append(f"{damaged} DICOM file(s) are too damaged to read.")
    return replace(inventory, warnings=inventory.warnings + warnings, dicom=_origin(location, used))


def _origin(location: Path | None, used: Mapping[Sequence, Series]) -> DicomOrigin | None:
    if not used:
        return None
    folders = {path_of(frame.path).parent for series in used.values() for frame in series.frames}
    root = location or Path(os.path.commonpath([folder.resolve() for folder in folders]))
    keys = {sequence: series.key for sequence, series in used.items()}
    first = next(iter(used.values())).first
    return DicomOrigin(root.resolve(), keys, first.date("StudyDate"), first.age_years)


def _by_id(candidates: list[Candidate], sequence: Sequence, series_id: str) -> Candidate:
    for candidate in candidates:
        if candidate.id == series_id.lower():
            return candidate
    likely = [candidate for candidate in candidates if not candidate.traits.kind]
    raise BratsError(f"There is no series {series_id}.", Choice(sequence.value, "choose one", options_of(likely)))


def _in_files(candidates: list[Candidate], sequence: Sequence, files: Container[object]) -> Candidate:
    inside = [candidate for candidate in candidates if candidate.first_file in files and candidate.images != 1]
    # A series' folder may also hold its other echo, its phase images or a localiser.
    likely = [candidate for candidate in inside if not candidate.traits.kind] or inside
    if len(likely) != 1:
        raise BratsError(f"What was given as the {sequence.display_name} holds {len(likely)} DICOM series, not one.")
    return likely[0]
