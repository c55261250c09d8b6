"""List every series or image file of a study, and the role given to it."""

from argparse import ArgumentParser, Namespace

from bratskit.cli import options
from bratskit.cli.advice import error_line
from bratskit.cli.printing import print_json, print_table, print_warnings
from bratskit.cli.studies import add_study_options, study_from


def add_arguments(parser: ArgumentParser) -> None:
    add_study_options(parser)
    options.add_json_option(parser)


def run(arguments: Namespace) -> None:
    from bratskit.preprocessing.inspection import inspect_study

    study = study_from(arguments)
    report = inspect_study(study.location, study.named)
    if arguments.json:
        print_json(report | {"problem": report["problem"] and error_line(report["problem"])})
    else:
        columns = ["id", "role", "description", "images", "note"]
        print_table(columns, ([str(row[column] or "") for column in columns] for row in report["series"]))
        print_warnings(report["warnings"])
    if report["problem"]:
        raise report["problem"]
