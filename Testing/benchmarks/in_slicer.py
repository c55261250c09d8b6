"""The Slicer logic on real MRML: python -m Testing.benchmarks.in_slicer dice CASES, or ... times STUDY"""

import sys
from functools import partial
from pathlib import Path

sys.path[:0] = [str(Path(__file__).parents[2] / name) for name in ("BratsSegmenter", "BratsSurvival")]

import numpy as np
import slicer

import bratskit
from BratsSegmenterLib.logic import SegmenterLogic
from BratsSegmenterLib.scene import reviewing
from BratsSegmenterLib.scene.patient import set_patient
from BratsSurvivalLib.logic import SurvivalLogic
from Testing.benchmarks.fast_path import dices
from Testing.benchmarks.rows import print_time
from Testing.benchmarks.sizes import click_point
from Testing.benchmarks.timing import timed_call
from Testing.slicer_modules.desktop.application import Application
from Testing.slicer_modules.user import load_volumes
from training.cases import find_cases


def finished(logic, start):
    start()
    logic.worker.wait()


def dice(folder):
    logic, scores = SegmenterLogic(), {model: [] for model in ("unet3d", "unet2d", "ensemble")}
    for case in find_cases(Path(folder)):
        slicer.mrmlScene.Clear()
        load_volumes(case.images)
        logic.guess_volumes()
        truth = case.truth()
        for model, rows in scores.items():
            logic.parameters["model"] = model
            finished(logic, logic.segment)
            rows.append(dices(logic.case.mask(), truth))
    for model, rows in scores.items():
        print(
            f"{model}, n = {len(rows)}, {[region.key for region in bratskit.Region]}:",
            np.nanmean(rows, axis=0).round(4),
        )
    logic.worker.stop()


def edit_and_refresh(widget):
    """One voxel changes, so that nothing that was worked out for the mask can be used again."""
    voxels = slicer.util.arrayFromSegmentInternalBinaryLabelmap(widget.logic.case.node, "enhancing")
    middle = voxels[len(voxels) // 2]
    middle.flat[(middle == bratskit.Label.ENHANCING).argmax()] = bratskit.Label.EDEMA
    widget._refresh_now()


def times(study):
    widget, survival = slicer.app.select("BratsSegmenter"), SurvivalLogic()
    logic = widget.logic
    finished(logic, lambda: logic.load_study(study))

    def row(name, action, repeats=3):
        print_time(name, timed_call(action, repeats))

    def mend_row(name):
        mend = partial(logic.mend, click_point(logic.case.mask()), None)
        row(name, partial(finished, logic, mend), 1)

    row("Apply, first", lambda: finished(logic, logic.segment), 1)
    row("Apply, again", lambda: finished(logic, logic.segment), 1)
    case = logic.case
    widget._refresh_now()
    row("the whole panel after an edit", lambda: edit_and_refresh(widget))
    row("review list", reviewing.Reviewing(case, lambda: None).find_places)
    mend_row("Mend, first")
    mend_row("Mend, again")
    row("3D scene", lambda: (logic.planner.show_in_3d(bratskit.Margin()), logic.worker.wait()), 1)
    survival.follow_segmenter()
    set_patient(case.node, bratskit.Patient(60))
    row("features and survival", lambda: finished(survival, survival.compute))
    mend_row("Mend, with the 3D scene on show")
    survival.worker.stop()
    slicer.app.reset()


if __name__ == "__main__":
    application = Application()
    {"dice": dice, "times": times}[sys.argv[1]](sys.argv[2])
