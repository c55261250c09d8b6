"""The reader's work in a result folder: `reader.json`, its arrays, and `review.json`."""

import datetime
from dataclasses import dataclass, field, replace
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from bratskit.base.choices import Estimator
from bratskit.base.errors import BratsError
from bratskit.base.files import read_json, write_json
from bratskit.base.records import from_plain, to_plain
from bratskit.exam.exam import Exam
from bratskit.exam.work import ReaderWork
from bratskit.formats import json_with_images
from bratskit.storage.layout import READER, READER_ARRAYS, REVIEW, SURVIVAL
from bratskit.survival.patient import Patient

READER_FILES = (READER, READER_ARRAYS, REVIEW)


@dataclass(frozen=True)
class ReaderFile:
    """The extra segments are not in it, but in the mask's own file, where Slicer finds them."""

    date: datetime.date | None = None
    patient: Patient = field(default_factory=Patient)
    work: ReaderWork = field(default_factory=ReaderWork)


def write_reader_files(exam: Exam, folder: Path) -> None:
    if exam.reviewed:
        write_json(folder / REVIEW, {"mask_sha256": exam.work.reviewed_mask})
    work = replace(exam.work, extra_segments=(), reviewed_mask=None)
    text, arrays = json_with_images.dumps_apart(to_plain(ReaderFile(exam.date, exam.patient, work)), indent=2)
    (folder / READER).write_text(text + "\n", "utf-8")
    if arrays:
        (folder / READER_ARRAYS).parent.mkdir(exist_ok=True)
        np.savez_compressed(folder / READER_ARRAYS, **arrays)  # type: ignore[arg-type]


def read_reader_files(folder: Path) -> ReaderFile:
    try:
        stored = _read(folder) if (folder / READER).is_file() else _from_format_1(folder)
    except (AttributeError, BadZipFile, KeyError, TypeError, ValueError) as error:
        raise BratsError(f"The reader's work in {folder / READER} is damaged. Restore it from a backup.") from error
    if not (folder / REVIEW).is_file():
        return stored
    return replace(stored, work=replace(stored.work, reviewed_mask=read_json(folder / REVIEW).get("mask_sha256")))


def _read(folder: Path) -> ReaderFile:
    def fetch(name: str) -> np.ndarray:
        with np.load(folder / READER_ARRAYS) as arrays:
            return arrays[name]

    return from_plain(ReaderFile, json_with_images.loads((folder / READER).read_bytes(), fetch))


def _from_format_1(folder: Path) -> ReaderFile:
    """That format kept the patient's facts only in the survival estimate."""
    if not (folder / SURVIVAL).is_file():
        return ReaderFile()
    estimate = read_json(folder / SURVIVAL)
    patient = Patient(estimate["age_years"], estimate["resection"])
    work = ReaderWork(wants_survival=True, estimator=Estimator.named(estimate["model"]))
    return ReaderFile(patient=patient, work=work)
