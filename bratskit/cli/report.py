"""Write a result's report, measurements and features again, from its mask as last saved."""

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


def add_report_options(parser: ArgumentParser) -> None:
    add_patient_options(parser)
    text = "a name or ID for the report's title; it has none otherwise"
    parser.add_argument("--label", default="", metavar="TEXT", help=text)
    text = "the day of the scan, where no DICOM header gives it"
    parser.add_argument("--date", type=datetime.date.fromisoformat, metavar="YYYY-MM-DD", help=text)


def with_report_options(exam: "Exam", arguments: Namespace) -> "Exam":
    return replace(with_patient_options(exam, arguments), date=arguments.date or exam.date)


def add_arguments(parser: ArgumentParser) -> None:
    add_exam_argument(parser)
    text = "a new result folder for it all; a mask from elsewhere needs one"
    parser.add_argument("-o", "--output", type=Path, metavar="OUT", help=text)
    parser.add_argument("--overwrite", action="store_true", help="replace a result in OUT, and any edits in it")
    add_report_options(parser)
    parser.set_defaults(brats2023=False)


def run(arguments: Namespace) -> None:
    from bratskit.cli.run import save_everything
    from bratskit.storage.dossier import update_dossier
    from bratskit.storage.layout import REPORT
    from bratskit.storage.result_folder import result_folder_of

    exam = exam_from(arguments)
    if arguments.output:
        save_everything(exam, arguments)
        return
    folder = result_folder_of(arguments.segmentation or arguments.result)
    if not folder:
        raise BratsError("A mask from elsewhere has no result folder yet. Name one for its report with -o.")
    exam = with_report_options(exam, arguments)
    print_warnings([*exam.warnings, *update_dossier(exam, folder, arguments.label, arguments.estimator)])
    print(f"Wrote {folder / REPORT}.")
