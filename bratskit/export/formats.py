"""Exporting a result for a PACS, a navigation system or a printer."""

from pathlib import Path

import SimpleITK as sitk

from bratskit.choices import DEFAULT_EXPORT_NAMES, ExportFormat
from bratskit.errors import BratsError
from bratskit.files import check_new_file, staged_file, staged_folder
from bratskit.geometry import Grid
from bratskit.segmentation.labels import Label, Region, labels_in, mask_of
from bratskit.segmentation.stored import StoredResult

CARRIES_IDENTITY = "It refers to the source series, and so carries the patient's name, ID and birth date."


def export_result(
    result: StoredResult, form: ExportFormat | str, output: Path, *, dicom: Path | None = None, overwrite: bool = False
) -> str:
    """Write a DICOM file, or a folder of STL files, and return what to tell the user."""
    form, output = ExportFormat(form), Path(output)
    labels = labels_in(sitk.GetArrayViewFromImage(result.labels))
    if not labels:
        raise BratsError("The mask is empty, so there is nothing to export.")
    if form is ExportFormat.STL:
        return _export_surfaces(result, output, overwrite)
    from bratskit.export.dicom_seg import dicom_seg
    from bratskit.export.dicom_source import find_source
    from bratskit.export.rtstruct import rtstruct

    output = output / DEFAULT_EXPORT_NAMES[form] if output.is_dir() else output
    check_new_file(output, overwrite)
    source, is_edited = find_source(result, dicom), result.changed_ml > 0
    if form is ExportFormat.DICOM_SEG:
        dataset = dicom_seg(source, labels, result.summary["model"], is_edited)
    else:
        dataset = rtstruct(source, labels, is_edited)
    with staged_file(output) as path:
        dataset.save_as(path, enforce_file_format=True)
    return f"Wrote {output}. {CARRIES_IDENTITY}"


def _export_surfaces(result: StoredResult, output: Path, overwrite: bool) -> str:
    from bratskit.export.surfaces import surface_of, write_stl

    grid, voxels = Grid.of(result.labels), sitk.GetArrayViewFromImage(result.labels)
    members = {label.key: (label,) for label in Label} | {
        region.key: region.value for region in (Region.CORE, Region.WHOLE)
    }
    names = {key: f"{key}.stl" for key in (*members, "brain")}
    for name in names.values():
        check_new_file(output / name, overwrite)
    # The files of segments that are now empty go, so that no stale surface is left among the new.
    with staged_folder(output, names.values()) as folder:
        write_stl(surface_of(result.anatomy), folder / names["brain"])
        for key, labels in members.items():
            if len(triangles := surface_of(grid.image(mask_of(voxels, labels)))):
                write_stl(triangles, folder / names[key])
    return f"Wrote {output}: surfaces in the patient's coordinates (LPS, mm)."
