"""Export a result's structures and plan: as DICOM, which carries the patient's identity, as STL, or as markups."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bratskit.base.choices import DEFAULT_EXPORT_NAMES, ExportFormat
from bratskit.cli.exams import add_exam_argument, exam_from, folder_from


def add_arguments(parser: ArgumentParser) -> None:
    add_exam_argument(parser)
    parser.add_argument("--format", type=ExportFormat, choices=list(ExportFormat), required=True)
    parser.add_argument(
        "-o", "--output", type=Path, help="a file, or for stl and burnt-in a folder (default: inside RESULT)"
    )
    parser.add_argument(
        "--structures",
        nargs="+",
        metavar="KEY",
        help="all, or any of necrosis, edema, enhancing, core, whole, margin, trajectory and segment-NAME "
        "(default: the tumor, and all that the reader has drawn or planned)",
    )
    parser.add_argument(
        "--dicom", type=Path, metavar="FOLDER", help="where the study's DICOM files are, if they have moved"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier export")


def run(arguments: Namespace) -> None:
    output = arguments.output or folder_from(arguments) / DEFAULT_EXPORT_NAMES[arguments.format]
    # With the aligned images comes the brain's 1 mm mask, at which a margin ends.
    exam = exam_from(arguments, with_aligned=True)
    message = exam.export(
        arguments.format, output, structures=arguments.structures, dicom=arguments.dicom, overwrite=arguments.overwrite
    )
    print(message)
