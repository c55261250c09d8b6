"""What the BratsSegmenter module does, without its panel.

Heavy methods return at once. Call `worker.poll()` from a timer, or `worker.wait()` in a script:

    logic.segment()
    logic.worker.wait()
    logic.case.node  # the segmentation
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import slicer

from bratskit.base.choices import Device, Model
from bratskit.base.errors import BratsError
from bratskit.segmentation.stored import StoredResult
from bratskit.study.sequences import Sequence
from bratskit.study.study import MIN_SEQUENCES
from bratskit.worker.client import Worker
from bratskit.worker.environment import Environment
from BratsSegmenterLib.parameters import Parameters
from BratsSegmenterLib.scene import inputs, nodes, views
from BratsSegmenterLib.scene.case import SECOND_OPINION, Case
from BratsSegmenterLib.scene.geometry import Node, add_volume, image_of, to_world
from BratsSegmenterLib.scene.measuring import update_measurements

MODULE_NAME, RESULT = "BratsSegmenter", "result"
_DEFAULTS = {
    "model": Model.UNET3D,
    "device": Device.AUTO,
    "weights": "",
    "bias_correction": False,
    "trust_roles": False,
    "chosen_by_hand": [],
    "margin_mm": 10.0,
    "margin_region": "core",
    "radius_mm": 1.0,
}
_RUN_OPTIONS = ("model", "device", "weights", "bias_correction", "trust_roles")
Done = Callable[[Any], object]


def _ignore(_: Any) -> None:
    pass


class SegmenterLogic:
    def __init__(self, environment: Environment | None = None) -> None:
        self.worker = Worker(environment or Environment(sys.executable))
        self.parameters = Parameters(MODULE_NAME, _DEFAULTS)
        self._case: Case | None = None

    @property
    def case(self) -> Case | None:
        """The current result."""
        node = self.parameters.reference(RESULT)
        if not self._case or self._case.node is not node:
            self._case = Case(node) if Case.is_one(node) else None
        return self._case

    def current_case(self) -> Case:
        if not self.case:
            raise BratsError("Segment a study, or open a result, first.")
        return self.case

    @property
    def volumes(self) -> dict[Sequence, Node]:
        return {sequence: node for sequence in Sequence if (node := self.parameters.reference(sequence))}

    def choose(self, sequence: Sequence, volume: Node | None) -> None:
        """The user's choice, which no guess replaces."""
        self.parameters["chosen_by_hand"] = sorted({*self.parameters["chosen_by_hand"], sequence})
        self.parameters.set_reference(sequence, volume)

    def _suggest(self, guesses: dict[Sequence, Node]) -> None:
        if not any(sequence in self.volumes for sequence in self.parameters["chosen_by_hand"]):
            self.parameters["chosen_by_hand"] = [s for s in self.parameters["chosen_by_hand"] if self.volumes]
        by_hand = self.parameters["chosen_by_hand"]
        taken = [node for sequence, node in self.volumes.items() if sequence in by_hand]
        for sequence in Sequence:
            if sequence not in by_hand:
                self.parameters.set_reference(
                    sequence, None if guesses.get(sequence) in taken else guesses.get(sequence)
                )

    def guess_volumes(self) -> None:
        """Fill in the sequences from the loaded volumes' names."""
        self._suggest(inputs.guess_by_name())

    def _options(self) -> dict[str, Any]:
        return {key: self.parameters[key] for key in _RUN_OPTIONS}

    def warm_up(self, done: Done = _ignore) -> None:
        self.worker.submit("warm_up", done, is_background=True, options=self._options())

    def load_study(self, location: str | Path, done: Done = _ignore) -> None:
        """Read a folder or zip as `bratskit segment` does, add its sequences to the scene and choose them."""

        def add(study: dict[str, Any]) -> None:
            images = study.pop("images")
            volumes = {
                s: add_volume(images[s], slicer.mrmlScene.GenerateUniqueName(s.display_name))
                for s in Sequence
                if s in images
            }
            for sequence in Sequence:
                self.choose(sequence, volumes.get(sequence))
            for sequence, volume in volumes.items():
                nodes.remember(
                    volume, "Study", study | {"role": sequence, "first": next(iter(volumes.values())).GetID()}
                )
            done(volumes)

        self.worker.submit("read_study", add, location=str(location))

    def segment(self, done: Done = _ignore) -> None:
        """Always makes a new segmentation node, so that no edit is ever lost. `done` gets the Case."""
        from_dicom = {
            volume.GetID(): files for volume in inputs.loaded_volumes() if (files := inputs.dicom_files(volume))
        }
        if len(from_dicom) < MIN_SEQUENCES or self.parameters["chosen_by_hand"]:
            return self._segment_chosen(done)

        def go_on(roles: dict[str, str]) -> None:
            for sequence in Sequence:
                self.choose(sequence, slicer.mrmlScene.GetNodeByID(roles.get(sequence, "")))
            self._segment_chosen(done)

        # Headers say more than the names that Slicer makes of them.
        return self.worker.submit("recognise", go_on, files=from_dicom)

    def _segment_chosen(self, done: Done) -> None:
        volumes = self.volumes
        if len(volumes) < MIN_SEQUENCES:
            raise BratsError("Choose at least three of FLAIR, T1, T1ce and T2.")
        reference = volumes.get(Sequence.T1CE) or volumes[Sequence.T1]
        position = to_world(reference)

        def add(answer: dict[str, Any]) -> None:
            if not all(map(slicer.mrmlScene.IsNodePresent, volumes.values())):
                raise BratsError("A volume was removed from the scene while it was being segmented.")
            # The user may have moved the reference's transform in the meantime.
            result = StoredResult(**answer["result"]).moved(to_world(reference) @ np.linalg.inv(position))
            done(self._show(Case.create(result, volumes, answer["age_years"])))

        self.worker.submit(
            "segment",
            add,
            images={sequence: image_of(volume) for sequence, volume in volumes.items()},
            known=inputs.known_study(volumes),
            dicom_files={
                sequence: files for sequence, volume in volumes.items() if (files := inputs.dicom_files(volume))
            },
            options=self._options(),
        )

    def _show(self, case: Case) -> Case:
        self._case = case
        self.parameters.set_reference(RESULT, case.node)
        views.show_case(case)
        return case

    def open_result(self, folder: str | Path, done: Done = _ignore) -> None:
        self.worker.submit(
            "open_result", lambda fields: done(self._show(Case.create(StoredResult(**fields), {}))), folder=str(folder)
        )

    def second_opinion(self, done: Done = _ignore) -> None:
        case = self.current_case()

        def keep(probabilities: Any) -> None:
            nodes.remove(case.node.GetNodeReference(SECOND_OPINION))
            done(case.keep(SECOND_OPINION, probabilities))

        self.worker.submit("second_opinion", keep, result=vars(case.stored()), device=self.parameters["device"])

    def _submit_result(self, job: str, done: Done, **arguments: Any) -> None:
        self.worker.submit(job, done, result=vars(self.current_case().stored_for_files()), **arguments)

    def save_result(self, folder: str | Path, overwrite: bool = False, done: Done = _ignore) -> None:
        self._submit_result("save_result", done, folder=str(folder), overwrite=overwrite)

    def export(self, form: str, output: str | Path, overwrite: bool = False, done: Done = _ignore) -> None:
        self._submit_result("export", done, form=form, output=str(output), overwrite=overwrite)

    def compare(self, baseline: str, nadir: str | None = None, done: Done = _ignore) -> None:
        """With the current result as the follow-up."""
        self._submit_result("compare", done, baseline=baseline, nadir=nadir)

    def report(self, output: str | Path, options: dict[str, Any], done: Done = _ignore) -> None:
        """From the edited mask, the chosen targets and any lines moved by hand. `options` are ReportOptions's."""
        case = self.current_case()
        stored = case.stored()
        measured = update_measurements(case, stored.labels).as_json()
        self.worker.submit("report", done, result=vars(stored), measured=measured, options=options, output=str(output))
