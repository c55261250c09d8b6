"""What the BratsSegmenter module does, without its panel.

Heavy methods return at once. Call `worker.poll()` from a timer, or `worker.wait()` in a script:

    logic.segment()
    logic.worker.wait()
    logic.case.node  # the segmentation
    logic.exam().measure()  # its numbers
"""

import datetime
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk
import slicer
from numpy.typing import ArrayLike

from bratskit.analysis.corrections import carried_over
from bratskit.base.choices import Device, Model
from bratskit.base.errors import BratsError
from bratskit.exam.exam import Exam
from bratskit.exam.mending_task import mending_task
from bratskit.report.reading import Impression
from bratskit.segmentation.clicks import Click
from bratskit.segmentation.labels import Label
from bratskit.spatial.points import points_along
from bratskit.study.sequences import Sequence
from bratskit.study.study import is_enough, reference_of
from bratskit.worker.client import Worker
from bratskit.worker.environment import Environment
from bratskit.worker.messages import LoadedStudy, RunOptions
from BratsSegmenterLib.callbacks import Done, ignore
from BratsSegmenterLib.cohort_steps import CohortSteps
from BratsSegmenterLib.follow_up import FollowUp
from BratsSegmenterLib.parameters import Parameters
from BratsSegmenterLib.planner import Planner
from BratsSegmenterLib.retry import Retry
from BratsSegmenterLib.scene import course, exams, inputs, names, segments, signing, views
from BratsSegmenterLib.scene.case import SECOND_OPINION, Case
from BratsSegmenterLib.scene.geometry import Node, grid_of, to_world
from BratsSegmenterLib.scene.upgrade import upgrade

MODULE_NAME = "BratsSegmenter"
RESULT = "result"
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
_ROLES = tuple(sequence.value for sequence in Sequence)


class SegmenterLogic:
    """`retry` starts the last job again, with the user's answers to the choices of its error."""

    def __init__(self, environment: Environment | None = None) -> None:
        self.worker = Worker(environment or Environment(sys.executable))
        self.parameters = Parameters(MODULE_NAME, _DEFAULTS)
        self.planner = Planner(self)
        self.follow_up = FollowUp(self)
        self.cohort = CohortSteps(self)
        self.retry: Retry | None = None
        self._case: Case | None = None
        # Those that were in the scene when the current result became so.
        self._known_volumes: list[Node] = []

    @property
    def case(self) -> Case | None:
        """The current result."""
        node = self.parameters.reference(RESULT)
        if not self._case or self._case.node is not node:
            self._case = self.case_of(node)
            self._known_volumes = inputs.loaded_volumes()
        return self._case

    def select(self, case: Case | None, in_views: bool = True) -> None:
        """Make a result the current one. With None, every result stays in the scene, and none is shown."""
        self.parameters.set_reference(RESULT, case and case.node)
        self._known_volumes = inputs.loaded_volumes()
        if not case:
            views.show_only(None)
        elif in_views:
            views.show_case(case)

    def case_of(self, node: Node | None) -> Case | None:
        """The result that a segmentation node is, if it is one, in today's format."""
        if not Case.is_one(node):
            return None
        case = Case(node)
        upgrade(case, self.parameters)
        return case

    def current_case(self) -> Case:
        if not self.case:
            raise BratsError("Segment a study, or open a result, first.")
        return self.case

    def exam(self, with_aligned: bool = True) -> Exam:
        """The current result, with every edit and all of the reader's work."""
        return exams.read_exam(self.current_case(), with_aligned)

    @property
    def volumes(self) -> dict[Sequence, Node]:
        return {sequence: node for sequence in Sequence if (node := self.parameters.reference(sequence))}

    def choose(self, sequence: Sequence, volume: Node | None) -> None:
        """The user's choice, which no guess replaces."""
        self.parameters["chosen_by_hand"] = sorted({*self.parameters["chosen_by_hand"], sequence})
        self.parameters.set_reference(sequence, volume)
        if volume and self.case and volume not in map(self.case.input, Sequence):
            self.select(None)

    def guess_volumes(self) -> None:
        """Fill in the sequences from the loaded volumes' names. A new study's take the last result off the panel."""
        if self.case and any(inputs.is_a_sequence(v) for v in inputs.loaded_volumes() if v not in self._known_volumes):
            self.select(None)
        if not self.volumes:
            self.parameters["chosen_by_hand"] = []
        by_hand = self.parameters["chosen_by_hand"]
        taken = [node for sequence, node in self.volumes.items() if sequence in by_hand]
        guesses = {sequence: node for sequence, node in inputs.guess_by_name().items() if node not in taken}
        for sequence in Sequence:
            if sequence not in by_hand:
                self.parameters.set_reference(sequence, guesses.get(sequence))

    def _options(self, trust_roles: bool = False) -> RunOptions:
        parameters = self.parameters
        return RunOptions(
            model=Model(parameters["model"]),
            device=Device(parameters["device"]),
            weights=str(parameters["weights"]),
            bias_correction=parameters["bias_correction"],
            trust_roles=trust_roles or parameters["trust_roles"],
        )

    def warm_up(self, done: Done = ignore) -> None:
        self.worker.submit("warm_up", done, is_background=True, options=self._options())

    def load_study(self, location: str | Path, done: Done = ignore, **named: str) -> None:
        """Read a folder or zip as `bratskit segment` does, add its sequences to the scene and choose them."""

        def add(study: LoadedStudy) -> None:
            volumes = inputs.add_study(study, names.folder_subject(location))
            for sequence in Sequence:
                self.choose(sequence, volumes.get(sequence))
            views.show_sequences(volumes)
            views.jump_to(grid_of(volumes[reference_of(volumes)]).corners().mean(0))
            done(study)

        self.retry = Retry(partial(self.load_study, location, done, **named), _ROLES)
        self.worker.submit("read_study", add, location=str(location), named=named)

    def segment(self, done: Done = ignore, **named: str) -> None:
        """Always makes a new segmentation node, so that no edit is ever lost. `done` gets the Case."""
        files = {volume.GetID(): inputs.dicom_files(volume) for volume in inputs.loaded_volumes()}
        from_dicom = {volume_id: paths for volume_id, paths in files.items() if paths}
        if self.parameters["chosen_by_hand"] or len(from_dicom) < max(1, len(self.volumes)):
            self._segment_chosen(done)
            return

        def go_on(roles: dict[str, str]) -> None:
            for sequence in Sequence:
                self.choose(sequence, slicer.mrmlScene.GetNodeByID(roles.get(sequence, "")))
            self._segment_chosen(done)

        # Headers say more than the names that Slicer makes of them.
        self.retry = Retry(partial(self.segment, done, **named), _ROLES)
        self.worker.submit("recognise", go_on, files=from_dicom, named=named)

    def _segment_chosen(self, done: Done, trust_roles: bool = False) -> None:
        self.retry = Retry(partial(self._segment_chosen, done), ("trust_roles",))
        volumes = self._enough_volumes()
        study = inputs.scene_study(volumes)
        self.worker.submit("segment", self._adding(volumes, done), study=study, options=self._options(trust_roles))

    def adopt(self, segmentation: Node | None, done: Done = ignore, trust_roles: bool = False) -> None:
        """Make a result of someone else's segmentation of the chosen volumes. That segmentation stays as it is."""
        if not segmentation or not segments.labels_by_segment(segmentation):
            raise BratsError("Choose a segmentation with segments named Necrosis, Edema or Enhancing tumor.")
        self.retry = Retry(partial(self.adopt, segmentation, done), ("trust_roles",))
        volumes = self._enough_volumes()
        grid = grid_of(volumes[reference_of(volumes)])
        extra_segments = segments.read_extra_segments(segmentation, grid)
        add = self._adding(volumes, done)
        self.worker.submit(
            "adopt",
            lambda exam: add(exam.with_work(extra_segments=extra_segments)),
            study=inputs.scene_study(volumes),
            mask=segments.read_mask(segmentation, grid),
            options=self._options(trust_roles),
        )

    def _enough_volumes(self) -> dict[Sequence, Node]:
        if not is_enough(self.volumes):
            raise BratsError("Choose the FLAIR, and all four sequences if you have them.")
        return self.volumes

    def _adding(self, volumes: dict[Sequence, Node], done: Done) -> Callable[[Exam], object]:
        """What to do with the exam of these volumes, once the worker has made it."""
        positions = {sequence: to_world(volume) for sequence, volume in volumes.items()}

        def add(exam: Exam) -> None:
            if not all(map(slicer.mrmlScene.IsNodePresent, volumes.values())):
                raise BratsError("A volume was removed from the scene while it was being segmented.")
            # The user may have moved the reference's transform in the meantime.
            reference = exam.run.reference
            motion = to_world(volumes[reference]) @ np.linalg.inv(positions[reference])
            done(self._show(exams.add_exam(exam.moved(motion), volumes)))

        return add

    def _show(self, case: Case) -> Case:
        self._case = case
        self.select(case)
        return case

    def open_result(self, folder: str | Path, done: Done = ignore, mask: str | None = None) -> None:
        def add(exam: Exam) -> None:
            done(self._show(exams.add_exam(exam, {}, names.folder_subject(folder))))

        self.retry = Retry(partial(self.open_result, folder, done), ("mask",))
        self.worker.submit("open_result", add, folder=str(folder), mask=mask)

    def mend(
        self,
        points: ArrayLike,
        label: Label | None,
        done: Done = ignore,
        save_for_undo: Callable[[], object] = lambda: None,
    ) -> None:
        """Mend the error at a point (LPS), or along a scribble through several. `done` gets the mL that changed."""
        case = self.current_case()
        task = mending_task(self.exam(), Click(points_along(points), label))

        def apply(mended: sitk.Image) -> None:
            changed_ml = case.edit(partial(carried_over, task.labels, mended), save_for_undo)
            case.update_work(clicks=task.clicks)
            done(changed_ml)

        self.retry = None
        self.worker.submit("mend", apply, task=task)

    def second_opinion(self, done: Done = ignore) -> None:
        case = self.current_case()

        def keep(probabilities: Any) -> None:
            done(case.keep(SECOND_OPINION, probabilities))

        self.retry = None
        self.worker.submit("second_opinion", keep, exam=self.exam(), device=self.parameters["device"])

    def _exam_for_files(self) -> Exam:
        return exams.read_exam_for_files(self.current_case())

    def save_result(self, folder: str | Path, overwrite: bool = False, done: Done = ignore) -> None:
        self.retry = Retry(partial(self.save_result, folder, done=done), ("overwrite",))
        self.worker.submit("save_result", done, exam=self._exam_for_files(), folder=str(folder), overwrite=overwrite)

    def export(
        self,
        form: str,
        output: str | Path,
        overwrite: bool = False,
        done: Done = ignore,
        structures: list[str] | None = None,
        dicom: str | None = None,
    ) -> None:
        options: dict[str, Any] = {"overwrite": overwrite, "structures": structures, "dicom": dicom}
        self.retry = Retry(partial(self.export, form, output, done=done, **options), ("overwrite", "dicom"))
        self.worker.submit("export", done, exam=self._exam_for_files(), form=form, output=str(output), options=options)

    def _report_exams(self) -> list[Exam]:
        """The current result, after any earlier exams of its timeline."""
        return course.read_exams(course.up_to(self.current_case()), for_report=True)

    def set_impression(self, text: str) -> None:
        """The reader's own impression, which holds until the findings change. "" restores the draft."""
        case = self.current_case()
        self.follow_up.when_current(case, partial(signing.set_impression, case, text))

    def draft_impression(self, done: Done = ignore) -> None:
        """Make the drafted impression the reader's own, to edit."""
        case = self.current_case()

        def keep(impression: Impression) -> None:
            case.update_work(impression=impression)
            done(impression.text)

        self.retry = None
        self.worker.submit("draft_impression", keep, exams=self._report_exams())

    def sign(self, reader: str, date: datetime.date | None = None) -> None:
        """Sign the report, today by default. The signature holds until the report changes."""
        self.retry = None
        case = self.current_case()
        self.follow_up.when_current(case, partial(signing.sign, case, reader, date))

    def report(
        self,
        output: str | Path,
        label: str = "",
        done: Done = ignore,
        identity: bool = False,
        dicom: str | None = None,
    ) -> None:
        """A PDF for a name that ends in .pdf, and else HTML. `identity` shows the patient's name, ID and birth date."""
        self.retry = Retry(partial(self.report, output, label, done, identity), ("dicom",))
        options = {"label": label, "identity": identity, "dicom": dicom}
        self.worker.submit("report", done, exams=self._report_exams(), output=str(output), options=options)

    def dicom_report(
        self,
        folder: str | Path,
        label: str = "",
        done: Done = ignore,
        identity: bool = False,
        dicom: str | None = None,
        overwrite: bool = False,
    ) -> None:
        """The measurements (TID 1500), the key images and the PDF, as DICOM files for a PACS."""
        again = partial(self.dicom_report, folder, label, done, identity, dicom=dicom, overwrite=overwrite)
        self.retry = Retry(again, ("dicom", "overwrite"))
        options = {"label": label, "identity": identity, "dicom": dicom}
        read = self._report_exams()
        self.worker.submit("dicom_report", done, exams=read, folder=str(folder), options=options, overwrite=overwrite)
