"""`bratskit run` with a cohort."""

import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from bratskit.base.choices import DISCLAIMER
from bratskit.base.errors import BratsError
from bratskit.cli import options
from bratskit.cli.advice import error_line
from bratskit.cli.exams import StudyExams
from bratskit.cli.printing import number, print_table, print_warnings, with_progress
from bratskit.cli.report import add_report_options
from bratskit.cli.studies import NamedStudy, named_sequences

if TYPE_CHECKING:
    from bratskit.cohort.row import Row
    from bratskit.exam.exam import Exam

_ROWS_SHOWN = 20


def add_cohort_options(parser: ArgumentParser) -> None:
    """The options that only a cohort has."""
    text = (
        "Several studies go to OUT/<name>, beside cohort.csv, features.csv and index.html. Run again, it skips what is "
        "finished and takes in edits. Here --overwrite spares every result that holds a reader's work."
    )
    group = parser.add_argument_group("a cohort", text)
    group.add_argument("--shard", type=_shard, metavar="K/N", help="do the K-th of N shares of the studies, from 1")
    group.add_argument("--cohort", action="store_true", help="start a cohort even with one study")


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise ArgumentTypeError("a shard is K/N with K from 1 to N, such as 1/4")
    return int(match[1]), int(match[2])


def is_asked_for(arguments: Namespace) -> bool:
    """One study makes OUT its result folder, unless OUT is a cohort's already or an option says so."""
    from bratskit.cohort.entries import is_cohort
    from bratskit.cohort.members import expanded

    is_several = len(arguments.study) > 1 or expanded(arguments.study) != arguments.study
    return is_several or arguments.cohort or bool(arguments.shard) or is_cohort(arguments.output)


def run(arguments: Namespace) -> int:
    """The status is 1 if a study of this job's failed."""
    from bratskit.cohort import summary
    from bratskit.cohort.entries import read_cohort
    from bratskit.cohort.members import Shard, expanded
    from bratskit.cohort.running import Action, CohortRun

    locations = expanded(arguments.study)
    named = named_sequences(arguments)
    if named and len(locations) != 1:
        raise BratsError("In a cohort, --flair, --t1, --t1ce and --t2 settle one study; give that one.")
    _refuse_one_patients_options(arguments)
    # Loaded now, so that a mistyped file is one error and not one for each study.
    asked_model = _model_of(arguments) if arguments.weights or arguments.model else None
    exams = StudyExams(arguments, [NamedStudy(location, named) for location in locations])

    def exam_of(location: Path) -> "Exam":
        return exams.of(NamedStudy(location, named))

    shard = Shard(*arguments.shard) if arguments.shard else Shard()
    job = CohortRun(locations, arguments.output, exam_of, shard, arguments.overwrite, arguments.brats2023)
    actions: Counter[Action] = Counter()
    with closing(job.outcomes()) as outcomes:
        for outcome in with_progress(outcomes, len(job.names), "Cohort"):
            actions[outcome.action] += 1
            if outcome.problem:
                kind = "error" if outcome.action is Action.FAILED else "warning"
                print(f"{kind}: {outcome.study}: {error_line(outcome.problem)}", file=sys.stderr)

    rows = read_cohort(arguments.output)
    _warn_of_other_models(rows, asked_model)
    print_rows(rows[:_ROWS_SHOWN])
    if len(rows) > _ROWS_SHOWN:
        print(f"These are the {_ROWS_SHOWN} that most need a look.")
    done = ", ".join(f"{actions[action]} {action}" for action in Action)
    print(f"This run: {done}. The cohort has {summary.counted(rows)}.")
    print(f"Open {arguments.output / summary.PAGE}. {DISCLAIMER}")
    return 1 if actions[Action.FAILED] else 0


def _model_of(arguments: Namespace) -> str:
    from bratskit.cohort.row import model_name

    segmenter = options.segmenter_from(arguments)
    return model_name(segmenter.model, (weights.sha256 for weights in segmenter.weights))


def _warn_of_other_models(rows: list["Row"], asked_model: str | None) -> None:
    models = [row.model for row in rows if row.model]
    if asked_model and (others := len(models) - models.count(asked_model)):
        advice = "--overwrite segments those again that hold no reader's work."
        print_warnings([f"{others} finished result(s) come from another network than the one asked for. {advice}"])
    elif len(set(models)) > 1:
        print_warnings(["This cohort's masks come from several networks. The column 'model' tells them apart."])


def _refuse_one_patients_options(arguments: Namespace) -> None:
    parser = ArgumentParser()
    add_report_options(parser)
    for name, default in vars(parser.parse_args([])).items():
        if vars(arguments)[name] != default:
            option = "--" + name.replace("_", "-")
            raise BratsError(f"{option} is for one patient. Give it afterwards, to `bratskit report OUT/<name>`.")


def print_rows(rows: Iterable["Row"]) -> None:
    """Each study's volumes, quality and status."""
    from bratskit.segmentation.volumes import VOLUME_KEYS

    headings = {"necrosis": "necrotic or non-enhancing"}
    lines = []
    for row in rows:
        volumes = [number(row.volumes_ml.get(key)) for key in VOLUME_KEYS]
        lines.append([row.study, *volumes, number(row.quality, 2), row.status.value])
    print_table(["study", *(f"{headings.get(key, key)} mL" for key in VOLUME_KEYS), "quality", "status"], lines)
