"""RANO diameters and follow-up."""

from typing import Any

import qt
import SimpleITK as sitk
from slicer.i18n import tr as _

from bratskit.analysis.measurements import lesion_notes
from bratskit.base.choices import Basis, Plane
from bratskit.segmentation.stored import mask_digest
from BratsSegmenterLib.controls import fill_checklist, fill_combo, select, ticked_rows
from BratsSegmenterLib.panels.panel import Panel
from BratsSegmenterLib.scene import measuring, nodes, views
from BratsSegmenterLib.scene.case import Case

_LESIONS_LISTED = 30


class MeasurePanel(Panel):
    def setup(self) -> None:
        ui, on = self.ui, self.host.on
        self._compared: tuple[str, bool] | None = None
        fill_combo(ui.planeCombo, {Plane.AXIAL: _("Axial"), Plane.CORONAL: _("Coronal"), Plane.SAGITTAL: _("Sagittal")})
        on(
            ui.planeCombo.activated,
            lambda: nodes.remember(self.logic.current_case().node, "Plane", ui.planeCombo.currentData),
        )
        on(ui.lesionList.itemChanged, self._choose_targets)
        on(ui.lesionList.itemClicked, self._jump)
        on(ui.resetButton.clicked, self._reset)
        on(ui.baselineButton.clicked, lambda: self._browse(ui.baselineEdit))
        on(ui.nadirButton.clicked, lambda: self._browse(ui.nadirEdit))
        on(ui.compareButton.clicked, self._compare, needs_worker=True)

    def _choose_targets(self) -> None:
        measuring.choose_targets(
            self.logic.current_case(), self.measurements, [row + 1 for row in ticked_rows(self.ui.lesionList)]
        )

    def _jump(self) -> None:
        if self.ui.lesionList.currentRow >= 0:
            views.jump_to(self.measurements.lesions[self.ui.lesionList.currentRow].long.mean(0))

    def _reset(self) -> None:
        measuring.reset_lines(self.logic.current_case())
        measuring.choose_targets(self.logic.current_case(), self.measurements, None)

    def _browse(self, edit: Any) -> None:
        edit.setText(
            qt.QFileDialog.getExistingDirectory(self.host.parent, _("An earlier result's folder")) or edit.text
        )

    def _compare(self) -> None:
        if not self.ui.baselineEdit.text:
            return self.host.say(_("Choose the baseline's result folder first."), is_error=True)
        case = self.logic.current_case()
        state = self._state(case, case.mask())

        def show(lines: list[str]) -> None:
            self._compared = state
            self.ui.comparisonLabel.setText("\n".join(lines))

        return self.logic.compare(self.ui.baselineEdit.text, self.ui.nadirEdit.text or None, show)

    @staticmethod
    def _state(case: Case, mask: sitk.Image) -> tuple[str, bool]:
        return mask_digest(mask), case.is_reviewed(mask)

    def refresh(self, case: Case, mask: sitk.Image) -> None:
        found = self.measurements = measuring.update_measurements(case, mask)
        records = [found.lesion_record(number + 1) for number in range(min(len(found.lesions), _LESIONS_LISTED))]
        row = _("{number}. {long_diameter_mm} x {perpendicular_diameter_mm} mm, {volume_ml:.2f} mL, {side}  {notes}")
        fill_checklist(
            self.ui.lesionList,
            ((row.format(notes=lesion_notes(r), **r), r["target"] if r["measurable"] else None) for r in records),
        )
        select(self.ui.planeCombo, found.plane)
        self.ui.sumLabel.setText(
            _("Sum of the ticked targets' products: {total:.0f} mm². {count} {basis} lesion(s) in all.").format(
                total=found.sum_of_products_mm2,
                count=len(found.lesions),
                basis="FLAIR" if found.basis is Basis.FLAIR else _("enhancing"),
            )
        )
        if self._compared and self._compared != self._state(case, mask):
            self._compared = None
            self.ui.comparisonLabel.setText(_("The mask has changed. Compare again."))
