"""Write a result's report, measurements and features again, from its mask as last saved."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from bratskit.cli.options import add_result_argument
from bratskit.cli.printing import print_warnings
from bratskit.cli.survival import add_patient_options

if TYPE_CHECKING:
    from bratskit.storage.dossier import ReportOptions


def add_report_options(parser: ArgumentParser) -> None:
    add_patient_options(parser)
    parser.add_argument(
        "--label", default="", metavar="TEXT", help="a name or ID for the report's title; it has none otherwise"
    )


def report_options(arguments: Namespace) -> "ReportOptions":
    from bratskit.storage.dossier import ReportOptions

    return ReportOptions(arguments.age, arguments.resection, arguments.estimator, arguments.label)


def add_arguments(parser: ArgumentParser) -> None:
    add_result_argument(parser)
    add_report_options(parser)


def run(arguments: Namespace) -> None:
    from bratskit.base.files import staged_folder
    from bratskit.storage.dossier import write_dossier
    from bratskit.storage.result_folder import REPORT, SURVIVAL, load_result

    result = load_result(arguments.result)
    with staged_folder(arguments.result, [SURVIVAL]) as folder:
        print_warnings(write_dossier(result, folder, report_options(arguments)))
    print(f"Wrote {arguments.result / REPORT}.")
