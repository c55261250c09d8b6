from BratsSegmenterLib.self_test import PanelTest


class SurvivalTest(PanelTest):
    def runTest(self) -> None:
        self.setUp()
        self.test_features_and_survival_of_the_segmenters_result()

    def test_features_and_survival_of_the_segmenters_result(self) -> None:
        self.segment_synthetic_study()
        widget = self.open_module("BratsSurvival")
        widget.ui.ageSpin.setValue(60)
        self.click(widget, widget.ui.computeButton)
        self.assertTrue(widget.logic.result, widget.status.messageLabel.text)
        self.assertEqual(widget.logic.table.GetNumberOfRows(), 432)
        self.assertIn("300 days", widget.ui.estimateLabel.text)
        self.assertFalse(widget.ui.plotLabel.pixmap.isNull())
