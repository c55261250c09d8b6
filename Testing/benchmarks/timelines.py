"""A timeline of 2 and of 20 exams, through each interface: python -m Testing.benchmarks.timelines CASE FOLDER [WAY...]

CASE is a labelled study, from which the exams are made once, into FOLDER. WAY is python, command or slicer. Each way is
timed in a fresh process, since alignments are kept. The last needs slicer-core.
"""

import datetime
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path[:0] = [str(Path(__file__).parents[2] / name) for name in ("BratsSegmenter", "BratsSurvival")]

import numpy as np

import bratskit
from Testing.benchmarks.rows import print_time
from Testing.benchmarks.timing import processor, timed_call, timed_process
from Testing.support.courses import real_course

COUNTS = (2, 20)


def make(case, folder):
    first = bratskit.Exam.from_study(case, bratskit.load_mask(next(case.glob("*seg*"))))
    for count in COUNTS:
        scales = 0.85 + 0.15 * np.cos(np.arange(count) / 3)
        for index, exam in enumerate(real_course(first, [(None, scale, 0, None) for scale in scales])):
            day = datetime.date(2024, 1, 8) + datetime.timedelta(weeks=8 * index)
            bratskit.save_result(replace(exam, date=day), folder / str(count) / f"exam-{index + 1}")


def row(patient, name, seconds):
    print_time(f"{patient.name} exams: {name}", seconds)


def in_python(patient):
    from bratskit.storage.timeline_folder import results_in

    exams = [bratskit.load_result(result, with_aligned=False) for result in results_in(patient)]
    row(patient, "Python: Timeline", timed_call(lambda: bratskit.Timeline(exams), 1))
    row(patient, "Python: Timeline, again", timed_call(lambda: bratskit.Timeline(exams), 1))


def by_command(patient):
    with TemporaryDirectory() as output:
        for name, options in (("timeline", []), ("timeline -o, with the report", ["-o", output])):
            seconds, peak_gb = timed_process("bratskit", "timeline", patient, *options)
            row(patient, f"command: {name} ({peak_gb:.2f} GB)", seconds)


def in_slicer(patient):
    from Testing.slicer_modules.desktop.application import Application
    from Testing.slicer_modules.user import click, settle

    application = Application()
    widget = application.select("BratsSegmenter")
    ui = widget.follow_up.ui
    widget.logic.worker.wait()
    widget.ui.tabs.setCurrentWidget(widget.ui.followupTab)

    def edit():
        widget.correct.editor.paint("enhancing", np.s_[70:74, 100:104, 100:104])
        settle(widget)

    row(patient, "Slicer: Open a patient", timed_call(lambda: click(widget, ui.openPatientButton, pick=patient), 1))
    assert ui.timelinePart.visible
    row(patient, "Slicer: the verdicts after an edit", timed_call(edit, 1))
    row(patient, "Slicer: a refresh of the tab", timed_call(widget.refresh))
    row(patient, "Slicer: side by side", timed_call(lambda: click(widget, ui.compareButton), 1))
    application.reset()


WAYS = {"python": in_python, "command": by_command, "slicer": in_slicer}


def main(case, folder, *ways):
    if not Path(folder).exists():
        make(Path(case), Path(folder))
    print(processor(), flush=True)
    for way in ways or WAYS:
        for count in COUNTS:
            subprocess.run([sys.executable, "-m", __spec__.name, way, Path(folder, str(count))], check=True)


if __name__ == "__main__":
    if sys.argv[1] in WAYS:
        WAYS[sys.argv[1]](Path(sys.argv[2]))
    else:
        main(*sys.argv[1:])
