"""Taking a cohort through the whole workflow, and taking it up again where it was left."""

import time
import warnings
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path

from bratskit.base.batch import pipelined
from bratskit.base.errors import OVERWRITE, USER_ERRORS, BratsError
from bratskit.base.files import check_writable
from bratskit.cohort import entries, results, summary
from bratskit.cohort.members import Shard, source_signature, studies_by_name
from bratskit.cohort.row import Row
from bratskit.exam.exam import Exam
from bratskit.segmentation.segmenter import Segmenter
from bratskit.storage.layout import is_result_folder
from bratskit.storage.result_folder import load_result
from bratskit.storage.result_saving import check_can_save
from bratskit.study.study import Location

# A reader can start on the first results while a long run goes on.
_SUMMARY_INTERVAL_S = 60


class Action(StrEnum):
    """What a run did about a study."""

    MADE = "made"
    REFRESHED = "refreshed"
    SKIPPED = "skipped"
    FAILED = "failed"


@dataclass(frozen=True)
class Outcome:
    """`problem` is why the study failed, or else why its result is not what was asked for."""

    study: str
    action: Action
    problem: BratsError | None = None


@dataclass(frozen=True)
class _Task:
    """A study between the two stages. Without an exam, its result is there and stays."""

    name: str
    exam: Exam | None = None
    source: str = ""
    replaces_state: str | None = None
    problem: BratsError | None = None


class CohortRun:
    """One job's share of a cohort. `run_cohort` has the arguments, and is the shorter way.

    Attributes:
        names: This job's studies: its share of those given, and of the other results in the folder.
    """

    def __init__(
        self,
        studies: Iterable[Location],
        folder: Location,
        exam_of: Callable[[Path], Exam],
        shard: Shard,
        overwrite: bool = False,
        brats2023: bool = False,
    ) -> None:
        self._folder = Path(folder)
        self._studies = studies_by_name(map(Path, studies), self._folder)
        self._exam_of = exam_of
        self._overwrite = overwrite
        self._brats2023 = brats2023
        others = set(entries.result_names(self._folder)) - set(self._studies) if self._folder.is_dir() else set()
        if not self._studies and not others and not entries.is_cohort(self._folder):
            raise BratsError(f"No study was given, and {self._folder} holds no results.")
        self._check_folder()
        self._is_whole_cohort = bool(self._studies) and not others
        self.names = [*shard.share_of(self._studies), *shard.share_of(others)]

    def outcomes(self) -> Generator[Outcome, None, None]:
        """Do the work, a study at a time. The tables and the page are written even if it is interrupted."""
        (self._folder / entries.RECORD).mkdir(parents=True, exist_ok=True)
        if self._is_whole_cohort:
            # A mistyped name, or a study that the user has given up, would otherwise head the tables for good.
            for name in set(entries.failure_names(self._folder)) - set(self._studies):
                entries.forget_failure(self._folder, name)
        last_summary = time.monotonic()
        try:
            with closing(pipelined(self.names, self._start, self._finish)) as done:
                for name, outcome in zip(self.names, done, strict=True):
                    yield self._failure(name, outcome) if isinstance(outcome, BratsError) else outcome
                    if time.monotonic() - last_summary > _SUMMARY_INTERVAL_S:
                        # A table that is open in Excel cannot be replaced, which must not end a night's run.
                        with suppress(BratsError):
                            summary.write_summary(self._folder)
                        last_summary = time.monotonic()
        finally:
            summary.write_summary(self._folder)

    def _check_folder(self) -> None:
        folder = self._folder
        if is_result_folder(folder):
            raise BratsError(f"{folder} is one study's result. Choose another folder for the cohort.")
        taken = [name for name in summary.FILES if (folder / name).exists()]
        if taken and not entries.is_cohort(folder) and not self._overwrite:
            raise BratsError(f"{folder / taken[0]} exists, and no cohort's run wrote it.", OVERWRITE)
        if entries.is_cohort(folder):
            summary.check_not_annotated(folder)
        check_writable(folder)

    def _start(self, name: str) -> _Task:
        result = self._folder / name
        study = self._studies.get(name)
        if not study or (is_result_folder(result) and is_result_folder(study) and study.samefile(result)):
            return _Task(name)
        state = None
        if not is_result_folder(result):
            check_can_save(result, overwrite=False)
        elif not self._overwrite:
            return _Task(name, problem=_other_source(study, result))
        else:
            state = entries.state_of(result)
            if results.holds_readers_work(load_result(result, with_aligned=False)):
                kept = BratsError("Its result holds a reader's work, and was kept. To start over, delete its folder.")
                return _Task(name, problem=kept)
        source = source_signature(study)
        return _Task(name, self._exam_of(study), source, state)

    def _finish(self, task: _Task) -> Outcome:
        result = self._folder / task.name
        if task.exam:
            results.add_result(task.exam, result, task.source, self._brats2023, task.replaces_state)
            entries.forget_failure(self._folder, task.name)
            return Outcome(task.name, Action.MADE)
        if entries.entry_of(result).row.has_numbers:
            return Outcome(task.name, Action.SKIPPED, task.problem)
        results.refresh_result(result)
        return Outcome(task.name, Action.REFRESHED, task.problem)

    def _failure(self, name: str, error: BratsError) -> Outcome:
        cause = str(error)
        # The tables are passed on, and the folders above a study may name its patient.
        for path in (self._studies.get(name), self._folder / name):
            if path and path.name:
                cause = cause.replace(str(path), path.name)
        with suppress(*USER_ERRORS):
            entries.note_failure(self._folder, name, cause)
        return Outcome(name, Action.FAILED, error)


def _other_source(study: Path, result: Path) -> BratsError | None:
    """A result outlives its study's files, so only ones that are there and differ are worth a word."""
    source = entries.entry_of(result).source
    try:
        if not source or source == source_signature(study):
            return None
    except USER_ERRORS:
        return None
    return BratsError("Its result was made from other files than these, and was kept.", OVERWRITE)


def run_cohort(
    studies: Iterable[Location],
    folder: Location,
    segmenter: Segmenter | None = None,
    *,
    shard: tuple[int, int] = (1, 1),
    overwrite: bool = False,
    brats2023: bool = False,
) -> list[Row]:
    """Do everything for each study, write the cohort's tables and page, and return all its rows, worst first.

    Finished studies are skipped, failed ones are tried again, and edited ones get their numbers anew. A study that
    fails raises nothing: its row says why. Where a result is kept against what was asked, a warning says so.

    Args:
        studies: Folders, zips or files. With none, the results in `folder` are only brought up to date.
        folder: Gets a result folder of each study's name.
        segmenter: By default, the shipped network.
        shard: (K, N), for the K-th of N jobs that are given the same studies and folder.
        overwrite: Segment finished studies again, but for those that hold a reader's work.
        brats2023: As for `save_result`.

    Example:
        >>> rows = bratskit.run_cohort(["missing-study"], "cohort")
        >>> rows[0].status.value, rows[0].warnings
        ('failed', ('missing-study does not exist.',))
    """
    given = [studies] if isinstance(studies, str | Path) else list(studies)
    loaded = cache(lambda: segmenter or Segmenter(studies=len(given)))

    def exam_of(study: Path) -> Exam:
        return Exam.from_segmentation(loaded().segment(study))

    for outcome in CohortRun(given, folder, exam_of, Shard(*shard), overwrite, brats2023).outcomes():
        if outcome.problem and outcome.action is not Action.FAILED:
            warnings.warn(f"{outcome.study}: {outcome.problem}", stacklevel=2)
    return entries.read_cohort(folder)
