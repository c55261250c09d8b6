"""Follow one patient through any number of results: numbered lesions, growth, and a RANO 2.0 verdict for each."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from bratskit.base.choices import DISCLAIMER
from bratskit.base.errors import BratsError
from bratskit.cli.exams import open_exam
from bratskit.cli.judging import add_judging_options, no_other_surgery
from bratskit.cli.printing import print_json, print_table
from bratskit.cli.report import add_reader_options, with_reader_options

if TYPE_CHECKING:
    from bratskit.exam.exam import Exam
    from bratskit.timeline.timeline import Timeline

_OWN_DATE = "-"


def add_arguments(parser: ArgumentParser) -> None:
    text = "results, a folder of them, or mask files beside their studies; the earliest first, unless all are dated"
    parser.add_argument("results", type=Path, nargs="+", metavar="RESULT", help=text)
    text = "a folder for the report, the tables, the chart and the map of change"
    parser.add_argument("-o", "--output", type=Path, metavar="OUT", help=text)
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier timeline in OUT")
    group = parser.add_argument_group("dates, as YYYY-MM-DD", "Each replaces what the results hold.")
    group.add_argument("--dates", nargs="+", metavar="DAY", help=f"one for each result; {_OWN_DATE} keeps its own")
    group.add_argument("--surgery", nargs="*", metavar="DAY", help="the days of resections")
    group.add_argument("--radiotherapy-end", nargs="*", metavar="DAY", help="the last days of radiotherapy")
    group.add_argument("--save", action="store_true", help="keep the dates, choices and signature in the results")
    add_judging_options(parser)
    text = "a name or ID for the report's head; it has none otherwise"
    parser.add_argument("--label", default="", metavar="TEXT", help=text)
    add_reader_options(parser)


def run(arguments: Namespace) -> None:
    from bratskit.storage.timeline_folder import check_can_save_timeline, results_in

    if arguments.output:
        check_can_save_timeline(arguments.output, arguments.overwrite)
    elif arguments.reader or arguments.impression or arguments.pacs:
        raise BratsError("The reader's options are for the report. Name a folder for it with -o.")
    results = [result for given in arguments.results for result in results_in(given)]
    folders = _result_folders(results) if arguments.save else []
    timeline = _timeline(results, arguments)
    exams = list(timeline.exams)
    if arguments.output:
        work = _write(timeline, arguments).work
        exams[-1] = exams[-1].with_work(impression=work.impression, signature=work.signature)
    if arguments.save:
        _save_work(exams, [folders[position] for position in timeline.order])
    if arguments.json:
        print_json(timeline.as_json())
        return
    print_timeline(timeline)
    if arguments.output:
        print(f"Wrote {arguments.output}. {DISCLAIMER}")


def _timeline(results: list[Path], arguments: Namespace) -> "Timeline":
    from bratskit.timeline.timeline import Timeline

    return Timeline(
        [open_exam(result, arguments, with_aligned=False) for result in results],
        dates=arguments.dates and [None if day == _OWN_DATE else day for day in arguments.dates],
        surgery=arguments.surgery,
        radiotherapy_end=arguments.radiotherapy_end,
        no_other_surgery=no_other_surgery(arguments),
        basis=arguments.basis,
        plane=arguments.plane,
        images_of=lambda position: open_exam(results[position], arguments),
    )


def _result_folders(results: list[Path]) -> list[Path]:
    from bratskit.storage.result_folder import result_folder_of

    folders = []
    for result in results:
        if not (folder := result_folder_of(result)):
            raise BratsError(f"{result} is not a result folder, so nothing can be stored in it.")
        folders.append(folder)
    return folders


def _write(timeline: "Timeline", arguments: Namespace) -> "Exam":
    """Returns the exam that was reported, with any impression and signature."""
    from bratskit.exam.reporting import report_of
    from bratskit.storage.timeline_folder import save_timeline

    course = timeline.course()
    exam = with_reader_options(timeline.latest_exam(), arguments, course)
    report = report_of(exam, arguments.label, course=course, identity=arguments.identity, dicom=arguments.dicom)
    if arguments.pacs:
        print(report.save_dicom(arguments.pacs, dicom=arguments.dicom, overwrite=arguments.overwrite))
    save_timeline(timeline, arguments.output, overwrite=arguments.overwrite, report=report)
    return exam


def _save_work(exams: list["Exam"], folders: list[Path]) -> None:
    from bratskit.storage.result_saving import save_work

    for exam, folder in zip(exams, folders, strict=True):
        save_work(exam, folder)


def print_timeline(timeline: "Timeline") -> None:
    from bratskit.timeline.wording import exam_table, findings_of, lesion_table, notes_on, treatment_in_words

    for table in (exam_table(timeline), lesion_table(timeline.visits)):
        print_table(table.headings, table.rows)
        print()
    verdicts = [f"{visit.name}: {visit.verdict}" for visit in timeline.visits]
    print(*treatment_in_words(timeline), *verdicts, "", sep="\n")
    for index, resection in timeline.resections.items():
        is_in_the_findings = index == timeline.latest.index
        figures = [] if is_in_the_findings else resection.findings()
        print(f"After surgery, on {timeline.visits[index].name}:", *figures, *resection.notes, end="\n\n")
    print(*findings_of(timeline, timeline.latest), *notes_on(timeline), sep="\n")
