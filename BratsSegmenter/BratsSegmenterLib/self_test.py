"""The test that runs inside desktop Slicer, from Reload and Test or from CI. It uses a synthetic study."""

import time
from typing import Any

import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleTest

from bratskit.analysis.scores import evaluate
from bratskit.study.synthetic import synthetic_case
from BratsSegmenterLib.scene.exams import add_exam
from BratsSegmenterLib.scene.geometry import add_volume
from BratsSegmenterLib.scene.views import is_comparing

_PATIENCE_S = 1800


class PanelTest(ScriptedLoadableModuleTest):
    def setUp(self) -> None:
        slicer.mrmlScene.Clear()

    def open_module(self, name: str) -> Any:
        slicer.util.selectModule(name)
        return slicer.util.getModuleWidget(name)

    def click(self, widget: Any, button: Any) -> None:
        """Click, and wait for the job and for the refresh after it. The first job may install the worker's packages."""
        button.click()
        deadline = time.monotonic() + _PATIENCE_S
        while not widget.is_settled:
            self.assertLess(time.monotonic(), deadline, "The job did not end.")
            slicer.app.processEvents()
            time.sleep(0.01)

    def segment_synthetic_study(self) -> Any:
        case = synthetic_case(scale=0.7, tumor_radius_mm=11)
        for sequence, image in case.study.images.items():
            add_volume(image, f"synthetic_{sequence}")
        widget = self.open_module("BratsSegmenter")
        self.click(widget, widget.segment.ui.applyButton)
        self.assertTrue(widget.logic.case, widget.status.messageLabel.text)
        for scores in evaluate(widget.logic.case.mask(), case.truth).values():
            self.assertGreater(scores.dice if scores else 0, 0.75)
        return widget


class SegmenterTest(PanelTest):
    def runTest(self) -> None:
        self.setUp()
        self.test_segment_correct_undo_and_plan()
        self.follow_up_the_result()

    def test_segment_correct_undo_and_plan(self) -> None:
        widget = self.segment_synthetic_study()
        self.assertEqual(widget.measure.ui.lesionList.count, 1)
        widget.correct.ui.sizeSlider.setValue(80)
        self.assertGreater(widget.logic.exam().changed_ml, 0)
        self.click(widget, widget.correct.ui.undoButton)
        self.assertEqual(widget.logic.exam().changed_ml, 0)
        self.click(widget, widget.correct.ui.nextButton)
        self.assertEqual(widget.correct.ui.placeList.currentRow, 0)
        self.click(widget, widget.plan.ui.sceneButton)
        self.assertEqual(widget.status.messageLabel.text, "")
        self.assertTrue(widget.logic.case.node.GetClosedSurfaceInternalRepresentation("edema").GetNumberOfCells())

    def follow_up_the_result(self) -> None:
        widget = slicer.util.getModuleWidget("BratsSegmenter")
        logic = widget.logic
        logic.case.set_reviewed(True)
        logic.follow_up.set_date("2024-04-02")
        earlier = add_exam(logic.exam(), {})
        logic.follow_up.set_date("2024-01-08", earlier)
        logic.follow_up.add(earlier)
        logic.worker.wait()
        widget.ui.tabs.setCurrentWidget(widget.ui.followupTab)
        ui = widget.follow_up.ui
        self.click(widget, ui.updateButton)
        self.click(widget, ui.compareButton)
        self.assertEqual(ui.examTable.item(1, 1).text(), "Stable disease")
        self.assertTrue(is_comparing())
        self.click(widget, ui.compareButton)
        self.assertEqual(widget.status.messageLabel.text, "")
