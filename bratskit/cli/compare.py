"""Compare two results of one patient: change in volume and diameters, new lesions, and RANO 2.0's thresholds."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bratskit.cli.options import add_json_option, add_plane_option
from bratskit.cli.printing import print_json


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("baseline", type=Path, metavar="BASELINE", help="a result folder")
    parser.add_argument("followup", type=Path, metavar="FOLLOWUP", help="the result of a later exam")
    parser.add_argument("--nadir", type=Path, metavar="RESULT", help="the exam between them with the least tumor")
    add_plane_option(parser)
    add_json_option(parser)


def run(arguments: Namespace) -> None:
    from bratskit.analysis.follow_up import compare, describe_comparison
    from bratskit.storage.result_folder import load_result

    baseline, followup = (load_result(path, with_aligned=False) for path in (arguments.baseline, arguments.followup))
    comparison = compare(
        baseline, followup, arguments.nadir and load_result(arguments.nadir, with_aligned=False), arguments.plane
    )
    if arguments.json:
        print_json(comparison)
    else:
        print(*describe_comparison(comparison), comparison["notice"], sep="\n")
