"""Stepping through a cohort. It lies above the tabs, so that the reader can stay on the Correct tab."""

from functools import partial

import qt
from slicer.i18n import tr as _

from bratskit.cohort.row import Row, Status
from BratsSegmenterLib.controls import fill_combo
from BratsSegmenterLib.panels.panel import Panel


class CohortPanel(Panel):
    def setup(self) -> None:
        ui = self.ui
        on = self.host.on
        cohort = self.logic.cohort
        self._listed: list[str] = []
        on(ui.openCohortButton.clicked, self._open, needs_worker=True)
        on(ui.previousStudyButton.clicked, partial(cohort.step, -1), needs_worker=True)
        on(ui.nextStudyButton.clicked, partial(cohort.step, 1), needs_worker=True)
        on(ui.studyCombo.activated, lambda: cohort.go_to(ui.studyCombo.currentIndex), needs_worker=True)
        on(ui.updateCohortButton.clicked, partial(cohort.update_tables, self._updated), needs_worker=True)

    def _open(self) -> None:
        if folder := qt.QFileDialog.getExistingDirectory(self.host.parent, _("The folder that a cohort was run into")):
            self.logic.cohort.open(folder, lambda rows: self.host.say(_failures(rows)))

    def _updated(self, rows: list[Row]) -> None:
        reviewed = sum(row.status is Status.REVIEWED for row in rows)
        text = _("The tables and the page are up to date; {reviewed} of {count} studies are reviewed.")
        self.host.say(f"{text.format(reviewed=reviewed, count=len(rows))} {_failures(rows)}".strip())

    def refresh(self) -> None:
        ui = self.ui
        cohort = self.logic.cohort
        studies = cohort.studies
        ui.stepRow.setVisible(bool(studies))
        ui.updateCohortButton.setVisible(bool(studies))
        if studies != self._listed:
            text = _("{number} of {count}: {name}")
            lines = {name: text.format(number=n, count=len(studies), name=name) for n, name in enumerate(studies, 1)}
            fill_combo(ui.studyCombo, lines)
            self._listed = studies
        # One study's name must not stand above another's mask.
        ui.studyCombo.setCurrentIndex(cohort.position if cohort.is_shown else -1)
        ui.previousStudyButton.setEnabled(cohort.position > 0)
        ui.nextStudyButton.setEnabled(cohort.position + 1 < len(studies))


def _failures(rows: list[Row]) -> str:
    count = sum(row.status is Status.FAILED for row in rows)
    return _("{count} failed; the cohort's index.html says why.").format(count=count) if count else ""
