"""All that a cohort writes beside one study's mask: the dossier, a thumbnail and its entry."""

import csv
import math
from pathlib import Path

from PIL import Image

from bratskit.analysis.focus import tumor_focus
from bratskit.anatomy.wording import region_words
from bratskit.base.choices import Plane
from bratskit.base.errors import BratsError
from bratskit.cohort.entries import THUMBNAIL, Entry, write_entry
from bratskit.cohort.row import Row, status_of
from bratskit.exam.exam import Exam
from bratskit.radiomics.features import feature_warnings
from bratskit.rendering.overlay import slice_picture
from bratskit.storage import layout
from bratskit.storage.dossier import write_dossier
from bratskit.study.sequences import Sequence

_THUMBNAIL_PIXELS = 320
_HASH_DIGITS = 8


def describe(exam: Exam, staged: Path, name: str, state: str, source: str | None) -> None:
    """Write into a staged folder. `state` is that of the files that the exam was read from or saved to."""
    notes = write_dossier(exam, staged)
    features = _features_in(staged)
    notes += feature_warnings(features)
    if not exam.sequences:
        notes.append("It has no features, since it was saved without its aligned images.")
    (staged / layout.RECORD).mkdir(exist_ok=True)
    _save_thumbnail(exam, staged / THUMBNAIL)
    cells = {column: None if math.isnan(value) else value for column, value in features.items()}
    write_entry(Entry(_row_of(exam, name, notes), state, source, cells), staged)


def _row_of(exam: Exam, name: str, notes: list[str]) -> Row:
    quality = exam.quality()
    found = exam.measure()
    warnings = [*exam.warnings, *notes]
    location = None
    if any(found.volumes_ml.values()):
        try:
            location = region_words(exam.locate().site)
        except BratsError as error:
            warnings.append(str(error))
    hashes = (digest[:_HASH_DIGITS] for digest in exam.run.weights_sha256.values())
    return Row(
        study=name,
        status=status_of(exam, quality),
        quality=quality.expected_dice if quality else None,
        volumes_ml=found.volumes_ml,
        volumes_are_lower_bounds=bool(exam.run.cut_by),
        side=found.side,
        location=location,
        sum_of_products_mm2=found.sum_of_products_mm2,
        edited_ml=round(exam.changed_ml, 3),
        model=" ".join([exam.run.model, *hashes]) if exam.run.model else None,
        warnings=tuple(warnings),
    )


def _features_in(staged: Path) -> dict[str, float]:
    if not (staged / layout.FEATURES).is_file():
        return {}
    with (staged / layout.FEATURES).open(encoding="utf-8", newline="") as file:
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
