"""Stepping through a cohort's results, worst first, with one of them in the scene at a time.

In a script:

    logic.cohort.open("path/to/cohort")
    logic.worker.wait()  # The worst result is now `logic.case`.
    logic.cohort.step(1)  # Saves any edits into its folder, and opens the next.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from bratskit.base.errors import BratsError
from bratskit.cohort.entries import read_cohort, state_of
from bratskit.cohort.row import Row
from bratskit.storage.layout import is_result_folder
from BratsSegmenterLib.parameters import Parameters
from BratsSegmenterLib.scene import exams
from BratsSegmenterLib.scene.cohort import CohortCase

if TYPE_CHECKING:
    from BratsSegmenterLib.logic import SegmenterLogic

Then = Callable[[], object]


class CohortSteps:
    """The order is fixed when the cohort is opened, so that no edit makes a study come twice or be passed over."""

    def __init__(self, logic: "SegmenterLogic") -> None:
        self._logic = logic
        self._parameters = Parameters("BratsCohort", {"folder": "", "studies": [], "position": 0})

    @property
    def folder(self) -> Path | None:
        """The open cohort's."""
        return Path(self._parameters["folder"]) if self._parameters["folder"] else None

    @property
    def studies(self) -> list[str]:
        """Those that have a result, worst first."""
        return list(self._parameters["studies"])

    @property
    def position(self) -> int:
        """In `studies`."""
        return int(self._parameters["position"])

    @property
    def is_shown(self) -> bool:
        """Whether the module's current result is the study at `position`."""
        current = self._logic.case
        if not current or not self.folder:
            return False
        folder = self.folder / self.studies[self.position]
        return any(case.node is current.node and case.folder == folder for case in CohortCase.all())

    def open(self, folder: str | Path, done: Callable[[list[Row]], object] = lambda _rows: None) -> None:
        """Show the worst result. `done` gets all the rows, also of the studies that failed."""
        cohort = Path(folder).absolute()

        def start() -> None:
            rows = read_cohort(cohort)
            studies = [row.study for row in rows if is_result_folder(cohort / row.study)]
            if not studies:
                raise BratsError(f"{cohort} holds no result folders. Choose the folder that a cohort was run into.")
            self._parameters["folder"] = str(cohort)
            self._parameters["studies"] = studies
            self._show(0)
            done(rows)

        self.save(start)

    def step(self, by: int = 1) -> None:
        """To the next study, or with -1 to the previous one."""
        self.go_to(self.position + by)

    def go_to(self, position: int) -> None:
        """Save any work on the study that is shown, and show another in its place."""
        if not 0 <= position < len(self.studies):
            raise BratsError("The cohort has no further study." if self.folder else "Open a cohort first.")
        self.save(partial(self._show, position))

    def save(self, then: Then = lambda: None) -> None:
        """Write the mask and the reader's work into the study's result folder, if they have changed."""
        case = next((case for case in CohortCase.all() if case.has_unsaved_work), None)
        if not case:
            then()
            return
        if state_of(case.folder) != case.state:
            name = case.folder.name
            case.release()
            raise BratsError(
                f"The folder of {name} has changed since you opened it, so your edits were not saved over it. "
                f"They stay in the scene as '{case.node.GetName()}'; save them on the Export tab."
            )
        fingerprint = case.fingerprint()

        def saved(state: str) -> None:
            case.mark_saved(state, fingerprint)
            self.save(then)  # The reader may have painted on in the meantime.

        exam = replace(exams.read_exam_for_files(case), sequences={}, brain=None, probabilities=None)
        self._logic.retry = None
        self._logic.worker.submit("save_edits", saved, exam=exam, folder=str(case.folder), state=case.state)

    def update_tables(self, done: Callable[[list[Row]], object] = lambda _rows: None) -> None:
        """Save, and bring the cohort's tables, page and reports up to date with every edit."""
        folder = self.folder
        if not folder:
            raise BratsError("Open a cohort first.")
        self.save(partial(self._logic.worker.submit, "update_cohort", done, folder=str(folder)))

    def _show(self, position: int) -> None:
        for case in CohortCase.all():
            case.remove()
        self._parameters["position"] = position
        folder = Path(self._parameters["folder"], self.studies[position])
        state = state_of(folder)
        self._logic.open_result(folder, lambda case: CohortCase.of(case, folder, state))
