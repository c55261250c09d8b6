"""The Follow-up tab: one patient's exams with their verdicts, the chart, the side-by-side views and the cavity."""

import datetime
import re
from collections.abc import Callable, Iterable
from html import escape
from typing import Any

import qt
from slicer.i18n import tr as _

from bratskit.report.wording import volume_words
from bratskit.timeline.change_map import COLOURS, Difference
from bratskit.timeline.overview import Overview, VisitOverview
from bratskit.timeline.quantities import day_in_words
from bratskit.timeline.resection import ExtentOfResection
from BratsSegmenterLib.controls import basis_names, fill_combo, fill_table, select, svg_pixmap
from BratsSegmenterLib.panels.panel import Panel
from BratsSegmenterLib.scene import cavity, course, views
from BratsSegmenterLib.scene.case import Case


class FollowUpPanel(Panel):
    """A number that an edit has outdated is never shown: the tables wait for the worker, which is asked at once."""

    save_for_undo: Callable[[], object]

    def setup(self) -> None:
        ui = self.ui
        on = self.host.on
        follow_up = self.logic.follow_up
        self._shown: Case | None = None
        self._cases: list[Case] = []
        self._others: list[Case] = []
        # What the worker was last asked, so that a timeline which it refuses is not sent again and again.
        self._asked = ""
        # What the views and the outline were drawn from.
        self._compared: object = None
        self._outlined: tuple[Case, str] | None = None
        self._texts: dict[Any, str] = {}
        fill_combo(ui.courseBasisCombo, {"": _("The measurable disease"), **basis_names()})
        ui.legendLabel.setText(_legend())

        on(ui.openPatientButton.clicked, self._open, needs_worker=True)
        on(ui.addFolderButton.clicked, self._add_folder, needs_worker=True)
        on(ui.addCombo.activated, self._add, needs_worker=True)
        on(ui.removeExamButton.clicked, follow_up.remove)
        on(ui.examTable.itemSelectionChanged, self._choose_exam)
        self._on_typed(ui.dateEdit, lambda text, case: follow_up.set_date(text.strip(), case))
        self._on_typed(ui.surgeryEdit, lambda text, case: follow_up.mark(surgery=_days(text), case=case))
        self._on_typed(ui.radiotherapyEdit, lambda text, case: follow_up.mark(radiotherapy_end=_days(text), case=case))
        on(ui.noSurgeryBox.toggled, lambda: follow_up.mark(no_other_surgery=ui.noSurgeryBox.checked))
        on(ui.courseBasisCombo.activated, lambda: follow_up.set_basis(ui.courseBasisCombo.currentData))
        on(ui.updateButton.clicked, follow_up.update, needs_worker=True)
        on(ui.compareButton.toggled, self.host.request_refresh)
        on(ui.otherExamCombo.activated, lambda: ui.compareButton.setChecked(True))
        on(ui.findCavityButton.clicked, self._find_cavity)
        on(ui.acceptCavityButton.clicked, lambda: follow_up.accept_cavity(self._accepted, self.save_for_undo))
        on(ui.saveTimelineButton.clicked, self._save, needs_worker=True)

    def _on_typed(self, edit: Any, keep: Callable[[str, Case], object]) -> None:
        """What was typed goes to the exam that it was typed for, and a refresh leaves it until it is kept."""

        def finish() -> None:
            if self._shown and edit.text != self._texts.get(edit):
                keep(edit.text, self._shown)
                self._texts.pop(edit, None)

        self.host.on(edit.editingFinished, finish)

    def _open(self) -> None:
        if folder := qt.QFileDialog.getExistingDirectory(self.host.parent, _("A folder of one patient's results")):
            self.logic.follow_up.open(folder)

    def _add_folder(self) -> None:
        if folder := qt.QFileDialog.getExistingDirectory(self.host.parent, _("Another result of this patient")):
            self.logic.follow_up.add_folder(folder)

    def _add(self) -> None:
        if self.ui.addCombo.currentIndex > 0:
            self.logic.follow_up.add(self._others[self.ui.addCombo.currentIndex - 1])

    def _choose_exam(self) -> None:
        row = self.ui.examTable.currentRow()
        if 0 <= row < len(self._cases):
            self.logic.select(self._cases[row], in_views=not self.ui.compareButton.checked)

    def _find_cavity(self) -> None:
        def tell(extent: ExtentOfResection) -> None:
            self._outlined = self.logic.current_case(), course.stamp_of(self._cases)
            if not extent.proposal:
                self.host.say(_("No further fluid or blood was found where the tumor was."))
                return
            fluid = volume_words(extent.proposed_cavity_ml)
            text = _("Outlined in pink: {fluid} of fluid and {blood} of blood.")
            self.host.say(text.format(fluid=fluid, blood=volume_words(extent.blood_ml)))

        self._leave_comparison()
        self.logic.follow_up.propose_cavity(tell)

    def _accepted(self, volume_ml: float) -> None:
        text = _("{volume} is now cavity. Check the mask and tick Reviewed; Undo is on the Correct tab.")
        self.host.say(text.format(volume=volume_words(volume_ml)))

    def _save(self) -> None:
        if folder := qt.QFileDialog.getExistingDirectory(self.host.parent, _("A folder for the timeline")):
            self.logic.follow_up.save(folder, self.host.say)

    def put_away(self) -> None:
        """Another tab is showing, whose work needs the result's own mask in the views."""
        self._leave_comparison()
        self._hide_cavity()

    def _leave_comparison(self) -> None:
        self.ui.compareButton.setChecked(False)
        self.ui.legendLabel.setVisible(False)
        self._compared = None
        self.logic.follow_up.stop_comparing()

    def _hide_cavity(self) -> None:
        if self._outlined:
            cavity.hide(self._outlined[0])
        self._outlined = None

    def keep_current(self, cases: list[Case]) -> tuple[Overview | None, str]:
        """The timeline of these exams if it is up to date, and their stamp. If it is not, the worker is asked."""
        if len(cases) < 2 or not course.cases_of(cases[0])[-1].date:
            return None, ""
        stamp = course.stamp_of(cases)
        overview = course.current_overview(cases[-1], stamp)
        if overview:
            self._asked = ""
        elif stamp != self._asked and not self.host.is_busy and self.logic.worker.environment.is_ready:
            self._asked = stamp
            self.logic.follow_up.update(latest=cases[-1])
        return overview, stamp

    def refresh(self, case: Case | None) -> None:
        ui = self.ui
        cases = course.cases_of(case) if case else []
        is_another = not case or not self._shown or case.node is not self._shown.node
        is_other_list = [member.node for member in cases] != [member.node for member in self._cases]
        self._shown = case
        self._cases = cases
        overview, stamp = self.keep_current(cases)
        if self._outlined and (is_another or self._outlined[1] != stamp):
            self._hide_cavity()
        for widget in (ui.addFolderButton, ui.addCombo, ui.examsPart):
            widget.setVisible(bool(case))
        ui.hintLabel.setVisible(len(cases) < 2)
        ui.undatedLabel.setVisible(len(cases) > 1 and not stamp)
        ui.updateButton.setVisible(bool(stamp) and not overview and not self.host.is_busy)
        ui.removeExamButton.setEnabled(len(cases) > 1)
        ui.timelinePart.setVisible(bool(overview))
        if not stamp or not ui.compareButton.checked:
            self._leave_comparison()
        if not case:
            return
        index = course.index_of(case, cases)
        self._show_exams(index, overview)
        self._show_marks(case, is_another)
        if is_another or is_other_list:
            ui.otherExamCombo.clear()
        if overview:
            self._show_visit(case, overview.visits[index])
            self._show_course(index, overview)
            self._show_comparison(index, overview, stamp)

    def _show_exams(self, index: int, overview: Overview | None) -> None:
        ui = self.ui
        headings = (_("Exam"), _("Verdict"), _("Volume"), _("Sum of\nproducts"), _("Growth\na month"))
        names = [day_in_words(case.date) if case.date else case.node.GetName() for case in self._cases]
        if overview:
            # Narrow columns let the whole table fit the panel.
            rows = [[_in_two_lines(cell) for cell in visit.cells] for visit in overview.visits]
            fill_table(ui.examTable, headings, rows)
        else:
            fill_table(ui.examTable, headings[:1], [(name,) for name in names])
        ui.examTable.selectRow(index)
        members = [case.node for case in self._cases]
        self._others = [case for case in course.results() if case.node not in members]
        others = {case.node.GetID(): case.node.GetName() for case in self._others}
        fill_combo(ui.addCombo, {"": _("Add a result"), **others})
        ui.addCombo.setEnabled(bool(others))

    def _show_marks(self, case: Case, is_another: bool) -> None:
        ui = self.ui
        treatment = course.treatment_of(self._cases)
        texts = {
            ui.dateEdit: _listed([case.date] if case.date else []),
            ui.surgeryEdit: _listed(treatment.surgeries),
            ui.radiotherapyEdit: _listed(treatment.radiotherapy_ends),
        }
        for edit, text in texts.items():
            if is_another or text != self._texts.get(edit):
                edit.setText(text)
        self._texts = texts
        ui.noSurgeryBox.setChecked(treatment.no_other_surgery)
        select(ui.courseBasisCombo, next(filter(None, (member.work.measuring.basis for member in self._cases)), ""))

    def _show_visit(self, case: Case, visit: VisitOverview) -> None:
        ui = self.ui
        ui.verdictLabel.setText(f"{visit.name}: {visit.verdict}")
        ui.findingsLabel.setText(" ".join(visit.findings))
        ui.findingsLabel.setVisible(bool(visit.findings))
        ui.surgeryGroup.setVisible(visit.before_surgery is not None)
        ui.resectionLabel.setText("\n".join(visit.after_surgery))
        ui.resectionLabel.setVisible(bool(visit.after_surgery))
        ui.acceptCavityButton.setEnabled(cavity.is_shown(case))

    def _show_course(self, index: int, overview: Overview) -> None:
        ui = self.ui
        chart = svg_pixmap(overview.chart_svg)
        ui.chartLabel.setPixmap(chart)
        ui.chartLabel.setFixedHeight(chart.height())
        lesions = overview.lesions
        rows = [[cell.replace("mm, ", "mm\n", 1) for cell in row[1:]] for row in lesions.rows]
        fill_table(ui.lesionTable, lesions.headings[1:], rows)
        ui.lesionTable.setVerticalHeaderLabels([_("Lesion {name}").format(name=row[0]) for row in lesions.rows])
        ui.lesionTable.setVisible(bool(rows))
        if rows:
            ui.lesionTable.scrollToItem(ui.lesionTable.item(0, index))
        ui.notesLabel.setText("\n".join(overview.notes))

    def _show_comparison(self, index: int, overview: Overview, stamp: str) -> None:
        ui = self.ui
        if not ui.otherExamCombo.count:
            others = {number: visit.name for number, visit in enumerate(overview.visits) if number != index}
            fill_combo(ui.otherExamCombo, others)
            previous = overview.visits[index].previous
            select(ui.otherExamCombo, index + 1 if previous is None else previous)
        other = int(ui.otherExamCombo.currentData)
        for row in range(ui.otherExamCombo.count):
            ui.otherExamCombo.setItemText(row, overview.visits[int(ui.otherExamCombo.itemData(row))].name)
        ui.legendLabel.setVisible(ui.compareButton.checked)
        wanted = (index, other, stamp)
        if ui.compareButton.checked and wanted != self._compared:
            self._hide_cavity()
            self._compared = wanted
            self.logic.follow_up.compare(self._cases[other])
        elif self._compared and not views.is_comparing():
            # The user has chosen another layout.
            self._leave_comparison()


def _in_two_lines(cell: str) -> str:
    return re.sub(r"(?<=,) | (?=\(|category)", "\n", cell, count=1)


def _days(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", text)


def _listed(days: Iterable[datetime.date]) -> str:
    return ", ".join(map(str, days))


def _legend() -> str:
    names = {Difference.GREW: _("grew"), Difference.SHRANK: _("shrank"), Difference.STAYED: _("stayed")}
    keys = [f'<span style="color: rgb{COLOURS[change]}">■</span> {escape(name)}' for change, name in names.items()]
    return " &nbsp; ".join([*keys, escape(_("A shift of the brain also shows as change."))])
