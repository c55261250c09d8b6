"""What a cohort adds to one study's result: a thumbnail, and its entry for the tables."""

import csv
import math
from pathlib import Path

from PIL import Image

from bratskit.analysis.focus import tumor_focus
from bratskit.anatomy.wording import region_words
from bratskit.base.choices import Plane
from bratskit.base.files import staged_file
from bratskit.cohort.entries import THUMBNAIL, Entry, write_entry
from bratskit.cohort.row import Row, model_name, status_of
from bratskit.exam.exam import Exam
from bratskit.radiomics.features import feature_warnings
from bratskit.rendering.overlay import slice_picture
from bratskit.report.report import Report
from bratskit.storage import layout
from bratskit.study.sequences import Sequence

_THUMBNAIL_PIXELS = 320


def describe(exam: Exam, report: Report, result: Path, notes: list[str], state: str, source: str | None) -> None:
    """Write the thumbnail and the entry into a result, or a staged one, that has its dossier.

    `notes` are the dossier's warnings, and `state` is that of the files that the exam was read from or saved to.
    """
    if exam.sequences:
        features = _features_in(result)
        notes = [*notes, *feature_warnings(features)]
    else:
        features = {}
        notes = [*notes, "It has no features, since it was saved without its aligned images."]
    with staged_file(result / THUMBNAIL) as staged:
        _save_thumbnail(exam, staged)
    cells = {column: None if math.isnan(value) else value for column, value in features.items()}
    write_entry(Entry(_row_of(exam, report, result.name, notes), state, source, cells), result)


def _row_of(exam: Exam, report: Report, name: str, notes: list[str]) -> Row:
    quality = exam.quality()
    found = report.measurements
    warnings = [*exam.warnings, *notes]
    if report.no_location and any(found.volumes_ml.values()):
        warnings.append(report.no_location)
    return Row(
        study=name,
        status=status_of(exam, quality),
        quality=quality.expected_dice if quality else None,
        volumes_ml=found.volumes_ml,
        volumes_are_lower_bounds=bool(exam.run.cut_by),
        side=found.side,
        location=region_words(report.location.described) if report.location else None,
        sum_of_products_mm2=found.sum_of_products_mm2,
        edited_ml=round(report.changed_ml, 3),
        model=model_name(exam.run.model, exam.run.weights_sha256.values()) if exam.run.model else None,
        warnings=tuple(warnings),
    )


def _features_in(result: Path) -> dict[str, float]:
    if not (result / layout.FEATURES).is_file():
        return {}
    with (result / layout.FEATURES).open(encoding="utf-8", newline="") as file:
        (cells,) = csv.DictReader(file)
    return {column: float(cell or "nan") for column, cell in cells.items()}


def _save_thumbnail(exam: Exam, path: Path) -> None:
    """The T1ce shows whether the core is right, and the FLAIR whether the whole tumor is."""
    shown: list[Sequence] = [sequence for sequence in (Sequence.T1CE, Sequence.FLAIR) if sequence in exam.sequences]
    images = {sequence: exam.sequences[sequence] for sequence in shown} or {exam.run.reference: exam.anatomy}
    focus = tumor_focus(exam.labels)
    thumbnail = Image.new("RGB", (len(images) * _THUMBNAIL_PIXELS, _THUMBNAIL_PIXELS))
    for column, (sequence, image) in enumerate(images.items()):
        picture = slice_picture(image, exam.labels, Plane.AXIAL, focus, sequence.display_name)
        thumbnail.paste(picture.resize((_THUMBNAIL_PIXELS, _THUMBNAIL_PIXELS)), (column * _THUMBNAIL_PIXELS, 0))
    thumbnail.save(path, quality=85)
