"""The report's time through each interface: python -m Testing.benchmarks.report RESULT [--slicer]

RESULT is a folder from `segment --keep-aligned`. It is copied, and left as it is.
"""

import shutil
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

import bratskit
from Testing.benchmarks.rows import print_time
from Testing.benchmarks.timing import processor, timed_call, timed_process
from Testing.support.data import REPOSITORY

_RUNS = 3


def command_line(result):
    print_time("`bratskit report`, which fits the atlas", *timed_process("bratskit", "report", result))
    signing = ("bratskit", "report", result, "--reader", "Dr A. Reader")
    print_time("`bratskit report --reader`, after that", *timed_process(*signing, repeats=_RUNS))


def python(result, output):
    exam = bratskit.load_result(result)
    print_time("Python: the PDF, first", timed_call(lambda: exam.report().save(output), 1))
    print_time("Python: the PDF, again", timed_call(lambda: exam.report().save(output), _RUNS))


def in_slicer(result, output):
    """Of a result that has a report, as `run` leaves it."""
    timed_process("bratskit", "report", result)
    sys.path[:0] = [str(REPOSITORY / name) for name in ("BratsSegmenter", "BratsSurvival")]
    from Testing.slicer_modules.desktop.application import Application
    from Testing.slicer_modules.user import click, settle

    application = Application()
    widget = application.select("BratsSegmenter")
    click(widget, widget.segment.ui.openResultButton, pick=result)
    ui = widget.export.ui
    ui.readerEdit.setText("Dr A. Reader")
    print_time("Slicer: the draft, first", timed_call(lambda: click(widget, ui.draftButton), 1))
    print_time("Slicer: Sign", timed_call(lambda: click(widget, ui.signButton), _RUNS))
    print_time("Slicer: the PDF", timed_call(lambda: click(widget, ui.reportButton, pick=output), _RUNS))
    print_time("Slicer: the panel's refresh, once signed", timed_call(widget.refresh, _RUNS))
    settle(widget)
    application.reset()


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("result", type=Path)
    parser.add_argument("--slicer", action="store_true", help="time the Export tab, which needs slicer-core")
    options = parser.parse_args()
    print(processor())
    with TemporaryDirectory() as folder:
        copy = shutil.copytree(options.result, Path(folder, "result"))
        if options.slicer:
            in_slicer(copy, Path(folder, "report.pdf"))
        else:
            python(copy, Path(folder, "report.pdf"))
            command_line(copy)
