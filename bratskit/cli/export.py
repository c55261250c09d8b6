"""Export a result's mask as DICOM SEG or RTSTRUCT, which carry the patient's identity, or as STL surfaces."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bratskit.base.choices import DEFAULT_EXPORT_NAMES, ExportFormat
from bratskit.cli.options import add_result_argument


def add_arguments(parser: ArgumentParser) -> None:
    add_result_argument(parser)
    parser.add_argument("--format", type=ExportFormat, choices=list(ExportFormat), required=True)
    parser.add_argument("-o", "--output", type=Path, help="a file, or for STL a folder (default: inside RESULT)")
    parser.add_argument(
        "--dicom", type=Path, metavar="FOLDER", help="where the study's DICOM files are, if they have moved"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier export")


def run(arguments: Namespace) -> None:
    from bratskit.exam.exporting import export_result
    from bratskit.storage.result_folder import load_result

    output = arguments.output or arguments.result / DEFAULT_EXPORT_NAMES[arguments.format]
    result = load_result(arguments.result, with_aligned=False)
    print(export_result(result, arguments.format, output, dicom=arguments.dicom, overwrite=arguments.overwrite))
