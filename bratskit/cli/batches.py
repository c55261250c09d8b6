"""One command's work on each of its studies."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from bratskit.base.batch import pipelined
from bratskit.base.errors import BratsError
from bratskit.base.files import check_new_file, staged_file
from bratskit.cli.advice import error_line
from bratskit.cli.printing import with_progress
from bratskit.cli.studies import NamedStudy

# For work on masks alone, which needs little memory and uses one core.
SIDE_BY_SIDE = min(4, os.cpu_count() or 1)


def for_each[Item: (NamedStudy, str)](
    studies: Sequence[Item], description: str, *stages: Callable[[Any], Any], width: int = 1
) -> Iterator[tuple[Item, Any]]:
    """Each study, or each name of one, with what the last stage made of it. Each stage takes `width` at a time.

    Among several studies, one that fails has its error printed and gives None. A lone study's error is raised.
    """
    outcomes: Iterator[Any] = pipelined(studies, *stages, width=width)
    if len(studies) > 1:
        outcomes = with_progress(outcomes, len(studies), description)
    for outcome, study in zip(outcomes, studies, strict=True):
        if not isinstance(outcome, BratsError):
            yield study, outcome
        elif len(studies) == 1:
            raise outcome
        else:
            name = study if isinstance(study, str) else study.name
            print(f"error: {name}: {error_line(outcome)}", file=sys.stderr)
            yield study, None


def add_table_options(parser: ArgumentParser) -> None:
    """For a command that can also write what it prints as a table."""
    parser.add_argument("-o", "--output", type=Path, metavar="CSV", help="also write a table, with a row for each case")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing table")


def check_table(arguments: Namespace) -> None:
    """Refuse before the work a table that could not be written after it."""
    if arguments.output:
        check_new_file(arguments.output, arguments.overwrite)


def save_table(arguments: Namespace, rows: Sequence[Mapping[str, object]]) -> None:
    """If one was asked for."""
    from bratskit.formats.tables import write_csv

    if arguments.output and rows:
        with staged_file(arguments.output) as staged:
            write_csv(staged, rows)
