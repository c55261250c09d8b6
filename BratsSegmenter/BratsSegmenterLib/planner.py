"""Location, the 3D scene, trajectories and biopsies for the current result.

Each needs the brain map, which the worker makes, so each returns at once and hands its answer to `done`:

    logic.planner.locate(lambda location: print(location.sentence))
    logic.worker.wait()
"""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import TYPE_CHECKING

import slicer

from bratskit.analysis.plan import Margin
from bratskit.analysis.planning import scalp_of
from bratskit.anatomy.biopsy import Biopsy
from bratskit.anatomy.brain_map import BrainMap
from bratskit.anatomy.names import AtlasStructure
from bratskit.base.errors import BratsError
from bratskit.exam.exam import Exam
from bratskit.exam.locating import anatomy_key
from BratsSegmenterLib.callbacks import Done, ignore
from BratsSegmenterLib.scene import exams, location, planning
from BratsSegmenterLib.scene.case import Case
from BratsSegmenterLib.scene.geometry import image_of
from BratsSegmenterLib.scene.trajectory import Trajectory

if TYPE_CHECKING:
    from BratsSegmenterLib.logic import SegmenterLogic


class Planner:
    def __init__(self, logic: "SegmenterLogic") -> None:
        self._logic = logic
        self._maps: dict[Hashable, BrainMap] = {}

    def locate(self, done: Done = ignore) -> None:
        """`done` gets the TumorLocation."""

        def answer(case: Case, exam: Exam, brain_map: BrainMap) -> None:
            location.forget(case)
            found = exam.locate(brain_map)
            location.keep(case, found, exam)
            done(found)

        self._with_map(answer)

    def show_in_3d(self, margin: Margin | None = None, done: Done = ignore) -> None:
        """Show the cortex, the ventricles, the vessels, the scalp and a margin. `done` gets their segmentation node."""

        def answer(case: Case, exam: Exam, brain_map: BrainMap) -> None:
            planning.set_margin(case, exam.with_work(margin=margin))
            done(planning.build_scene(case, exam, brain_map))

        self._with_map(answer)

    def show_structure(self, structure: AtlasStructure, done: Done = ignore) -> None:
        """Add one of the atlas's areas or tracts to the views."""
        self._with_map(lambda case, _exam, brain_map: done(planning.add_structure(case, brain_map, structure)))

    def assess(self, done: Done = ignore) -> None:
        """Assess the placed line. `done` gets the Assessment."""

        def answer(case: Case, exam: Exam, brain_map: BrainMap) -> None:
            assessment = exam.assess_plan(brain_map)
            Trajectory(case).keep(assessment, exam)
            done(assessment)

        Trajectory(self._logic.current_case()).ends()
        self._with_map(answer)

    def suggest_biopsy(self, done: Done = ignore) -> None:
        """`done` gets the Biopsy. The line stays as it is until `use_entry`."""

        def answer(case: Case, exam: Exam, brain_map: BrainMap) -> None:
            done(exam.with_work(plan=Trajectory(case).unplaced()).suggest_biopsy(brain_map))

        self._with_map(answer)

    def use_entry(self, biopsy: Biopsy, rank: int = 1, done: Done = ignore) -> None:
        """Put the line on one of a suggestion's paths, and assess it."""
        path = biopsy.trajectory(rank)
        Trajectory(self._logic.current_case()).place(path.entry, path.target)
        self.assess(done)

    def _with_map(self, answer: Callable[[Case, Exam, BrainMap], object], case: Case | None = None) -> None:
        case = case or self._logic.current_case()
        if not slicer.mrmlScene.IsNodePresent(case.node):
            raise BratsError("The result was removed from the scene.")
        exam = exams.read_exam(case)
        key = anatomy_key(exam)
        if key in self._maps:
            answer(case, exam, self._maps[key])
            return

        def go_on(brain_map: BrainMap) -> None:
            head = case.input(case.reference)
            scalp = scalp_of(image_of(head)) if head and exam.run.skull_removed else None
            self._maps = {key: replace(brain_map, scalp=scalp)}
            # The user may have edited the mask or moved the line in the meantime.
            self._with_map(answer, case)

        self._logic.retry = None
        self._logic.worker.submit("brain_map", go_on, exam=exam)
