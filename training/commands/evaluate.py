"""Score a network on labelled cases: per-case scores, the papers' table, box plots and the worst cases."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bratskit.base.errors import BratsError
from bratskit.cli.options import add_model_options, segmenter_from
from bratskit.cli.printing import print_table
from training.commands.prepare import add_data_arguments


def add_arguments(parser: ArgumentParser) -> None:
    add_data_arguments(parser)
    parser.add_argument(
        "--run", dest="fitted", type=Path, metavar="RUN", help="score a run's weights on the cases that it held out"
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT")
    add_model_options(parser)
    parser.set_defaults(trust_roles=True)


def run(arguments: Namespace) -> None:
    from bratskit.base.files import check_writable, read_json
    from training.cases import find_cases, patient_of
    from training.segmentation.evaluation import write_evaluation
    from training.segmentation.fit import RUN_FILE, WEIGHTS

    check_writable(arguments.output)
    cases = find_cases(arguments.data)
    if arguments.fitted:
        seen_patients = set(map(patient_of, read_json(arguments.fitted / RUN_FILE)["fitted_on"]))
        cases = [case for case in cases if case.patient not in seen_patients]
        arguments.weights = arguments.fitted / WEIGHTS
        if not cases:
            raise BratsError(f"{arguments.fitted} was fitted on every patient of {arguments.data}. Score it on others.")
    summary = write_evaluation(segmenter_from(arguments), cases, arguments.output)
    print_table(summary[0], ([str(value) for value in row.values()] for row in summary))
