"""Do everything for one study: segment, measure, extract features, estimate survival, and write report.html."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from bratskit.cli import options
from bratskit.cli.printing import print_warnings
from bratskit.cli.report import add_report_options, report_options
from bratskit.cli.segment import print_summary

if TYPE_CHECKING:
    from bratskit.segmentation.stored import StoredResult
    from bratskit.study.study import Study


def add_arguments(parser: ArgumentParser) -> None:
    options.add_study_options(parser)
    options.add_result_options(parser, always_aligned=True)
    add_report_options(parser)
    options.add_model_options(parser)


def run(arguments: Namespace) -> None:
    run_everything(arguments, options.study_loaders(arguments)[0][1])


def run_everything(
    arguments: Namespace, load: Callable[[], "Study"], also_write: Callable[["StoredResult", Path], None] | None = None
) -> None:
    from bratskit.storage.dossier import write_dossier
    from bratskit.storage.result_folder import REPORT
    from bratskit.storage.result_saving import check_can_save, save_result

    check_can_save(arguments.output, arguments.overwrite)
    chosen = report_options(arguments)
    result = options.segmenter_from(arguments).segment(load).stored(keep_aligned=True)

    def write_the_rest(folder: Path) -> None:
        print_warnings(write_dossier(result, folder, chosen))
        if also_write:
            also_write(result, folder)

    print_summary(
        save_result(result, arguments.output, **options.saving_options(arguments), also_write=write_the_rest),
        arguments.output,
    )
    print(f"Open {arguments.output / REPORT}.")
