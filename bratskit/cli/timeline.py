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
    from bratskit.timeline.timeline import Timeline

_OWN_DATE = "-"


def add_arguments(parser: ArgumentParser) -> None:
    text = "result folders, or mask files beside their studies; from the earliest on, unless all are dated"
    parser.add_argument("results", type=Path, nargs="+", metavar="RESULT", help=text)
    text = "a folder for the report, the tables, the chart and the map of change"
    parser.add_argument("-o", "--output", type=Path, metavar="OUT", help=text)
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier timeline in OUT")
    group = parser.add_argument_group("dates, as YYYY-MM-DD", "Each replaces what the results hold.")
    group.add_argument("--dates", nargs="+", metavar="DAY", help=f"one for each result; {_OWN_DATE} keeps its own")
    group.add_argument("--surgery", nargs="*", metavar="DAY", help="the days of resections")
    group.add_argument("--radiotherapy-end", nargs="*", metavar="DAY", help="the last days of radiotherapy")
    group.add_argument("--save", action="store_true", help="keep the dates, the plane and the basis in the results")
    add_judging_options(parser)
    text = "a name or ID for the report's head; it has none otherwise"
    parser.add_argument("--label", default="", metavar="TEXT", help=text)
    add_reader_options(parser)


def run(arguments: Namespace) -> None:
    from bratskit.storage.timeline_folder import check_can_save_timeline

    if arguments.output:
        check_can_save_timeline(arguments.output, arguments.overwrite)
    elif arguments.reader or arguments.impression or arguments.pacs:
        raise BratsError("The reader's options are for the report. Name a folder for it with -o.")
    folders = _result_folders(arguments.results) if arguments.save else []
    timeline = _timeline(arguments)
    if arguments.output:
        _write(timeline, arguments)
    if arguments.save:
        _save_work(timeline, folders)
    if arguments.json:
        print_json(timeline.as_json())
        return
    print_timeline(timeline)
    if arguments.output:
        print(f"Wrote {arguments.output}. {DISCLAIMER}")


def _timeline(arguments: Namespace) -> "Timeline":
    from bratskit.timeline.timeline import Timeline

    return Timeline(
        [open_exam(result, arguments, with_aligned=False) for result in arguments.results],
        dates=arguments.dates and [None if day == _OWN_DATE else day for day in arguments.dates],
        surgery=arguments.surgery,
        radiotherapy_end=arguments.radiotherapy_end,
        no_other_surgery=no_other_surgery(arguments),
        basis=arguments.basis,
        plane=arguments.plane,
        images_of=lambda position: open_exam(arguments.results[position], arguments),
    )


def _result_folders(results: list[Path]) -> list[Path]:
    from bratskit.storage.result_folder import result_folder_of

    folders = []
    for result in results:
        if not (folder := result_folder_of(result)):
            raise BratsError(f"{result} is not a result folder, so nothing can be stored in it.")
        folders.append(folder)
    return folders


def _write(timeline: "Timeline", arguments: Namespace) -> None:
    from bratskit.exam.reporting import report_of
    from bratskit.storage.timeline_folder import save_timeline

    course = timeline.course()
    exam = with_reader_options(timeline.latest_exam(), arguments, course)
    report = report_of(exam, arguments.label, course=course, identity=arguments.identity, dicom=arguments.dicom)
    if arguments.pacs:
        print(report.save_dicom(arguments.pacs, dicom=arguments.dicom, overwrite=arguments.overwrite))
    save_timeline(timeline, arguments.output, overwrite=arguments.overwrite, report=report)


def _save_work(timeline: "Timeline", folders: list[Path]) -> None:
    from bratskit.storage.result_saving import save_work

    for exam, position in zip(timeline.exams, timeline.order, strict=True):
        save_work(exam, folders[position])


def print_timeline(timeline: "Timeline") -> None:
    from bratskit.timeline.wording import exam_table, latest_findings, lesion_table, notes_on, treatment_in_words

    for table in (exam_table(timeline), lesion_table(timeline.visits)):
        print_table(table.headings, table.rows)
        print()
    verdicts = [f"{visit.name}: {visit.verdict}" for visit in timeline.visits]
    print(*treatment_in_words(timeline), *verdicts, "", *latest_findings(timeline), *notes_on(timeline), sep="\n")
