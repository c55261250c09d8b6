"""Write a result's report as HTML and PDF, with its measurements and features; sign it; make it ready for a PACS."""

import datetime
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from bratskit.base.errors import BratsError
from bratskit.cli.exams import add_exam_argument, exam_from
from bratskit.cli.printing import print_warnings
from bratskit.cli.survival import add_patient_options, with_patient_options

if TYPE_CHECKING:
    from bratskit.exam.exam import Exam
    from bratskit.report.course import Course
    from bratskit.report.report import Report


def add_report_options(parser: ArgumentParser) -> None:
    """For every command that writes an exam's report."""
    add_patient_options(parser)
    text = "a name or ID for the report's head; it has none otherwise"
    parser.add_argument("--label", default="", metavar="TEXT", help=text)
    text = "the day of the scan, where no DICOM header gives it"
    parser.add_argument("--date", type=datetime.date.fromisoformat, metavar="YYYY-MM-DD", help=text)


def with_report_options(exam: "Exam", arguments: Namespace) -> "Exam":
    """The exam with the patient's facts and the date from the command line."""
    return replace(with_patient_options(exam, arguments), date=arguments.date or exam.date)


def add_reader_options(parser: ArgumentParser) -> None:
    """For commands that come after a reader has seen the result."""
    group = parser.add_argument_group("the reader", "A result keeps these, and they hold until its numbers change.")
    group.add_argument("--impression", metavar="TEXT", help="your own, in place of the draft; '' restores the draft")
    group.add_argument("--reader", metavar="NAME", help="sign the report with this name")
    text = "the day of that signature, if not today"
    group.add_argument("--signed-on", type=datetime.date.fromisoformat, metavar="YYYY-MM-DD", help=text)

    group = parser.add_argument_group("studies that came from DICOM")
    group.add_argument("--identity", action="store_true", help="show the patient's name, ID and birth date")
    text = "also write the measurements (TID 1500), key images and PDF as DICOM, with the patient's identity"
    group.add_argument("--pacs", type=Path, metavar="FOLDER", help=text)
    group.add_argument("--dicom", type=Path, metavar="FOLDER", help="where the study's files are, if they have moved")


def with_reader_options(exam: "Exam", arguments: Namespace, course: "Course | None" = None) -> "Exam":
    """The exam with the impression and the signature from the command line. Call it after every other change."""
    from bratskit.exam.signing import signed, with_impression

    if arguments.signed_on and arguments.reader is None:
        raise BratsError("--signed-on is the day of a signature, and needs --reader.")
    if arguments.impression is not None:
        exam = with_impression(exam, arguments.impression, course)
    if arguments.reader is not None:
        exam = signed(exam, arguments.reader, arguments.signed_on, course)
    return exam


def add_arguments(parser: ArgumentParser) -> None:
    add_exam_argument(parser)
    text = "a new result folder for it all; a mask from elsewhere needs one"
    parser.add_argument("-o", "--output", type=Path, metavar="OUT", help=text)
    text = "replace a result in OUT, with any edits in it, and an earlier DICOM report"
    parser.add_argument("--overwrite", action="store_true", help=text)
    add_report_options(parser)
    add_reader_options(parser)


def run(arguments: Namespace) -> None:
    from bratskit.exam.reporting import report_of
    from bratskit.storage.layout import REPORT
    from bratskit.storage.result_folder import result_folder_of
    from bratskit.storage.result_saving import check_can_save

    exam = exam_from(arguments)
    folder = arguments.output or result_folder_of(arguments.segmentation or arguments.result)
    if not folder:
        raise BratsError("A mask from elsewhere has no result folder yet. Name one for its report with -o.")
    check_can_save(folder, overwrite=arguments.overwrite or not arguments.output)
    exam = with_reader_options(with_report_options(exam, arguments), arguments)
    report = report_of(exam, arguments.label, arguments.estimator, identity=arguments.identity, dicom=arguments.dicom)
    # This has the most reasons to refuse, so it comes before anything else is written.
    if arguments.pacs:
        print(report.save_dicom(arguments.pacs, dicom=arguments.dicom, overwrite=arguments.overwrite))
    _write_folder(exam, report, folder, arguments)
    print(f"Wrote {folder / REPORT}.")


def _write_folder(exam: "Exam", report: "Report", folder: Path, arguments: Namespace) -> None:
    from bratskit.cli.segment import print_summary
    from bratskit.cohort.results import take_in_report
    from bratskit.storage.dossier import update_dossier, write_dossier
    from bratskit.storage.result_saving import save_result

    if not arguments.output:
        notes = update_dossier(exam, folder, estimator=arguments.estimator, report=report)
        print_warnings([*exam.warnings, *notes])
        take_in_report(exam, report, folder, notes)
        return

    def write_the_rest(staged: Path) -> None:
        print_warnings(write_dossier(exam, staged, report=report))

    save_result(exam, folder, overwrite=arguments.overwrite, also_write=write_the_rest)
    print_summary(exam, folder)
