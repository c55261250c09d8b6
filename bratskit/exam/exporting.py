"""Exporting an exam for a PACS, a navigation system or a printer."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from bratskit.base.choices import DEFAULT_EXPORT_NAMES, ExportFormat
from bratskit.base.errors import BratsError
from bratskit.base.files import check_new_file, staged_file, staged_folder
from bratskit.exam.exam import Exam
from bratskit.exam.exported_files import IMAGE_NAME, SURFACE_TITLE, exported_images, exported_surfaces
from bratskit.exam.structures import TRAJECTORY_COLOUR, chosen_structures
from bratskit.formats.burnt_in import burnt_in_series
from bratskit.formats.dicom_seg import dicom_seg
from bratskit.formats.dicom_source import SourceSeries, find_source
from bratskit.formats.markups import write_line
from bratskit.formats.rtstruct import rtstruct
from bratskit.formats.structures import ExportStructure
from bratskit.formats.surfaces import surface_of, write_stl
from bratskit.spatial.geometry import Grid
from bratskit.study.study import Location

CARRIES_IDENTITY = "Like the source series, it carries the patient's name, ID and birth date."


def export_result(
    result: Exam,
    form: ExportFormat | str,
    output: Location,
    *,
    structures: Collection[str] | None = None,
    dicom: Location | None = None,
    overwrite: bool = False,
) -> str:
    """Write an exam's structures for another system, and return what to tell the user.

    Args:
        result: The exam.
        form: `dicom-seg`, `rtstruct` or `markups`, each one file; `stl` or `burnt-in`, each a folder.
        output: The file or folder. A file that is given a folder gets its usual name in it.
        structures: Keys such as `core`, `margin` and `trajectory`, or `all`. Each format has its usual ones.
        dicom: Where the study's DICOM files are, if they have moved.
        overwrite: Whether to replace an earlier export.

    Example:
        >>> bratskit.export_result(exam, "stl", "surfaces", structures=["core"])
        "Wrote surfaces: Tumor core. The surfaces are in the patient's coordinates (LPS, mm)."
    """
    form = ExportFormat(form)
    output = Path(output)
    if output.is_dir() and form not in (ExportFormat.STL, ExportFormat.BURNT_IN):
        output /= DEFAULT_EXPORT_NAMES[form]
    if form is ExportFormat.MARKUPS:
        _export_markups(result, output, overwrite)
        return f"Wrote {output}: the trajectory, as a line from its entry to its target."

    chosen = chosen_structures(result, form, [structures] if isinstance(structures, str) else structures)
    if form is ExportFormat.STL:
        _export_surfaces(chosen, output, overwrite)
        notes = ["The surfaces are in the patient's coordinates (LPS, mm)."]
    else:
        notes = _export_dicom(result, form, chosen, output, Path(dicom) if dicom else None, overwrite)
    if result.run.cut_by:
        cut_by = " and the ".join(sequence.display_name for sequence in result.run.cut_by)
        notes.append(f"The tumor leaves the field of view of the {cut_by}, so its outlines may be incomplete.")
    return " ".join([f"Wrote {output}: {_listed(chosen)}.", *notes])


def _listed(structures: list[ExportStructure]) -> str:
    return "; ".join(" ".join(structure.name.split()) for structure in structures)


def _export_markups(exam: Exam, output: Path, overwrite: bool) -> None:
    plan = exam.work.plan
    if not plan:
        raise BratsError("No trajectory has been planned, so there are no markups to export.")
    if output.suffix != ".json":
        raise BratsError("Slicer reads markups only from a file whose name ends in .mrk.json or .json.")
    check_new_file(output, overwrite)
    with staged_file(output) as path:
        write_line(np.array(plan.entry), np.array(plan.target), TRAJECTORY_COLOUR, path)


def _export_surfaces(structures: list[ExportStructure], output: Path, overwrite: bool) -> None:
    names = [f"{structure.key}.stl" for structure in structures]
    # An earlier export goes whole, so that no stale surface is left among the new.
    earlier = [path.name for path in exported_surfaces(output)]
    for name in (*names, *earlier):
        check_new_file(output / name, overwrite)
    with staged_folder(output, earlier) as folder:
        for structure, name in zip(structures, names, strict=True):
            write_stl(surface_of(structure.mask), folder / name, SURFACE_TITLE)


def _export_dicom(
    exam: Exam,
    form: ExportFormat,
    structures: list[ExportStructure],
    output: Path,
    dicom: Path | None,
    overwrite: bool,
) -> list[str]:
    """Write it, and return the notes for the user."""
    is_series = form is ExportFormat.BURNT_IN
    for path in exported_images(output) if is_series else [output]:
        check_new_file(path, overwrite)
    source = find_source(Grid.of(exam.labels), exam.run.reference, exam.dicom_link, dicom, with_image=is_series)
    beyond = []
    for structure in structures:
        points = structure.border_points()
        if not source.own_grid.covers(points):
            source = source.extended_to(points)
            beyond.append(structure)

    if is_series:
        _write_series(source, structures, exam.run.reference.display_name, output)
    else:
        algorithm = f"bratskit {exam.run.model}" if exam.run.model else "Another tool's mask"
        is_seg = form is ExportFormat.DICOM_SEG
        dataset = dicom_seg(source, structures, algorithm) if is_seg else rtstruct(source, structures)
        with staged_file(output) as path:
            dataset.save_as(path, enforce_file_format=True)

    notes = [CARRIES_IDENTITY]
    if beyond:
        caveat = "the image is black there" if is_series else "check that the receiving system keeps that part"
        notes.append(
            f"Reaching beyond the {exam.run.reference.display_name}'s field of view: {_listed(beyond)}. "
            f"Nothing was cut off, but {caveat}."
        )
    return notes


def _write_series(source: SourceSeries, structures: list[ExportStructure], sequence_name: str, output: Path) -> None:
    earlier = [path.name for path in exported_images(output)]
    with staged_folder(output, earlier) as folder:
        for number, image in enumerate(burnt_in_series(source, structures, sequence_name), 1):
            image.save_as(folder / IMAGE_NAME.format(number), enforce_file_format=True)
