"""One command's work on each of its studies."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

from bratskit.base.batch import pipelined
from bratskit.base.errors import BratsError
from bratskit.cli.advice import error_line
from bratskit.cli.printing import with_progress
from bratskit.cli.studies import NamedStudy


def for_each(
    studies: list[NamedStudy], description: str, *stages: Callable[[Any], Any]
) -> Iterator[tuple[NamedStudy, Any]]:
    """Each study with what the last stage made of it.

    Among several studies, one that fails has its error printed and gives None. A lone study's error is raised.
    """
    outcomes = pipelined(studies, *stages)
    if len(studies) > 1:
        outcomes = with_progress(outcomes, len(studies), description)
    for outcome, study in zip(outcomes, studies, strict=True):
        if not isinstance(outcome, BratsError):
            yield study, outcome
        elif len(studies) == 1:
            raise outcome
        else:
            print(f"error: {study.name}: {error_line(outcome)}", file=sys.stderr)
            yield study, None
