"""Fit the small model that checks which sequence an image looks like."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from training.commands.prepare import add_data_arguments


def add_arguments(parser: ArgumentParser) -> None:
    add_data_arguments(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="JSON")


def run(arguments: Namespace) -> None:
    from bratskit.base.files import staged_file
    from training.appearance import fit_appearance
    from training.cases import find_cases

    with staged_file(arguments.output) as path:
        fit_appearance(find_cases(arguments.data), path)
