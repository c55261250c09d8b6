"""Say where the tumor is: its side, lobes and gyri, its depth, what lies near it, and the midline shift."""

from argparse import ArgumentParser, Namespace

from bratskit.cli.exams import add_exam_argument, exam_from
from bratskit.cli.options import add_json_option
from bratskit.cli.printing import print_json


def add_arguments(parser: ArgumentParser) -> None:
    add_exam_argument(parser)
    add_json_option(parser)


def run(arguments: Namespace) -> None:
    from bratskit.anatomy.brain_map import ATLAS_NOTE

    location = exam_from(arguments).locate()
    if arguments.json:
        print_json(location.as_json())
    else:
        print(*location.describe(), ATLAS_NOTE, sep="\n")
