"""What a study holds, and which role each part would get."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bratskit.base.errors import BratsError
from bratskit.preprocessing.recognition import appearance_of
from bratskit.study.files import path_of
from bratskit.study.inventory import Candidate, Inventory
from bratskit.study.loading import read_study, require_settled, take_inventory
from bratskit.study.looks import Looks
from bratskit.study.named import Named
from bratskit.study.sequences import Sequence
from bratskit.study.study import Location, Study


def inspect_study(location: Location | None, named: Mapping[Sequence, Location]) -> dict[str, Any]:
    """Plain data for JSON, but for `problem`: the BratsError that would stop the study from being read, or None."""
    problem = None
    with take_inventory(location, named, appearance_of) as inventory:
        try:
            study = read_study(inventory)
            inventory.roles = _compared_roles(inventory, study)
        except BratsError as error:
            problem = error
    rows = [_row(inventory, c) for c in dict.fromkeys([*inventory.candidates, *inventory.roles.values()])]
    ids = {sequence: candidate.id for sequence, candidate in inventory.roles.items()}
    return {"series": rows, "roles": dict.fromkeys(Sequence) | ids, "warnings": inventory.warnings, "problem": problem}


def recognise_series(files: list[Path], named: Mapping[Sequence, str] | None = None) -> dict[Sequence, Path]:
    """For each sequence among some DICOM files, one file of its series. `named` holds the user's series ids."""
    from bratskit.study.dicom.roles import dicom_inventory

    inventory = dicom_inventory(None, [*files], Named(series_ids=dict(named or {})), Looks(appearance_of))
    require_settled(inventory)
    roles = _compared_roles(inventory, read_study(inventory)) if inventory.contrast_unknown else inventory.roles
    return {sequence: path_of(candidate.first_file) for sequence, candidate in roles.items() if candidate.first_file}


def _compared_roles(inventory: Inventory, study: Study) -> dict[Sequence, Candidate]:
    """The roles once the preparation has compared two T1s that nothing else tells apart."""
    if not study.contrast_unknown:
        return inventory.roles
    from bratskit.preprocessing.prepare import prepare

    compared = prepare(study, trust_roles=True).study
    if compared.images.get(Sequence.T1CE) is not study.images[Sequence.T1]:
        return inventory.roles
    return inventory.roles | {Sequence.T1: inventory.roles[Sequence.T1CE], Sequence.T1CE: inventory.roles[Sequence.T1]}


def _row(inventory: Inventory, candidate: Candidate) -> dict[str, Any]:
    role = inventory.role_of(candidate)
    note = None if role else _why_unused(inventory, candidate)
    return {
        "id": candidate.id,
        "role": role,
        "description": candidate.description,
        "images": candidate.images,
        "note": note,
    }


def _why_unused(inventory: Inventory, candidate: Candidate) -> str | None:
    if candidate.traits.kind:
        return "none of the four sequences"
    if candidate.fault:
        return str(candidate.fault)
    if not candidate.traits.weighting:
        return "not recognised"
    return None if inventory.problem else f"another {candidate.traits.weighting.display_name} is preferred"
