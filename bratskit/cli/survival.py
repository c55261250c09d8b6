"""Estimate survival for a newly diagnosed adult glioblastoma, from a pre-operative study."""

from argparse import ArgumentParser, Namespace

from bratskit.base.choices import Estimator, Resection
from bratskit.base.errors import BratsError
from bratskit.cli import options
from bratskit.cli.inputs import add_segmentation_option, masked_studies
from bratskit.cli.printing import print_json
from bratskit.cli.values import positive


def add_patient_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("survival")
    group.add_argument("--age", type=positive, metavar="YEARS")
    group.add_argument(
        "--resection", type=str.lower, choices=[kind.value for kind in Resection], default=Resection.UNKNOWN
    )
    group.add_argument(
        "--estimator", default=Estimator.POOLED, help="pooled (the default), paper, or your own model's file"
    )


def add_arguments(parser: ArgumentParser) -> None:
    options.add_study_options(parser)
    add_segmentation_option(parser)
    add_patient_options(parser)
    options.add_json_option(parser)
    options.add_model_options(parser)


def run(arguments: Namespace) -> None:
    from bratskit.survival.estimate import estimate_survival
    from bratskit.survival.wording import describe_estimate

    (study,) = masked_studies(arguments)
    if arguments.study and not arguments.study.exists():
        raise BratsError(f"{arguments.study} does not exist.")
    age = arguments.age or (study.study.dicom and study.study.dicom.age_years)
    if not age:
        raise BratsError("The study does not give the patient's age. Pass --age.")
    estimate = estimate_survival(study.mask, age, arguments.resection, arguments.estimator, study.images)
    if arguments.json:
        print_json(estimate)
    else:
        print(
            *(f"{heading}: {text}" for heading, text in describe_estimate(estimate).items()),
            estimate["notice"],
            sep="\n",
        )
