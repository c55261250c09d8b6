"""Compare two results of one patient: change in volume and diameters, new lesions, and RANO 2.0's thresholds."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bratskit.cli.exams import open_exam
from bratskit.cli.judging import add_judging_options, no_other_surgery
from bratskit.cli.printing import print_json


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "baseline", type=Path, metavar="BASELINE", help="a result folder, or a mask file beside its study"
    )
    parser.add_argument("followup", type=Path, metavar="FOLLOWUP", help="the result of a later exam")
    parser.add_argument("--nadir", type=Path, metavar="RESULT", help="the exam between them with the least tumor")
    add_judging_options(parser)


def run(arguments: Namespace) -> None:
    from bratskit.timeline.follow_up import compare, describe_comparison

    baseline = open_exam(arguments.baseline, arguments, with_aligned=False)
    followup = open_exam(arguments.followup, arguments, with_aligned=False)
    nadir = open_exam(arguments.nadir, arguments, with_aligned=False) if arguments.nadir else None
    comparison = compare(
        baseline, followup, nadir, arguments.plane, basis=arguments.basis, no_other_surgery=no_other_surgery(arguments)
    )
    if arguments.json:
        print_json(comparison)
    else:
        print(*describe_comparison(comparison), comparison["notice"], sep="\n")
