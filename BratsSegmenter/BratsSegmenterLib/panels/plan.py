"""The tumor's location, the 3D scene and the trajectory."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import qt
from slicer.i18n import tr as _

from bratskit.analysis.plan import Margin
from bratskit.anatomy.biopsy import STARTING_POINT, Biopsy
from bratskit.anatomy.brain_map import ATLAS_NOTE
from bratskit.anatomy.names import AtlasStructure
from bratskit.anatomy.trajectory import Assessment
from bratskit.base.files import staged_file, write_json
from bratskit.exam.exam import Exam
from bratskit.exam.locating import anatomy_key
from bratskit.segmentation.labels import Region
from BratsSegmenterLib.controls import fill_checklist, fill_combo, select, ticked_rows
from BratsSegmenterLib.panels.correct import region_names
from BratsSegmenterLib.panels.panel import Panel
from BratsSegmenterLib.scene import location, planning, views
from BratsSegmenterLib.scene.case import Case
from BratsSegmenterLib.scene.obstacles import SceneStructure, structures
from BratsSegmenterLib.scene.trajectory import Trajectory

_ATLAS_SEGMENTS = {planning.segment_id_of(structure): structure for structure in AtlasStructure}


@dataclass(frozen=True)
class _Suggestion:
    """A biopsy, and the anatomy that it was worked out for."""

    biopsy: Biopsy
    anatomy: Hashable


class PlanPanel(Panel):
    def setup(self) -> None:
        ui = self.ui
        on = self.host.on
        planner = self.logic.planner
        self._structures: list[SceneStructure] = []
        self._switches: dict[str, bool] = {}
        self._suggestion: _Suggestion | None = None
        on(ui.locateButton.clicked, planner.locate, needs_worker=True)
        ui.locationNoteLabel.setText(ATLAS_NOTE)
        ui.locationDetailsButton.toggled.connect(self.host.request_refresh)

        fill_combo(ui.marginCombo, region_names())
        for signal in (ui.marginCombo.activated, ui.marginSpin.valueChanged):
            on(signal, self._change_margin)
        on(ui.sceneButton.clicked, lambda: planner.show_in_3d(self._margin()), needs_worker=True)
        on(ui.partList.itemChanged, self._switch_parts)
        on(ui.opacitySlider.valueChanged, self._change_opacity)

        on(ui.biopsyButton.clicked, lambda: planner.suggest_biopsy(self._offer), needs_worker=True)
        on(ui.entryCombo.activated, self._use_entry, needs_worker=True)
        on(ui.placeButton.clicked, self._place)
        on(ui.radiusSpin.valueChanged, lambda: self.trajectory.set_radius(ui.radiusSpin.value))
        on(ui.avoidList.itemChanged, self._mark_avoided)
        on(ui.assessButton.clicked, planner.assess, needs_worker=True)
        on(ui.followBox.toggled, self._follow)
        on(ui.depthSlider.valueChanged, self._follow)
        on(ui.exportPlanButton.clicked, self._export, needs_worker=True)

    @property
    def trajectory(self) -> Trajectory:
        return Trajectory(self.logic.current_case())

    def _margin(self) -> Margin | None:
        width_mm = self.ui.marginSpin.value
        return Margin(Region[self.ui.marginCombo.currentData.upper()], width_mm) if width_mm else None

    def _change_margin(self) -> None:
        """The module keeps it for the next case; a case whose margin is on show follows at once."""
        self.logic.parameters["margin_region"] = self.ui.marginCombo.currentData
        self.logic.parameters["margin_mm"] = self.ui.marginSpin.value
        case = self.logic.current_case()
        if case.work.margin:
            planning.set_margin(case, self.logic.exam().with_work(margin=self._margin()))

    def _switch_parts(self) -> None:
        ticked = ticked_rows(self.ui.partList)
        for row, (segment_id, was_on) in enumerate(self._switches.items()):
            if row in ticked and not was_on and segment_id in _ATLAS_SEGMENTS:
                self.logic.planner.show_structure(_ATLAS_SEGMENTS[segment_id])
            elif (row in ticked) != was_on:
                planning.switch(self.logic.current_case(), segment_id, row in ticked)

    def _change_opacity(self) -> None:
        slider = self.ui.opacitySlider
        planning.set_cortex_opacity(self.logic.current_case(), slider.value / slider.maximum)

    def _offer(self, biopsy: Biopsy) -> None:
        """A line that the surgeon has placed stays until an entry is chosen."""
        self._suggestion = _Suggestion(biopsy, anatomy_key(self.logic.exam(with_aligned=False)))
        entries = {0: _("Choose an entry. It replaces the current line.")}
        for rank, entry in enumerate(biopsy.entries, 1):
            text = _("Entry {rank}: {mm:.0f} mm, {angle:.0f}°, structures hit: {hits}")
            path = entry.trajectory
            entries[rank] = text.format(rank=rank, mm=path.length_mm, angle=entry.angle_degrees, hits=len(path.hits))
        fill_combo(self.ui.entryCombo, entries)
        if not self.trajectory.planned():
            select(self.ui.entryCombo, 1)
            self._use_entry()

    def _use_entry(self) -> None:
        if self._suggestion and (rank := self.ui.entryCombo.currentIndex):
            self.logic.planner.use_entry(self._suggestion.biopsy, rank)
            views.jump_to(self._suggestion.biopsy.target.point)

    def _place(self) -> None:
        self.trajectory.start_placing()
        self.host.say(_("Click the entry, then the target."))

    def _mark_avoided(self) -> None:
        ticked = ticked_rows(self.ui.avoidList)
        for row, structure in enumerate(self._structures):
            structure.set_avoided(self.logic.current_case(), row in ticked)

    def _follow(self) -> None:
        if not self.ui.followBox.checked:
            return views.stop_following()
        entry, target = self.trajectory.ends()
        views.show_in_3d(self.logic.current_case(), target)
        return views.follow(entry, target, self.ui.depthSlider.value / self.ui.depthSlider.maximum)

    def _export(self) -> None:
        """Assesses it again first, so that a stale plan is never written."""
        title = _("Export the trajectory")
        if path := qt.QFileDialog.getSaveFileName(self.host.parent, title, "trajectory.json", "JSON (*.json)"):
            self.logic.planner.assess(partial(self._write, Path(path)))

    def _write(self, path: Path, assessment: Assessment) -> None:
        with staged_file(path) as staged:
            write_json(staged, assessment.as_json())
        self.host.say(_("Wrote {path}.").format(path=path))

    def refresh(self, case: Case, exam: Exam) -> None:
        self._refresh_location(case, exam)
        self._refresh_scene(case, exam)
        self._refresh_trajectory(case, exam)
        self._refresh_biopsy(exam)

    def _refresh_location(self, case: Case, exam: Exam) -> None:
        ui = self.ui
        summary, *details = location.lines(case) or [""]
        ui.locationLabel.setText(summary)
        ui.locationStaleLabel.setVisible(location.is_stale(case, exam))
        ui.locationNoteLabel.setVisible(bool(summary))
        ui.locationDetailsButton.setVisible(bool(details))
        ui.locationDetailsLabel.setText("\n".join(details))
        ui.locationDetailsLabel.setVisible(bool(details) and ui.locationDetailsButton.checked)

    def _refresh_scene(self, case: Case, exam: Exam) -> None:
        ui = self.ui
        parameters = self.logic.parameters
        margin = exam.work.margin or Margin(Region[parameters["margin_region"].upper()], parameters["margin_mm"])
        select(ui.marginCombo, margin.region.key)
        ui.marginSpin.setValue(margin.width_mm)
        ui.marginStaleLabel.setVisible(planning.margin_is_stale(case, exam.labels))

        made = planning.switches(case)
        own = {segment_id: is_on for segment_id, is_on in made.items() if segment_id not in _ATLAS_SEGMENTS}
        switches = own | {segment_id: made.get(segment_id, False) for segment_id in _ATLAS_SEGMENTS}
        # Filling the list anew would scroll it back to the top.
        if (list(switches), list(switches.values())) != (list(self._switches), self._ticks()):
            fill_checklist(ui.partList, switches.items())
        self._switches = switches
        ui.partList.setEnabled(planning.CORTEX in made)
        ui.opacitySlider.setEnabled(planning.CORTEX in made)
        ui.opacitySlider.setValue(round(planning.cortex_opacity(case) * ui.opacitySlider.maximum))

    def _ticks(self) -> list[bool]:
        ticked = ticked_rows(self.ui.partList)
        return [row in ticked for row in range(self.ui.partList.count)]

    def _refresh_trajectory(self, case: Case, exam: Exam) -> None:
        ui = self.ui
        trajectory = self.trajectory
        ui.radiusSpin.setValue(trajectory.radius_mm)
        self._structures = structures()
        fill_checklist(ui.avoidList, [(structure.name, structure.is_avoided(case)) for structure in self._structures])
        for control in (ui.avoidLabel, ui.avoidList):
            control.setVisible(bool(self._structures))
        if exam.work.plan and trajectory.is_just_opened:
            trajectory.mark_stale()
            if self.logic.worker.environment.is_ready:
                self.logic.planner.assess()
        assessment = trajectory.assessment
        ui.planLabel.setText("\n".join(assessment.describe()) if assessment else "")
        ui.planStaleLabel.setVisible(trajectory.is_stale(exam))
        note = assessment.note if assessment else ""
        # The atlas's note stands once: under the location if there is one, and else here.
        atlas_note = "" if location.lines(case) else ATLAS_NOTE
        ui.noteLabel.setText(f"{note.removesuffix(ATLAS_NOTE)} {atlas_note}".strip())

    def _refresh_biopsy(self, exam: Exam) -> None:
        ui = self.ui
        if self._suggestion and self._suggestion.anatomy != anatomy_key(exam):
            self._suggestion = None
        ui.entryCombo.setVisible(bool(self._suggestion))
        lines: list[str] = []
        if self._suggestion:
            biopsy = self._suggestion.biopsy
            rank = ui.entryCombo.currentIndex
            # A chosen entry's clearances stand in the assessment below.
            lines = [biopsy.describe_target(), *biopsy.entries[rank - 1].merits] if rank else biopsy.describe()
            lines.append(STARTING_POINT)
        ui.biopsyLabel.setText("\n".join(lines))
