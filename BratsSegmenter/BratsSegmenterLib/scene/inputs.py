"""Which loaded volumes are the four sequences."""

import uuid
from pathlib import Path
from typing import Any

import slicer

from bratskit.base.errors import BratsError
from bratskit.base.records import from_plain, to_plain
from bratskit.study.names import read_name, sequences_of_names
from bratskit.study.sequences import Sequence
from bratskit.worker.messages import LoadedStudy, Provenance, SceneStudy
from BratsSegmenterLib.scene import names
from BratsSegmenterLib.scene.case import IS_DERIVED
from BratsSegmenterLib.scene.geometry import Node, add_volume, image_of
from BratsSegmenterLib.scene.nodes import nodes_of, recall, remember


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


def is_a_sequence(volume: Node) -> bool:
    """Whether its name says that it is one of the four."""
    return bool(read_name(volume.GetName()).sequence)


def dicom_files(volume: Node) -> list[str]:
    """The files of a volume that came through Slicer's DICOM module, where its database still has them."""
    database, instances = getattr(slicer, "dicomDatabase", None), volume.GetAttribute("DICOM.instanceUIDs") or ""
    return list(filter(None, map(database.fileForInstance, dict.fromkeys(instances.split())))) if database else []


def dicom_age(volume: Node) -> float | None:
    if files := dicom_files(volume):
        from bratskit.study.dicom.headers import read_frames

        return next(read_frames(Path(files[0]))).age_years
    return _provenance(recall(volume, "Study", {})).age_years


def add_study(study: LoadedStudy, folder_name: str) -> dict[Sequence, Node]:
    """Each volume remembers its role, and what was learnt of the study when it was read."""
    subject = names.numbered_subject(study.provenance.age_years) if study.provenance.link else folder_name
    volumes = {}
    for sequence, image in study.images.items():
        volumes[sequence] = add_volume(image, slicer.mrmlScene.GenerateUniqueName(f"{subject} {sequence.display_name}"))
        remember(volumes[sequence], names.SUBJECT, subject)
    study_id = uuid.uuid4().hex
    for sequence, volume in volumes.items():
        remember(volume, "Study", {"first": study_id, "role": sequence, "provenance": to_plain(study.provenance)})
    return volumes


def scene_study(volumes: dict[Sequence, Node]) -> SceneStudy:
    """The volumes for the worker, with what is known of them if they were read together and keep their roles."""
    facts = {sequence: recall(volume, "Study", {}) for sequence, volume in volumes.items()}
    if len({one["first"] for one in facts.values() if one}) > 1:
        raise BratsError("The chosen volumes come from different studies, which are never mixed.")
    are_as_read = all(one.get("role") == sequence for sequence, one in facts.items())
    provenance = _provenance(next(iter(facts.values()))) if are_as_read else Provenance()
    images = {sequence: image_of(volume) for sequence, volume in volumes.items()}
    files = {sequence: [Path(path) for path in dicom_files(volume)] for sequence, volume in volumes.items()}
    return SceneStudy(images, provenance, {sequence: paths for sequence, paths in files.items() if paths})


def _provenance(facts: dict[str, Any]) -> Provenance:
    """Of a scene of format 1 only the link and the age are taken, since its other facts quote DICOM headers."""
    return from_plain(Provenance, facts.get("provenance") or facts.get("dicom", {}))
