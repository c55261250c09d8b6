"""The 3D scene and the trajectory."""

from pathlib import Path

import qt
from slicer.i18n import tr as _

from bratskit.analysis.plan import Margin
from bratskit.analysis.planning import describe_trajectory
from bratskit.base.files import staged_file, write_json
from bratskit.exam.exam import Exam
from bratskit.segmentation.labels import Region
from BratsSegmenterLib.controls import fill_checklist, fill_combo, select, ticked_rows
from BratsSegmenterLib.panels.correct import region_names
from BratsSegmenterLib.panels.panel import Panel
from BratsSegmenterLib.scene import planning, views
from BratsSegmenterLib.scene.case import Case
from BratsSegmenterLib.scene.obstacles import SceneStructure, structures
from BratsSegmenterLib.scene.trajectory import Trajectory


class PlanPanel(Panel):
    def setup(self) -> None:
        ui = self.ui
        on = self.host.on
        self._structures: list[SceneStructure] = []
        fill_combo(ui.marginCombo, region_names())
        for signal in (ui.marginCombo.activated, ui.marginSpin.valueChanged):
            on(signal, self._change_margin)
        on(ui.radiusSpin.valueChanged, lambda: self.trajectory.set_radius(ui.radiusSpin.value))
        on(ui.sceneButton.clicked, self._build_scene)
        on(ui.placeButton.clicked, self._place)
        on(ui.avoidList.itemChanged, self._mark_avoided)
        on(ui.assessButton.clicked, lambda: self.trajectory.assess(self.logic.exam()))
        on(ui.followBox.toggled, self._follow)
        on(ui.depthSlider.valueChanged, self._follow)
        on(ui.exportPlanButton.clicked, self._export)

    @property
    def trajectory(self) -> Trajectory:
        return Trajectory(self.logic.current_case())

    def _change_margin(self) -> None:
        """The module keeps it for the next case; a case whose margin is on show follows at once."""
        self.logic.parameters["margin_region"] = self.ui.marginCombo.currentData
        self.logic.parameters["margin_mm"] = self.ui.marginSpin.value
        if self.logic.current_case().work.margin:
            self._build_scene()

    def _build_scene(self) -> None:
        case = self.logic.current_case()
        width_mm = self.ui.marginSpin.value
        margin = Margin(Region[self.ui.marginCombo.currentData.upper()], width_mm) if width_mm else None
        planning.build_scene(case, self.logic.exam().with_work(margin=margin))
        case.update_work(margin=margin)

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
        if path := qt.QFileDialog.getSaveFileName(
            self.host.parent, _("Export the trajectory"), "trajectory.json", "JSON (*.json)"
        ):
            with staged_file(Path(path)) as staged:
                write_json(staged, self.trajectory.assess(self.logic.exam()))
            self.host.say(_("Wrote {path}.").format(path=path))

    def refresh(self, case: Case, exam: Exam) -> None:
        ui = self.ui
        parameters = self.logic.parameters
        margin = exam.work.margin or Margin(Region[parameters["margin_region"].upper()], parameters["margin_mm"])
        select(ui.marginCombo, margin.region.key)
        ui.marginSpin.setValue(margin.width_mm)
        ui.radiusSpin.setValue(self.trajectory.radius_mm)
        self._structures = structures()
        fill_checklist(ui.avoidList, [(structure.name, structure.is_avoided(case)) for structure in self._structures])
        ui.marginStaleLabel.setVisible(planning.margin_is_stale(case, exam.labels))
        assessment = self.trajectory.assessment(exam)
        ui.planLabel.setText("\n".join(describe_trajectory(assessment)) if assessment else "")
        ui.planStaleLabel.setVisible(self.trajectory.is_stale(exam))
