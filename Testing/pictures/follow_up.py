"""The pictures of docs/follow-up.md, from the demo's course. This needs slicer-core.

PYTHONPATH=BratsSegmenter:BratsSurvival python -m Testing.pictures.follow_up demo/timeline
"""

import sys
from pathlib import Path

from BratsSegmenterLib.scene.views import COMPARISON_VIEWS
from Testing.pictures import screens
from Testing.slicer_modules.desktop.application import Application
from Testing.slicer_modules.user import click, settle


def main(patient):
    application = Application()
    widget = application.select("BratsSegmenter")
    ui = widget.follow_up.ui
    widget.ui.tabs.setCurrentWidget(widget.ui.followupTab)
    settle(widget)
    click(widget, ui.openPatientButton, pick=patient)
    click(widget, ui.compareButton)
    views = [screens.slice_view(name, 300, 190) for name in COMPARISON_VIEWS]
    screens.save(screens.beside(*views), "side-by-side")
    screens.save(screens.panel(widget, only_tabs=True), "follow-up")
    application.reset()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
