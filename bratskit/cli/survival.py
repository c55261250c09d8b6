"""Estimate survival for a newly diagnosed adult glioblastoma, from a pre-operative study."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from typing import TYPE_CHECKING

from bratskit.base.choices import DISCLAIMER, Estimator
from bratskit.cli import options
from bratskit.cli.exams import StudyExams, add_segmentation_option
from bratskit.cli.printing import print_json, print_warnings
from bratskit.cli.studies import add_study_options, study_from
from bratskit.cli.values import positive
from bratskit.survival.patient import FINDINGS

if TYPE_CHECKING:
    from bratskit.exam.exam import Exam


def add_patient_options(parser: ArgumentParser) -> None:
    """The patient's facts and the survival model, for every command that estimates survival."""
    group = parser.add_argument_group("survival", "A result remembers these from the last time that they were given.")
    group.add_argument("--age", type=positive, metavar="YEARS")
    for name, kind in FINDINGS.items():
        group.add_argument(f"--{name}", type=str.lower, choices=[finding.value for finding in kind])
    group.add_argument("--estimator", help="pooled (the default), paper, or your own model's file")
    group.add_argument(
        "--covariate",
        type=_named_value,
        action="append",
        metavar="NAME=VALUE",
        help="a further column of your own model's clinical table; repeat it for each",
    )


def _named_value(text: str) -> tuple[str, str]:
    # A heading may hold equals signs of its own, as in "Sex (1=male)".
    name, _, value = text.rpartition("=")
    if not name.strip():
        raise ArgumentTypeError(f"{text} is not NAME=VALUE")
    return name.strip(), value.strip()


def with_patient_options(exam: "Exam", arguments: Namespace) -> "Exam":
    """The exam with whatever the command line says of its patient and of the survival model."""
    from bratskit.survival.model import load_model

    given = {name: value for name in ("age", *FINDINGS) if (value := vars(arguments)[name])}
    if arguments.covariate:
        given["covariates"] = dict(arguments.covariate)
    if given:
        exam = exam.with_patient(replace(exam.patient, **given))
    if not arguments.estimator:
        return exam
    load_model(arguments.estimator)  # A mistyped name is an error, not a report without an estimate.
    return exam.with_work(estimator=Estimator.named(arguments.estimator))


def add_arguments(parser: ArgumentParser) -> None:
    """The command's options."""
    add_study_options(parser)
    add_segmentation_option(parser)
    add_patient_options(parser)
    options.add_json_option(parser)
    options.add_model_options(parser)


def run(arguments: Namespace) -> None:
    """Print the estimate, in words or as JSON."""
    from bratskit.survival.wording import describe_estimate

    study = study_from(arguments)
    exam = with_patient_options(StudyExams(arguments, [study]).of(study), arguments)
    print_warnings(exam.warnings)
    estimate = exam.survival(estimator=arguments.estimator)
    if arguments.json:
        print_json(estimate.as_json())
        return
    for heading, text in describe_estimate(estimate).items():
        print(f"{heading}: {text}")
    print(DISCLAIMER)
