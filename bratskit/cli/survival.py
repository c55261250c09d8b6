"""Estimate survival for a newly diagnosed adult glioblastoma, from a pre-operative study."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import TYPE_CHECKING

from bratskit.base.choices import DISCLAIMER, Estimator, Resection
from bratskit.cli import options
from bratskit.cli.exams import StudyExams, add_segmentation_option
from bratskit.cli.printing import print_json, print_warnings
from bratskit.cli.studies import add_study_options, study_from
from bratskit.cli.values import positive

if TYPE_CHECKING:
    from bratskit.exam.exam import Exam

_PATIENT_OPTIONS = ("age", "resection")


def add_patient_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("survival", "A result remembers these from the last time that they were given.")
    group.add_argument("--age", type=positive, metavar="YEARS")
    group.add_argument("--resection", type=str.lower, choices=[kind.value for kind in Resection])
    group.add_argument("--estimator", help="pooled (the default), paper, or your own model's file")


def with_patient_options(exam: "Exam", arguments: Namespace) -> "Exam":
    """The exam with whatever the command line says of its patient and of the survival model."""
    from bratskit.survival.model import load_model

    given = {name: value for name in _PATIENT_OPTIONS if (value := vars(arguments)[name])}
    if given:
        exam = exam.with_patient(replace(exam.patient, **given))
    if not arguments.estimator:
        return exam
    load_model(arguments.estimator)  # A mistyped name is an error, not a report without an estimate.
    return exam.with_work(estimator=Estimator.named(arguments.estimator))


def add_arguments(parser: ArgumentParser) -> None:
    add_study_options(parser)
    add_segmentation_option(parser)
    add_patient_options(parser)
    options.add_json_option(parser)
    options.add_model_options(parser)


def run(arguments: Namespace) -> None:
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
