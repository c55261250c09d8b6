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
from bratskit.study.file_roles import chosen_file
from bratskit.study.files import StudyFile, path_of
from bratskit.study.inventory import Candidate, Inventory, options_of
from bratskit.study.looks import Looks
from bratskit.study.named import Named
from bratskit.study.sequences import Sequence
from bratskit.study.study import DicomOrigin


def dicom_inventory(location: Path | None, files: list[StudyFile], named: Named, looks: Looks) -> Inventory:
    """Roles for the series among the `files`, which lie below `location`, and for those that the user has `named`."""
    every_file = dict.fromkeys(chain(files, *named.series_files.values()))
    found, damaged = scan_series(every_file)
    series_of = {series_candidate(series, found): series for series in found}
    chosen = _chosen(list(series_of), named)

    # What lies beside a named series, outside the study, is not on offer.
    in_study = set(files)
    candidates = [c for c in series_of if c.first_file in in_study or c in chosen.values()]
    inventory = choose_roles(candidates, chosen, looks)

    used = {sequence: series_of[candidate] for sequence, candidate in inventory.roles.items() if candidate in series_of}
    warnings = inventory.warnings + _warnings(used.values(), damaged)
    return replace(inventory, warnings=warnings, dicom=_origin(location, used))


def _chosen(candidates: list[Candidate], named: Named) -> dict[Sequence, Candidate]:
    by_id = {sequence: _by_id(candidates, sequence, series_id) for sequence, series_id in named.series_ids.items()}
    by_files = {sequence: _in_files(candidates, sequence, set(files)) for sequence, files in named.series_files.items()}
    images = {sequence: chosen_file(file, str(path_of(file))) for sequence, file in named.images.items()}
    return by_id | by_files | images


def _warnings(used: Iterable[Series], damaged: int) -> list[str]:
    warnings = [
        f"{series.name} holds {series.copies} duplicated file(s); each slice was used once."
        for series in used
        if series.copies
    ]
    if damaged:
        warnings.append(f"{damaged} DICOM file(s) are too damaged to read.")
    return warnings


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
