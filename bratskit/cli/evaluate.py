"""Score a mask against the truth: Dice, sensitivity, specificity, Hausdorff and HD95 (mm)."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict, astuple, fields
from pathlib import Path

from bratskit.base.conventions import LabelConvention
from bratskit.cli.exams import add_mask_options
from bratskit.cli.options import add_json_option
from bratskit.cli.printing import number, print_json, print_table


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("prediction", type=Path, metavar="PREDICTION", help="a mask file or a result folder")
    parser.add_argument("truth", type=Path, metavar="TRUTH", help="the same")
    add_mask_options(parser)
    text = "as --labels, for TRUTH where it follows another convention"
    parser.add_argument("--truth-labels", type=LabelConvention, choices=list(LabelConvention), help=text)
    add_json_option(parser)


def run(arguments: Namespace) -> None:
    from bratskit.analysis.scores import Scores, evaluate
    from bratskit.storage.result_folder import load_mask

    prediction = load_mask(arguments.prediction, labels=arguments.labels, mask=arguments.mask)
    truth = load_mask(arguments.truth, labels=arguments.truth_labels or arguments.labels, mask=arguments.mask)
    results = evaluate(prediction, truth)
    if arguments.json:
        print_json({region.key: scores and asdict(scores) for region, scores in results.items()})
    else:
        rows = (
            [region.key, *(number(v, 4) for v in (astuple(s) if s else [None] * len(fields(Scores))))]
            for region, s in results.items()
        )
        print_table(["region", *(field.name for field in fields(Scores))], rows)
