from pathlib import Path
from typing import Any

import slicer
from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import ScriptedLoadableModule

from BratsSegmenterLib.logic import SegmenterLogic
from BratsSegmenterLib.scene import views
from BratsSegmenterLib.self_test import SegmenterTest
from BratsSegmenterLib.widget import SegmenterWidget


class BratsSegmenter(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = _("Brats Segmenter")
        parent.categories = [translate("qSlicerAbstractCoreModule", "Segmentation")]
        parent.dependencies = ["Segmentations", "Markups", "Tables", "Terminologies"]
        parent.contributors = ["The bratskit developers"]
        parent.helpText = _(
            "Segments a glioma's edema, enhancing tumor and necrosis from FLAIR, T1, T1ce and T2; "
            "then helps to review, correct, measure and plan. Research software, not a medical device."
        )
        parent.acknowledgementText = _(
            "The networks follow Baid et al. and Kermi et al. (2018), and were fitted on BraTS data."
        )
        slicer.app.startupCompleted.connect(self._register)

    def _register(self) -> None:
        """Before any scene is opened, since a saved one may use both."""
        views.register_layout()
        terminology = Path(__file__).with_name("Resources") / "BratsSegments.term.json"
        slicer.modules.terminologies.logic().LoadTerminologyFromFile(str(terminology))


class BratsSegmenterWidget(SegmenterWidget):
    pass


class BratsSegmenterLogic(SegmenterLogic):
    pass


class BratsSegmenterTest(SegmenterTest):
    pass
