"""Segment, measure, extract features and write report.html: for one study into OUT, or for a cohort."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from bratskit.cli import cohort, options
from bratskit.cli.exams import StudyExams, add_segmentation_option
from bratskit.cli.printing import print_warnings
from bratskit.cli.report import add_report_options, with_report_options
from bratskit.cli.segment import print_summary
from bratskit.cli.studies import add_study_options, study_from

if TYPE_CHECKING:
    from bratskit.exam.exam import Exam


def add_arguments(parser: ArgumentParser) -> None:
    add_study_options(parser, several=True)
    add_segmentation_option(parser, several=True)
    options.add_result_options(parser)
    cohort.add_cohort_options(parser)
    add_report_options(parser)
    options.add_model_options(parser)


def run(arguments: Namespace) -> int:
    from bratskit.storage.result_saving import check_can_save

    if cohort.is_asked_for(arguments):
        return cohort.run(arguments)
    study = study_from(arguments)
    check_can_save(arguments.output, arguments.overwrite)
    save_everything(StudyExams(arguments, [study]).of(study), arguments)
    return 0


def save_everything(exam: "Exam", arguments: Namespace, also_write: Callable[[Path], None] | None = None) -> None:
    """Write the result folder with the report in it."""
    from bratskit.storage.dossier import write_dossier
    from bratskit.storage.layout import REPORT
    from bratskit.storage.result_saving import save_result

    exam = with_report_options(exam, arguments)

    def write_the_rest(folder: Path) -> None:
        print_warnings(write_dossier(exam, folder, arguments.label, arguments.estimator))
        if also_write:
            also_write(folder)

    output = arguments.output
    save_result(exam, output, overwrite=arguments.overwrite, brats2023=arguments.brats2023, also_write=write_the_rest)
    print_summary(exam, output)
    print(f"Open {output / REPORT}.")
