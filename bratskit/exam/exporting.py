"""Exporting a result for a PACS, a navigation system or a printer."""

from pathlib import Path

import SimpleITK as sitk

from bratskit.base.choices import DEFAULT_EXPORT_NAMES, ExportFormat
from bratskit.base.errors import BratsError
from bratskit.base.files import check_new_file, staged_file, staged_folder
from bratskit.exam.exam import Exam
from bratskit.segmentation.labels import MEMBERS, labels_in, mask_of
from bratskit.spatial.geometry import Grid

CARRIES_IDENTITY = "It refers to the source series, and so carries the patient's name, ID and birth date."


def export_result(
    result: Exam,
    form: ExportFormat | str,
    output: Path,
    *,
    structures: object = None,
    dicom: Path | None = None,
    overwrite: bool = False,
) -> str:
    """Write a DICOM file, or a folder of STL files, and return what to tell the user."""
    form, output = ExportFormat(form), Path(output)
    labels = labels_in(sitk.GetArrayViewFromImage(result.labels))
    if not labels:
        raise BratsError("The mask is empty, so there is nothing to export.")
    if form is ExportFormat.STL:
        return _export_surfaces(result, output, overwrite)
    from bratskit.formats.dicom_seg import dicom_seg
    from bratskit.formats.dicom_source import find_source
    from bratskit.formats.rtstruct import rtstruct

    output = output / DEFAULT_EXPORT_NAMES[form] if output.is_dir() else output
    check_new_file(output, overwrite)
    source = find_source(result.labels, result.run.reference, result.dicom_link, dicom)
    is_edited = result.changed_ml > 0
    if form is ExportFormat.DICOM_SEG:
        dataset = dicom_seg(source, labels, result.run.model or "import", is_edited)
    else:
        dataset = rtstruct(source, labels, is_edited)
    with staged_file(output) as path:
        dataset.save_as(path, enforce_file_format=True)
    return f"Wrote {output}. {CARRIES_IDENTITY}"


def _export_surfaces(result: Exam, output: Path, overwrite: bool) -> str:
    from bratskit.formats.surfaces import surface_of, write_stl

    grid, voxels = Grid.of(result.labels), sitk.GetArrayViewFromImage(result.labels)
    names = {key: f"{key}.stl" for key in (*MEMBERS, "brain")}
    for name in names.values():
        check_new_file(output / name, overwrite)
    # The files of segments that are now empty go, so that no stale surface is left among the new.
    with staged_folder(output, names.values()) as folder:
        write_stl(surface_of(result.anatomy), folder / names["brain"])
        for key, labels in MEMBERS.items():
            if len(triangles := surface_of(grid.image(mask_of(voxels, labels)))):
                write_stl(triangles, folder / names[key])
    return f"Wrote {output}: surfaces in the patient's coordinates (LPS, mm)."
