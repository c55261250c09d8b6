"""What the BratsSurvival module does, without its panel. Use `worker` as with SegmenterLogic."""

import hashlib
import json
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import SimpleITK as sitk

from bratskit.base.choices import Estimator
from bratskit.base.errors import BratsError
from bratskit.formats.feature_table import save_feature_table
from bratskit.segmentation.changes import mask_digest
from bratskit.segmentation.labels import Label
from bratskit.study.sequences import Sequence
from bratskit.survival.estimate_record import Estimate
from bratskit.worker.client import Worker
from bratskit.worker.environment import Environment
from BratsSegmenterLib.logic import SegmenterLogic
from BratsSegmenterLib.parameters import Parameters
from BratsSegmenterLib.scene import inputs, nodes, segments
from BratsSegmenterLib.scene.case import Case
from BratsSegmenterLib.scene.exams import read_exam
from BratsSegmenterLib.scene.geometry import Node, grid_of
from BratsSegmenterLib.scene.patient import patient_of, set_patient

SEGMENTATION = "segmentation"
_FOLLOWED = "followed"
_TABLE = "features"


class SurvivalLogic:
    """The chosen segmentation's features and survival estimate. Both are kept in the scene."""

    def __init__(self, environment: Environment | None = None) -> None:
        self.worker = Worker(environment or Environment(sys.executable))
        self.parameters = Parameters("BratsSurvival", {"estimator": Estimator.POOLED, "params": ""})

    @property
    def segmentation(self) -> Node | None:
        """The chosen segmentation node."""
        return self.parameters.reference(SEGMENTATION)

    def _chosen(self) -> Node:
        if not self.segmentation:
            raise BratsError("Choose a segmentation first.")
        return self.segmentation

    def follow_segmenter(self) -> None:
        """Take BratsSegmenter's result whenever it has a new one."""
        case = SegmenterLogic().case
        if case and case.node is not self.parameters.reference(_FOLLOWED):
            self.parameters.set_reference(_FOLLOWED, case.node)
            self.choose(case.node)

    def choose(self, segmentation: Node | None) -> None:
        """Take a segmentation. One that the segmenter did not make gets the volumes that seem to be its own."""
        self.parameters.set_reference(SEGMENTATION, segmentation)
        if segmentation and not Case.is_one(segmentation) and not self.volumes:
            for sequence, volume in SegmenterLogic().volumes.items() or inputs.guess_by_name().items():
                self.choose_volume(sequence, volume)

    @property
    def volumes(self) -> dict[Sequence, Node]:
        """Those that the segmentation was drawn on."""
        return {s: volume for s in Sequence if self.segmentation and (volume := Case(self.segmentation).input(s))}

    def choose_volume(self, sequence: Sequence, volume: Node | None) -> None:
        """Say what the segmentation was drawn on. A DICOM volume also gives the age, if that is unknown."""
        node = self._chosen()
        Case(node).set_input(sequence, volume)
        patient = patient_of(node)
        if volume and not patient.age:
            set_patient(node, replace(patient, age=inputs.dicom_age(volume)))

    @property
    def labels(self) -> dict[str, Label]:
        """Which segment is which part of the tumor."""
        node = self._chosen()
        mapped = nodes.recall(node, "Mapping")
        return (
            segments.labels_by_segment(node) if mapped is None else {key: Label(value) for key, value in mapped.items()}
        )

    def map_segment(self, label: Label, segment_id: str) -> None:
        """Make a segment, or none with an empty ID, stand for a part of the tumor."""
        others = {key: own for key, own in self.labels.items() if own is not label}
        nodes.remember(self._chosen(), "Mapping", others | ({segment_id: label} if segment_id else {}))

    def _mask(self) -> sitk.Image:
        node = self._chosen()
        if not self.labels:
            raise BratsError("Say which segments are the necrosis, the edema and the enhancing tumor.")
        if Case.is_one(node):
            return segments.read_mask(node, Case(node).grid, self.labels)
        if Sequence.T1CE not in self.volumes:
            raise BratsError("Choose the T1ce that the segmentation was drawn on.")
        return segments.read_mask(node, grid_of(self.volumes[Sequence.T1CE]), self.labels)

    def _fingerprint(self, mask: sitk.Image) -> str:
        volumes = [
            (sequence, volume.GetID())
            for sequence, volume in self.volumes.items()
            if not Case.is_one(self.segmentation)
        ]
        patient = patient_of(self._chosen())
        # Markers that are unknown are left out, as they are in a scene of format 1.
        markers = [finding for name, finding in patient.known_findings.items() if name != "resection"]
        facts = (
            mask_digest(mask),
            [patient.age, patient.resection, *markers, *patient.covariates.items()],
            str(self.parameters["estimator"]),
            self.parameters["params"],
            volumes,
        )
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()

    def compute(self, done: Callable[[], object] = lambda: None) -> None:
        """Start the worker on the features and the estimate. `done` is called once they are in the scene."""
        node = self._chosen()
        mask = self._mask()
        case = SegmenterLogic().case_of(node)
        exam = read_exam(case) if case else None
        has_images = exam and exam.sequences
        if not has_images and not self.volumes:
            raise BratsError(
                "Features need the images. Choose the volumes, or open a result saved with its aligned images."
            )
        fingerprint = self._fingerprint(mask)

        def keep(answer: dict[str, Any]) -> None:
            table = nodes.child_of(node, _TABLE, "vtkMRMLTableNode", f"{node.GetName()} features")
            nodes.fill_table(table, ("Feature", "Value"), answer["features"].items())
            nodes.remember(node, "Survival", answer | {"fingerprint": fingerprint})
            done()

        self.worker.submit(
            "radiomics",
            keep,
            exam=exam,
            study=None if has_images else inputs.scene_study(self.volumes),
            mask=mask,
            patient=patient_of(node),
            estimator=self.parameters["estimator"],
            params=self.parameters["params"],
        )

    @property
    def result(self) -> dict[str, Any] | None:
        """`features`; and `estimate`, which is the reason where there is none, and None without an age."""
        return self.segmentation and nodes.recall(self.segmentation, "Survival")

    @property
    def estimate(self) -> Estimate | None:
        """The last estimate, if there was one."""
        stored = self.result["estimate"] if self.result else None
        return Estimate.from_json(stored) if isinstance(stored, dict) else None

    @property
    def table(self) -> Node | None:
        """The table node of the features."""
        return self.segmentation and self.segmentation.GetNodeReference(_TABLE)

    @property
    def is_stale(self) -> bool:
        """Whether the mask, the patient or a choice has changed since the result was computed."""
        try:
            return bool(self.result and self.result["fingerprint"] != self._fingerprint(self._mask()))
        except BratsError:
            return True

    def export_csv(self, path: Path) -> None:
        """Write the features and the estimate as one row."""
        result = self.result
        if not result or self.is_stale:
            raise BratsError("Compute the features of the mask as it is now first.")
        row = dict(result["features"])
        if estimate := self.estimate:
            row["survival_category"] = estimate.category.value
            row["survival_probability_long"] = estimate.probability_long
            row["survival_days"] = estimate.days
            row["survival_model"] = estimate.model
        save_feature_table(path, [row], result["settings"])
