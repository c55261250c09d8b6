"""What a study holds, and which role each part would get."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bratskit.base.errors import BratsError
from bratskit.study.inventory import Inventory
from bratskit.study.loading import read_study, take_inventory
from bratskit.study.sequences import Sequence
from bratskit.study.study import Location, require_enough


def inspect_study(location: Location | None, named: Mapping[Sequence, Location]) -> dict[str, Any]:
    """Plain data for JSON. `problem` is what would stop a run, as far as headers show."""
    with take_inventory(location, named) as inventory:
        problem = inventory.problem
        try:
            if not problem:
                _settle(inventory)
        except BratsError as error:
            problem = error
    series = [
        {
            "id": c.id,
            "role": role,
            "description": c.description,
            "images": c.images,
            "note": None if role else c.note or None,
        }
        for c in dict.fromkeys([*inventory.candidates, *inventory.roles.values()])
        for role in [inventory.role_of(c)]
    ]
    roles = {sequence: inventory.roles[sequence].id if sequence in inventory.roles else None for sequence in Sequence}
    return {"series": series, "roles": roles, "warnings": inventory.warnings, "problem": problem}


def _settle(inventory: Inventory) -> None:
    require_enough(set(inventory.roles))
    for candidate in inventory.roles.values():
        candidate.check()
    if inventory.contrast_unknown:
        from bratskit.preprocessing.prepare import prepare

        by_source = {candidate.source: candidate for candidate in inventory.roles.values()}
        study, inventory.roles = (
            read_study(inventory),
            {s: c for s, c in inventory.roles.items() if s in (Sequence.FLAIR, Sequence.T2)},
        )
        sources = prepare(study, trust_roles=True).study.sources
        inventory.roles |= {sequence: by_source[sources[sequence]] for sequence in (Sequence.T1, Sequence.T1CE)}


def recognise_series(files: list[Path]) -> dict[Sequence, Path]:
    """For each sequence among some DICOM files, one file of its series."""
    from bratskit.study.dicom.roles import dicom_inventory

    inventory = dicom_inventory(None, files, {}, {}, set()) or Inventory([])
    if inventory.problem:
        raise inventory.problem
    _settle(inventory)
    return {sequence: candidate.first_file for sequence, candidate in inventory.roles.items() if candidate.first_file}
