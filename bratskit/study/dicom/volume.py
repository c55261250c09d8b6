"""Stacking a series' slices into an image."""

from collections import defaultdict

import numpy as np
import SimpleITK as sitk
from pydicom import dcmread
from pydicom.uid import ImplicitVRLittleEndian

from bratskit.base.errors import BratsError
from bratskit.spatial.geometry import Grid
from bratskit.study.dicom.headers import DamagedFileError, Frame, parsing
from bratskit.study.dicom.pixels import grey_values, plain_words
from bratskit.study.dicom.series import Series
from bratskit.study.files import StudyFile
from bratskit.study.limits import check_voxel_count, refuse_shear

_SAME_POSITION_MM = 0.01
_MAX_UNEVENNESS = 0.25
_MAX_DRIFT_MM = 1.0
_UNIT_LENGTH_ERROR = 0.01
_SMALLEST_PIXEL_MM = 1e-6


def is_placed(series: Series) -> bool:
    """Whether the series has a direction, and every slice a position and a pixel size."""
    lengths = np.linalg.norm([series.orientation[:3], series.orientation[3:], series.normal], axis=1)
    return np.allclose(lengths, 1, atol=_UNIT_LENGTH_ERROR) and all(map(_is_placed, series.frames))


def _is_placed(frame: Frame) -> bool:
    spacing = frame.numbers("PixelSpacing")
    return len(frame.numbers("ImagePositionPatient")) == 3 and len(spacing) == 2 and min(spacing) > _SMALLEST_PIXEL_MM


def stack(series: Series) -> tuple[list[Frame], Grid]:
    """The slices in order, and their grid. Refuses a series that is not one even stack."""
    if len(series.frames) < 2:
        raise BratsError(f"{series.name} is not a volume: it has only one image.")
    if not is_placed(series):
        raise BratsError(f"{series.name} has an image whose position or pixel size is missing or damaged.")
    normal = series.normal / np.linalg.norm(series.normal)
    frames = sorted(series.frames, key=lambda frame: normal @ frame.numbers("ImagePositionPatient"))
    positions = np.array([frame.numbers("ImagePositionPatient") for frame in frames])
    slice_spacing = _even_spacing(series, frames, positions @ normal)
    if np.linalg.norm(np.cross(positions - positions[0], normal), axis=1).max() > _MAX_DRIFT_MM:
        raise BratsError(f"{series.name} has a sheared grid: its slices do not lie straight above each other.")
    spacings = np.array([frame.numbers("PixelSpacing") for frame in frames])
    if not np.allclose(spacings, spacings[0], rtol=_UNIT_LENGTH_ERROR):
        raise BratsError(f"{series.name} has images of different pixel sizes. Export it again.")

    row_spacing, column_spacing = spacings[0]
    axes = series.orientation[:3] * column_spacing, series.orientation[3:] * row_spacing, normal * slice_spacing
    affine = np.eye(4)
    affine[:3] = np.column_stack([*axes, positions[0]])
    refuse_shear(affine[:3, :3], series.name)
    size = (int(frames[0].number("Columns")), int(frames[0].number("Rows")), len(frames))
    if min(size) < 1:
        raise BratsError(f"{series.name} has a damaged image size. Export it again.")
    check_voxel_count(size, series.name)
    return frames, Grid(size, affine)


def _even_spacing(series: Series, frames: list[Frame], depths: np.ndarray) -> float:
    """The distance between slices. Refuses a gap, and two slices at one position."""
    gaps = np.diff(depths)

    def where(faults: np.ndarray) -> str:
        index = int(faults.argmax())
        one, other = (int(frame.number("InstanceNumber")) for frame in frames[index : index + 2])
        images = f"images {one} and {other}" if one != other else f"slices {index + 1} and {index + 2}"
        return f"{images}, near {depths[index]:.1f} mm"

    if (doubled := gaps < _SAME_POSITION_MM).any():
        raise BratsError(
            f"{series.name} has {doubled.sum()} duplicated slice(s): {where(doubled)}, share a position. "
            "Export it again."
        )
    usual = np.quantile(gaps, 0.25)
    if (uneven := np.abs(gaps / usual - 1) > _MAX_UNEVENNESS).any():
        missing = int(np.rint(gaps[uneven] / usual - 1).clip(min=0).sum())
        fault = f"is missing {missing} slice(s)" if missing else "has unevenly spaced slices"
        raise BratsError(f"{series.name} {fault}, first between {where(uneven)}. Export it again.")
    return float(gaps.mean())


def readable_stack(series: Series) -> tuple[list[Frame], Grid]:
    """As `stack`, and refuses a colour picture: a viewer made it, with a window that cuts off the real values."""
    if series.first.is_colour:
        raise BratsError(f"{series.name} is a colour picture. Export the scanner's grey-scale series.")
    return stack(series)


def read_series(series: Series) -> sitk.Image:
    """The series' real values, on its own grid."""
    frames, grid = readable_stack(series)
    slices_of: dict[StudyFile, list[int]] = defaultdict(list)
    for z, frame in enumerate(frames):
        slices_of[frame.path].append(z)

    planes: dict[int, np.ndarray] = {}
    for slices in slices_of.values():
        first = frames[slices[0]]
        try:
            with parsing():
                stored = _stored_values(first).reshape(-1, *grid.shape[1:])
                planes |= {z: _rescaled(stored[frames[z].index], frames[z]) for z in slices}
        except DamagedFileError as error:
            number = int(first.number("InstanceNumber", slices[0] + 1))
            raise BratsError(
                f"Image {number} of {series.name} is truncated, damaged or compressed in a form that cannot be read. "
                "Export the series again."
            ) from error
    # Popping lets go of the planes before the image takes its own copy.
    return grid.image(np.stack([planes.pop(z) for z in range(len(frames))]))


def _stored_values(frame: Frame) -> np.ndarray:
    words = plain_words(frame)
    return _pixels(frame.path) if words is None else words


def _pixels(file: StudyFile) -> np.ndarray:
    with file.open("rb") as stream:
        dataset = dcmread(stream, force=True)
    dataset.file_meta.setdefault("TransferSyntaxUID", ImplicitVRLittleEndian)
    return grey_values(dataset)


def _rescaled(pixels: np.ndarray, frame: Frame) -> np.ndarray:
    if any(frame.values(keyword) and not frame.numbers(keyword) for keyword in ("RescaleSlope", "RescaleIntercept")):
        raise ValueError("the scale is not a number")
    # Some writers put a slope of zero for none.
    slope = frame.number("RescaleSlope") or 1
    intercept = frame.number("RescaleIntercept")
    if slope == 1 and intercept == 0:
        return pixels
    return pixels.astype(np.float32) * np.float32(slope) + np.float32(intercept)
