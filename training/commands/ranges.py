"""Measure the ranges that let a finished 3D network run in 8-bit integers, which is faster on most processors."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bratskit.base.choices import Model
from bratskit.base.errors import BratsError
from bratskit.cli.values import positive
from training.commands.prepare import add_data_arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("weights", type=Path, metavar="WEIGHTS")
    add_data_arguments(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help="may be WEIGHTS itself")
    parser.add_argument("--cases", type=positive, default=16, help="how many cases to use, spread over DATA")


def run(arguments: Namespace) -> None:
    from bratskit.base.files import staged_file
    from bratskit.segmentation.weights import load_weights, save_weights
    from training.cases import find_cases
    from training.segmentation.ranges import LEAST_AGREEMENT, measure_ranges, spread

    weights = load_weights(arguments.weights)
    if weights.spec.architecture is Model.UNET2D:
        raise BratsError("Integers change too many of a 2D network's labels. Use the weights as they are.")
    cases = spread(find_cases(arguments.data), int(arguments.cases))
    measured = measure_ranges(weights, cases)
    outcome = f"In 8-bit integers, {measured.agreement:.2%} of tumor voxels keep their label (n = {len(cases)})"
    if measured.agreement < LEAST_AGREEMENT:
        raise BratsError(f"{outcome}, and {LEAST_AGREEMENT:.1%} must. Use the weights as they are.")
    with staged_file(arguments.output) as path:
        save_weights(path, weights.spec, weights.parameters, weights.seen_cases, measured.ranges)
    print(f"{outcome}. Wrote {arguments.output}.")
