"""Segment one study into OUT, or several into OUT/<study's name>."""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bratskit.base.errors import BratsError
from bratskit.cli import options
from bratskit.cli.advice import error_line
from bratskit.cli.printing import number, print_table, print_warnings, with_progress

if TYPE_CHECKING:
    from bratskit.segmentation.result import Segmentation
    from bratskit.study.study import Study


def add_arguments(parser: ArgumentParser) -> None:
    options.add_study_options(parser, several=True)
    options.add_result_options(parser)
    options.add_model_options(parser)


def run(arguments: Namespace) -> int:
    from bratskit.storage.result_saving import check_can_save, save_result

    studies = options.study_loaders(arguments)
    if len(studies) > 1:
        return _run_batch(arguments, studies)
    check_can_save(arguments.output, arguments.overwrite)
    result = options.segmenter_from(arguments).segment(studies[0][1])
    print_summary(save_result(result, arguments.output, **options.saving_options(arguments)), arguments.output)
    return 0


def print_summary(summary: dict[str, Any], folder: Path) -> None:
    print_warnings(summary["warnings"])
    volumes = ", ".join(f"{name} {number(ml)}" for name, ml in summary["volumes_ml"].items() if ml is not None)
    print(f"Volumes in mL: {volumes}" if summary["tumor_found"] else "No tumor was found.")
    print(f"Wrote {folder} ({summary['model']} on {summary['device']}). {summary['notice']}")


def _run_batch(arguments: Namespace, studies: list[tuple[str, Callable[[], "Study"]]]) -> int:
    from bratskit.base.batch import pipelined
    from bratskit.base.files import check_writable
    from bratskit.base.stages import StageClock
    from bratskit.segmentation.volumes import VOLUME_NAMES
    from bratskit.storage.result_saving import check_can_save, save_result

    if shared := [name for name, count in Counter(name.casefold() for name, _ in studies).items() if count > 1]:
        raise BratsError(
            f"Several studies are named '{shared[0]}' and would share one result folder. Run them separately."
        )
    check_writable(arguments.output)
    segmenter = options.segmenter_from(arguments)

    def prepare(study: tuple[str, Callable[[], "Study"]]) -> tuple[Path, Callable[[], "Segmentation"]]:
        folder, clock = arguments.output / study[0], StageClock()
        check_can_save(folder, arguments.overwrite)
        prepared = segmenter.prepare(study[1], clock)
        return folder, lambda: segmenter.segment(prepared, clock)

    outcomes = pipelined(
        studies,
        prepare,
        lambda job: (job[1](), job[0]),
        lambda done: save_result(*done, **options.saving_options(arguments)),
    )
    rows, failures = [], 0
    for outcome, (name, _) in zip(with_progress(outcomes, len(studies), "Segmenting"), studies, strict=True):
        if isinstance(outcome, BratsError):
            failures += 1
            print(f"error: {name}: {error_line(outcome)}", file=sys.stderr)
            rows.append([name, *["-"] * len(VOLUME_NAMES), "failed"])
        else:
            print_warnings(outcome["warnings"], f"{name}: ")
            rows.append(
                [name, *map(number, outcome["volumes_ml"].values()), "warnings" if outcome["warnings"] else "ok"]
            )
    print_table(["study", *(f"{key} mL" for key in VOLUME_NAMES), "status"], rows)
    return int(failures > 0)
