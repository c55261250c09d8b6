"""Which loaded volumes are the four sequences."""

from pathlib import Path
from typing import Any

import slicer

from bratskit.base.errors import BratsError
from bratskit.study.names import sequences_of_names
from bratskit.study.sequences import Sequence
from BratsSegmenterLib.scene.case import IS_DERIVED
from BratsSegmenterLib.scene.geometry import Node
from BratsSegmenterLib.scene.nodes import nodes_of, recall


def loaded_volumes() -> list[Node]:
    kind = "vtkMRMLScalarVolumeNode"
    return [
        node
        for node in nodes_of(kind)
        if node.GetClassName() == kind and not node.GetHideFromEditors() and not recall(node, IS_DERIVED)
    ]


def guess_by_name() -> dict[Sequence, Node]:
    """Only where a name is the only one of its kind: with two patients loaded, a guess could mix them."""
    volumes = loaded_volumes()
    guesses = sequences_of_names(volume.GetName() for volume in volumes)
    return {
        guess: volume for guess, volume in zip(guesses, volumes, strict=True) if guess and guesses.count(guess) == 1
    }


def dicom_files(volume: Node) -> list[str]:
    """The files of a volume that came through Slicer's DICOM module, where its database still has them."""
    database, instances = getattr(slicer, "dicomDatabase", None), volume.GetAttribute("DICOM.instanceUIDs") or ""
    return list(filter(None, map(database.fileForInstance, dict.fromkeys(instances.split())))) if database else []


def dicom_age(volume: Node) -> float | None:
    if files := dicom_files(volume):
        from bratskit.study.dicom.headers import read_frames

        return next(read_frames(Path(files[0]))).age_years
    return recall(volume, "Study", {}).get("dicom", {}).get("age_years")


def known_study(volumes: dict[Sequence, Node]) -> dict[str, Any]:
    """What the engine found when it loaded these volumes, if it did and they are still in those roles."""
    facts = {sequence: recall(volume, "Study") for sequence, volume in volumes.items()}
    studies = {one["first"] for one in facts.values() if one}
    if len(studies) > 1:
        raise BratsError("The chosen volumes come from different studies, which are never mixed.")
    return next(iter(facts.values())) if all(one and one["role"] == sequence for sequence, one in facts.items()) else {}
