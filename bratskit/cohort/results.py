"""Saving and refreshing one result of a cohort, without ever writing over a reader's work."""

from contextlib import suppress
from pathlib import Path

from bratskit.base.errors import BratsError
from bratskit.base.files import staged_file
from bratskit.cohort.describing import describe
from bratskit.cohort.entries import entry_of, is_cohort, state_of
from bratskit.exam.exam import Exam
from bratskit.exam.work import ReaderWork
from bratskit.report.report import Report
from bratskit.segmentation.changes import mask_digest
from bratskit.storage.dossier import update_dossier, write_dossier
from bratskit.storage.result_folder import load_mask, load_result
from bratskit.storage.result_saving import save_edits, save_result
from bratskit.survival.patient import Patient


def add_result(exam: Exam, result: Path, source: str, brats2023: bool, replaces_state: str | None = None) -> None:
    """Save a study's result. One that is there is replaced only if it is still in the state given."""

    def write_the_rest(staged: Path) -> None:
        report = exam.report()
        notes = write_dossier(exam, staged, report=report)
        describe(exam, report, staged, notes, state_of(staged), source)
        if replaces_state:
            _require_state(result, replaces_state)

    if result.exists():
        save_result(exam, result, overwrite=bool(replaces_state), brats2023=brats2023, also_write=write_the_rest)
        return
    # One rename makes the whole result appear, and it fails if another job's has appeared in the meantime.
    with staged_file(result) as staged:
        save_result(exam, staged, brats2023=brats2023, also_write=write_the_rest)


def refresh_result(result: Path) -> None:
    """Write again what follows from the mask as last saved. No file that a reader edits is touched."""
    # Taken first, so that an edit which is saved from here on leaves the entry outdated.
    state = state_of(result)
    source = entry_of(result).source
    exam = load_result(result)
    report = exam.report()
    notes = update_dossier(exam, result, report=report, saves_work=False)
    describe(exam, report, result, notes, state, source)


def take_in_report(exam: Exam, report: Report, result: Path, notes: list[str]) -> None:
    """After a reader has written a member's dossier, so that the next run leaves their report as it is."""
    if not is_cohort(result.resolve().parent):
        return
    state = state_of(result)
    # Where the mask has been edited since, or its two files disagree, the entry must stay outdated.
    with suppress(BratsError):
        if mask_digest(load_mask(result)) == mask_digest(exam.labels):
            describe(exam, report, result, notes, state, entry_of(result).source)


def holds_readers_work(exam: Exam) -> bool:
    """Whether a person made any of it, so that segmenting the study again would lose something."""
    has_own_mask = not exam.run.model or exam.changed_ml > 0
    has_findings = exam.patient != Patient(exam.patient.age)
    has_own_date = exam.date != (exam.dicom_link.date if exam.dicom_link else None)
    return has_own_mask or has_findings or has_own_date or exam.work != ReaderWork()


def save_edits_if_unchanged(exam: Exam, result: Path, state: str) -> str:
    """Save a reader's edits where they were opened in that state, and return the new state."""
    _require_state(result, state)
    save_edits(exam, result)
    return state_of(result)


def _require_state(result: Path, state: str) -> None:
    if state_of(result) != state:
        raise BratsError(f"{result} was changed elsewhere in the meantime, so it was not written over.")
