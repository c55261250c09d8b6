"""Segment one study into OUT, or several into OUT/<study's name>."""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from bratskit.base.choices import DISCLAIMER
from bratskit.base.stages import StageClock
from bratskit.cli import options
from bratskit.cli.batches import for_each
from bratskit.cli.cohort import print_rows
from bratskit.cli.printing import print_volumes, print_warnings
from bratskit.cli.studies import NamedStudy, add_study_options, studies_from

if TYPE_CHECKING:
    from bratskit.exam.exam import Exam
    from bratskit.preprocessing.prepare import PreparedStudy
    from bratskit.segmentation.result import Segmentation


@dataclass(frozen=True)
class _Job:
    folder: Path
    prepared: "PreparedStudy"
    clock: StageClock


def add_arguments(parser: ArgumentParser) -> None:
    add_study_options(parser, several=True)
    options.add_result_options(parser)
    parser.add_argument("--keep-aligned", action="store_true", help="also write the aligned sequences and brain mask")
    options.add_model_options(parser)


def run(arguments: Namespace) -> int:
    from bratskit.storage.result_saving import check_can_save

    studies = studies_from(arguments)
    if len(studies) > 1:
        return _run_batch(arguments, studies)
    check_can_save(arguments.output, arguments.overwrite)
    result = options.segmenter_from(arguments).segment(studies[0].load)
    print_summary(_save(result, arguments.output, arguments), arguments.output)
    return 0


def print_summary(exam: "Exam", folder: Path) -> None:
    print_warnings(exam.warnings)
    print_volumes(exam)
    if quality := exam.quality():
        print(quality.sentence)
    maker = f"{exam.run.model} on {exam.run.device}" if exam.run.model else "your own mask"
    print(f"Wrote {folder} ({maker}). {DISCLAIMER}")


def _save(result: "Segmentation", folder: Path, arguments: Namespace) -> "Exam":
    from bratskit.exam.exam import Exam
    from bratskit.storage.result_saving import save_result

    exam = Exam.from_segmentation(result, arguments.keep_aligned)
    save_result(exam, folder, overwrite=arguments.overwrite, brats2023=arguments.brats2023)
    return exam


def _run_batch(arguments: Namespace, studies: list[NamedStudy]) -> int:
    from bratskit.base.files import check_writable
    from bratskit.cohort.members import check_distinct
    from bratskit.cohort.row import Row, Status, status_of
    from bratskit.storage.result_saving import check_can_save

    check_distinct(study.name for study in studies)
    check_writable(arguments.output)
    segmenter = options.segmenter_from(arguments, len(studies))

    def prepare(study: NamedStudy) -> _Job:
        folder = arguments.output / study.name
        check_can_save(folder, arguments.overwrite)
        clock = StageClock()
        return _Job(folder, segmenter.prepare(study.load, clock), clock)

    def segment(job: _Job) -> tuple["Segmentation", Path]:
        return segmenter.segment(job.prepared, job.clock), job.folder

    def save(done: tuple["Segmentation", Path]) -> Row:
        result, folder = done
        exam = _save(result, folder, arguments)
        quality = exam.quality()
        expected_dice = quality.expected_dice if quality else None
        return Row(folder.name, status_of(exam, quality), expected_dice, exam.volumes_ml, warnings=exam.run.warnings)

    rows = []
    for study, row in for_each(studies, "Segmenting", prepare, segment, save):
        if row:
            print_warnings(row.warnings, f"{study.name}: ")
        rows.append(row or Row(study.name, Status.FAILED))
    print_rows(rows)
    return 0 if all(row.has_numbers for row in rows) else 1
