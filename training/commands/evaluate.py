"""Score a network on labelled cases that it has not seen: each case, the papers' table, box plots, the worst cases."""

from argparse import ArgumentParser, Namespace
from dataclasses import astuple, fields
from pathlib import Path

from bratskit.base.choices import Model
from bratskit.base.errors import BratsError, Choice
from bratskit.cli.options import add_model_options, segmenter_from
from bratskit.cli.printing import print_table, print_warnings
from training.commands.prepare import add_data_arguments, usable_cases


def add_arguments(parser: ArgumentParser) -> None:
    add_data_arguments(parser)
    parser.add_argument("--run", dest="fitted", type=Path, metavar="RUN", help="score a run's weights")
    parser.add_argument("--include-seen", action="store_true", help="also score patients that it was fitted on")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT")
    add_model_options(parser)
    parser.set_defaults(trust_roles=True)


def run(arguments: Namespace) -> None:
    from bratskit.base.files import check_writable, read_json
    from bratskit.segmentation.weights import load_weights, shipped_weights
    from training.segmentation.evaluation import Summary, write_evaluation
    from training.segmentation.fit import RUN_FILE, WEIGHTS
    from training.splits import unseen_cases

    check_writable(arguments.output)
    seen_cases = []
    if arguments.fitted:
        seen_cases = read_json(arguments.fitted / RUN_FILE)["fitted_on"]
        arguments.weights = arguments.fitted / WEIGHTS
    segmenter = segmenter_from(arguments)
    if arguments.weights:
        seen_cases += load_weights(arguments.weights).seen_cases
    if not arguments.weights or segmenter.model is Model.ENSEMBLE:
        # The shipped networks were all fitted on the same cases.
        seen_cases += shipped_weights(Model.UNET3D).seen_cases
    found = usable_cases(arguments.data)
    cases = found if arguments.include_seen else unseen_cases(found, seen_cases)
    if not cases:
        anyway = Choice("include_seen", "score them anyway", is_switch=True)
        raise BratsError(f"The weights were fitted on every patient of {arguments.data}.", anyway)
    if len(cases) < len(found) and not arguments.fitted:
        print_warnings([f"Left out {len(found) - len(cases)} of {len(found)} cases: the weights were fitted on them."])
    summaries = write_evaluation(segmenter, cases, arguments.output)
    print_table([field.name for field in fields(Summary)], (map(str, astuple(summary)) for summary in summaries))
