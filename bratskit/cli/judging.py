"""The options of every command that gives a response category."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from bratskit.base.choices import Basis
from bratskit.cli.exams import add_mask_options
from bratskit.cli.options import add_json_option, add_plane_option, add_preparation_options


def add_judging_options(parser: ArgumentParser) -> None:
    add_mask_options(parser)
    add_preparation_options(parser)
    add_plane_option(parser)
    text = "default: the reader's, or else that of the measurable disease"
    parser.add_argument("--basis", type=Basis, choices=list(Basis), help=text)
    text = "whether there may have been surgery that is not marked; if not, a tumor that looks resected is judged"
    parser.add_argument("--other-surgery", action=BooleanOptionalAction, help=text)
    add_json_option(parser)


def no_other_surgery(arguments: Namespace) -> bool | None:
    return None if arguments.other_surgery is None else not arguments.other_surgery
