"""The 3D scene and the trajectory."""

from pathlib import Path

import qt
import SimpleITK as sitk
from slicer.i18n import tr as _

from bratskit.analysis.planning import describe_trajectory
from bratskit.segmentation.labels import Region
from BratsSegmenterLib.controls import fill_checklist, fill_combo, select, ticked_rows
from BratsSegmenterLib.panels.correct import region_names
from BratsSegmenterLib.panels.panel import Panel
from BratsSegmenterLib.scene import planning, views
from BratsSegmenterLib.scene.case import Case
from BratsSegmenterLib.scene.obstacles import Structure, structures


class PlanPanel(Panel):
    def setup(self) -> None:
        ui, on = self.ui, self.host.on
        self._structures: list[Structure] = []
        fill_combo(ui.marginCombo, region_names())
        for signal in (ui.marginCombo.activated, ui.marginSpin.valueChanged, ui.radiusSpin.valueChanged):
            on(signal, self._store_options)
        on(ui.sceneButton.clicked, self._build_scene)
        on(ui.placeButton.clicked, self._place)
        on(ui.avoidList.itemChanged, self._mark_avoided)
        on(ui.assessButton.clicked, lambda: self.trajectory.assess(ui.radiusSpin.value))
        on(ui.followBox.toggled, self._follow)
        on(ui.depthSlider.valueChanged, self._follow)
        on(ui.exportPlanButton.clicked, self._export)

    @property
    def trajectory(self) -> planning.Trajectory:
        return planning.Trajectory(self.logic.current_case())

    def _store_options(self) -> None:
        ui, parameters = self.ui, self.logic.parameters
        parameters["margin_region"], parameters["margin_mm"] = ui.marginCombo.currentData, ui.marginSpin.value
        parameters["radius_mm"] = ui.radiusSpin.value

    def _build_scene(self) -> None:
        planning.build_scene(
            self.logic.current_case(), Region[self.ui.marginCombo.currentData.upper()], self.ui.marginSpin.value
        )

    def _place(self) -> None:
        self.trajectory.start_placing()
        self.host.say(_("Click the entry, then the target."))

    def _mark_avoided(self) -> None:
        ticked = ticked_rows(self.ui.avoidList)
        for row, structure in enumerate(self._structures):
            structure.set_avoided(row in ticked)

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
            self.trajectory.export(Path(path), self.ui.radiusSpin.value)
            self.host.say(_("Wrote {path}.").format(path=path))

    def refresh(self, case: Case, mask: sitk.Image) -> None:
        ui, parameters, plan = self.ui, self.logic.parameters, self.trajectory.plan
        select(ui.marginCombo, parameters["margin_region"])
        ui.marginSpin.setValue(parameters["margin_mm"])
        ui.radiusSpin.setValue(parameters["radius_mm"])
        self._structures = structures()
        fill_checklist(ui.avoidList, ((structure.name, structure.is_avoided) for structure in self._structures))
        ui.marginStaleLabel.setVisible(planning.margin_is_stale(case, mask))
        ui.planStaleLabel.setVisible(self.trajectory.is_stale(mask, parameters["radius_mm"]))
        ui.planLabel.setText("\n".join(describe_trajectory(plan)) if plan else "")
