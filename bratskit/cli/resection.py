"""Measure what surgery has left: the residual tumor, the share resected, the RANO resect class, and the cavity."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bratskit.base.choices import DISCLAIMER
from bratskit.base.errors import BratsError
from bratskit.cli.exams import add_mask_options, open_exam
from bratskit.cli.options import add_json_option, add_preparation_options
from bratskit.cli.printing import print_json


def add_arguments(parser: ArgumentParser) -> None:
    text = "the last exam before surgery: a result folder, or a mask file beside its study"
    parser.add_argument("before", type=Path, metavar="BEFORE", help=text)
    parser.add_argument("after", type=Path, metavar="AFTER", help="the first exam after it, with its aligned images")
    text = "label the proposed cavity, and any blood, as cavity in the mask of AFTER"
    parser.add_argument("--accept-cavity", action="store_true", help=text)
    add_mask_options(parser)
    add_preparation_options(parser)
    add_json_option(parser)


def run(arguments: Namespace) -> None:
    from bratskit.storage.result_folder import result_folder_of
    from bratskit.storage.result_saving import save_edits
    from bratskit.timeline.resection import assess_resection

    folder = result_folder_of(arguments.after)
    if arguments.accept_cavity and not folder:
        raise BratsError(f"{arguments.after} is not a result folder, so no cavity can be stored in it.")
    before = open_exam(arguments.before, arguments, with_aligned=False)
    after = open_exam(arguments.after, arguments)
    extent = assess_resection(before, after)
    if arguments.accept_cavity:
        after.require_sequences("Finding the cavity")
    if arguments.accept_cavity and folder and extent.proposal:
        after = extent.accepted(after)
        save_edits(after, folder)
        extent = assess_resection(before, after)
    if arguments.json:
        print_json(extent.as_json())
        return
    print(*extent.findings(), *extent.notes, sep="\n")
    if extent.proposal and not arguments.accept_cavity:
        print("To label the fluid and the blood as cavity, pass --accept-cavity.")
    print(DISCLAIMER)
