"""Stacking a series' slices into an image."""

from itertools import groupby
from pathlib import Path

import numpy as np
import pydicom
import SimpleITK as sitk
from pydicom.uid import ImplicitVRLittleEndian

from bratskit.base.errors import BratsError
from bratskit.spatial.geometry import Grid
from bratskit.study.dicom.headers import Frame
from bratskit.study.dicom.series import DAMAGED_FILE_ERRORS, Series
from bratskit.study.limits import check_voxel_count

_SAME_POSITION_MM = 0.01
_MAX_UNEVENNESS = 0.25
_MAX_DRIFT_MM = 1.0


def stack(series: Series) -> tuple[list[Frame], Grid]:
    """The slices in order, and their grid. Refuses a series that is not one even stack."""
    name = f"DICOM {series.name}"
    placed = all(
        len(f.numbers("ImagePositionPatient")) == 3 and len(f.numbers("PixelSpacing")) == 2 for f in series.frames
    )
    if not placed or not series.normal.any() or len(series.frames) < 2:
        raise BratsError(f"{name} is not a volume: its images have no position in the patient, or there is only one.")
    normal = series.normal / np.linalg.norm(series.normal)
    frames = sorted(series.frames, key=lambda frame: normal @ frame.numbers("ImagePositionPatient"))
    positions = np.array([frame.numbers("ImagePositionPatient") for frame in frames])
    depths = positions @ normal
    gaps = np.diff(depths)

    def where(faults: np.ndarray) -> str:
        index = int(faults.argmax())
        numbers = [frame.text("InstanceNumber") for frame in frames[index : index + 2]]
        images = (
            f"images {numbers[0]} and {numbers[1]}"
            if numbers[0] != numbers[1]
            else f"slices {index + 1} and {index + 2}"
        )
        return f"{images}, near {depths[index]:.1f} mm"

    if (doubled := gaps < _SAME_POSITION_MM).any():
        raise BratsError(
            f"{name} has {doubled.sum()} duplicated slice(s): {where(doubled)}, share a position. Export it again."
        )
    usual = np.quantile(gaps, 0.25)
    if (uneven := np.abs(gaps / usual - 1) > _MAX_UNEVENNESS).any():
        missing = int(np.rint(gaps[uneven] / usual - 1).clip(min=0).sum())
        fault = f"is missing {missing} slice(s)" if missing else "has unevenly spaced slices"
        raise BratsError(f"{name} {fault}, first between {where(uneven)}. Export it again.")
    if np.linalg.norm(np.cross(positions - positions[0], normal), axis=1).max() > _MAX_DRIFT_MM:
        raise BratsError(f"{name} has a sheared grid: its slices do not lie straight above each other.")

    row_spacing, column_spacing = frames[0].numbers("PixelSpacing")
    affine = np.eye(4)
    axes = series.orientation[:3] * column_spacing, series.orientation[3:] * row_spacing, normal * gaps.mean()
    affine[:3] = np.column_stack([*axes, positions[0]])
    size = (int(frames[0].number("Columns")), int(frames[0].number("Rows")), len(frames))
    check_voxel_count(size, name)
    return frames, Grid(size, affine)


def read_series(series: Series) -> sitk.Image:
    frames, grid = stack(series)
    voxels = np.empty(grid.shape, np.float32)
    by_file = sorted(enumerate(frames), key=lambda pair: pair[1].path)
    for path, slices in groupby(by_file, lambda pair: pair[1].path):
        for count, (z, frame) in enumerate(slices):
            try:
                if not count:
                    pixels = _pixels(path).reshape(-1, *grid.shape[1:])
                voxels[z] = pixels[frame.index]
            except (*DAMAGED_FILE_ERRORS, IndexError) as error:
                raise BratsError(
                    f"Image {frame.text('InstanceNumber') or z + 1} of {series.name} is truncated, damaged "
                    "or compressed in a form that cannot be read. Export the series again."
                ) from error
            voxels[z] *= frame.number("RescaleSlope", 1)
            voxels[z] += frame.number("RescaleIntercept")
    return grid.image(voxels)


def _pixels(path: Path) -> np.ndarray:
    dataset = pydicom.dcmread(path, force=True)
    dataset.file_meta.setdefault("TransferSyntaxUID", ImplicitVRLittleEndian)
    return dataset.pixel_array
