from typing import Any

from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import ScriptedLoadableModule

from BratsSurvivalLib.logic import SurvivalLogic
from BratsSurvivalLib.self_test import SurvivalTest
from BratsSurvivalLib.widget import SurvivalWidget


class BratsSurvival(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = _("Brats Survival")
        parent.categories = [translate("qSlicerAbstractCoreModule", "Quantification")]
        parent.dependencies = ["BratsSegmenter"]
        parent.contributors = ["The bratskit developers"]
        parent.helpText = _(
            "Computes a glioma's radiomic features and, for a newly diagnosed adult glioblastoma, a survival "
            "curve with its measured accuracy. Research software, not a medical device."
        )
        parent.acknowledgementText = _("Fitted on the public UPENN-GBM, UCSF-PDGM and BraTS cohorts.")


class BratsSurvivalWidget(SurvivalWidget):
    pass


class BratsSurvivalLogic(SurvivalLogic):
    pass


class BratsSurvivalTest(SurvivalTest):
    pass
