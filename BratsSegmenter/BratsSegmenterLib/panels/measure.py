"""RANO diameters."""

from typing import Any

from slicer.i18n import tr as _

from bratskit.analysis.measurements import Measurements
from bratskit.base.choices import Basis, Plane
from bratskit.exam.exam import Exam
from bratskit.report.wording import size_words, volume_words
from BratsSegmenterLib.controls import basis_names, fill_checklist, fill_combo, select, ticked_rows
from BratsSegmenterLib.panels.panel import Panel
from BratsSegmenterLib.scene import course, measuring, views
from BratsSegmenterLib.scene.case import Case

_LESIONS_LISTED = 30


class MeasurePanel(Panel):
    def setup(self) -> None:
        ui = self.ui
        on = self.host.on
        fill_combo(ui.planeCombo, {Plane.AXIAL: _("Axial"), Plane.CORONAL: _("Coronal"), Plane.SAGITTAL: _("Sagittal")})
        fill_combo(ui.basisCombo, basis_names())
        on(ui.planeCombo.activated, lambda: self._choose(plane=ui.planeCombo.currentData))
        on(ui.basisCombo.activated, lambda: self._choose(basis=ui.basisCombo.currentData))
        on(ui.lesionList.itemChanged, lambda: self._choose(targets=[row + 1 for row in ticked_rows(ui.lesionList)]))
        on(ui.lesionList.itemClicked, self._jump)
        on(ui.resetButton.clicked, lambda: measuring.reset(self.logic.current_case()))

    def _choose(self, **choices: Any) -> None:
        exam = self.logic.exam(with_aligned=False).with_choices(**choices)
        exam.measure()  # A choice that cannot be measured is refused before it is kept.
        measuring.choose(self.logic.current_case(), exam.work.measuring)

    def _jump(self) -> None:
        if self.ui.lesionList.currentRow >= 0:
            views.jump_to(self.measurements.lesions[self.ui.lesionList.currentRow].long.mean(0))

    def refresh(self, case: Case, exam: Exam) -> None:
        found = self.measurements = exam.measure()
        measuring.show_measurements(case, found)
        numbers = range(1, min(len(found.lesions), _LESIONS_LISTED) + 1)
        fill_checklist(self.ui.lesionList, [_row(found, number) for number in numbers])
        select(self.ui.planeCombo, found.plane)
        select(self.ui.basisCombo, found.basis)
        self.ui.sumLabel.setText(_summary(found))
        self.ui.numberingLabel.setVisible(len(course.up_to(case)) > 1)


def _summary(found: Measurements) -> str:
    if not found.lesions:
        return _("There is no lesion of this kind.")
    sums = {
        Basis.ENHANCING: _("The sum of the products of the enhancing targets' diameters is {total:.0f} mm²."),
        Basis.FLAIR: _("The sum of the products of the FLAIR targets' diameters is {total:.0f} mm²."),
    }
    sentences = [sums[kind].format(total=total) for kind, total in found.sums_mm2.items() if total]
    if not found.targets:
        sentences.append(_("No lesion is a target."))
    if found.measurable and not found.targets_by_hand and not found.targets:
        sentences.append(_("A rim without a measurable nodule becomes one only if you tick it."))
    if len(found.lesions) > _LESIONS_LISTED:
        sentences.append(_("The largest of {count} lesions are listed.").format(count=len(found.lesions)))
    return " ".join(sentences)


def _row(found: Measurements, number: int) -> tuple[str, bool | None]:
    lesion = found.lesions[number - 1]
    sides = {"left": _("left"), "right": _("right"), "both": _("bilateral")}
    side = sides.get(found.side_of(lesion) or "")
    facts = (size_words(lesion), volume_words(lesion.volume_ml), side, found.notes_on(number))
    is_ticked = number in found.targets if number in found.measurable else None
    return f"{number}. {', '.join(fact for fact in facts if fact)}", is_ticked
