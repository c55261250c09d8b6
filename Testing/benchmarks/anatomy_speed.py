"""The time to locate a tumor and to suggest a biopsy, through each interface.

python -m Testing.benchmarks.anatomy_speed commands RESULT
python -m Testing.benchmarks.anatomy_speed python RESULT
python -m Testing.benchmarks.anatomy_speed slicer RESULT    (needs slicer-core, and so Python 3.12)

Give it a result of `bratskit segment`, which holds no fitted atlas, to time the fit as well.
"""

import sys
from pathlib import Path

sys.path[:0] = [str(Path(__file__).parents[2] / name) for name in ("BratsSegmenter", "BratsSurvival")]

import bratskit
from Testing.benchmarks.rows import print_time
from Testing.benchmarks.timing import processor, timed_call, timed_process


def commands(result):
    for name, *options in (["locate"], ["plan", "--biopsy"]):
        seconds, _ = timed_process("bratskit", name, result, *options, repeats=3)
        print_time(" ".join(["bratskit", name, *options]), seconds)


def in_python(result):
    exam = bratskit.load_result(result)
    print_time("exam.locate(), with the fit", timed_call(exam.locate, 1))
    print_time("exam.suggest_biopsy()", timed_call(exam.suggest_biopsy, 1))


def in_slicer(result):
    from Testing.slicer_modules.desktop.application import Application
    from Testing.slicer_modules.user import click

    application = Application()
    widget = application.select("BratsSegmenter")
    click(widget, widget.segment.ui.openResultButton, pick=Path(result))
    for button in (widget.plan.ui.locateButton, widget.plan.ui.biopsyButton, widget.plan.ui.sceneButton):
        print_time(button.text, timed_call(lambda button=button: click(widget, button), 1))
    application.reset()


if __name__ == "__main__":
    print(processor())
    {"commands": commands, "python": in_python, "slicer": in_slicer}[sys.argv[1]](sys.argv[2])
