"""Export a result's mask as DICOM SEG or RTSTRUCT, which carry the patient's identity, or as STL surfaces."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bratskit.base.choices import DEFAULT_EXPORT_NAMES, ExportFormat
from bratskit.cli.exams import add_exam_argument, exam_from, folder_from


def add_arguments(parser: ArgumentParser) -> None:
    add_exam_argument(parser)
    parser.add_argument("--format", type=ExportFormat, choices=list(ExportFormat), required=True)
    parser.add_argument("-o", "--output", type=Path, help="a file, or for STL a folder (default: inside RESULT)")
    parser.add_argument(
        "--dicom", type=Path, metavar="FOLDER", help="where the study's DICOM files are, if they have moved"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier export")


def run(arguments: Namespace) -> None:
    output = arguments.output or folder_from(arguments) / DEFAULT_EXPORT_NAMES[arguments.format]
    exam = exam_from(arguments, with_aligned=False)
    print(exam.export(arguments.format, output, dicom=arguments.dicom, overwrite=arguments.overwrite))
