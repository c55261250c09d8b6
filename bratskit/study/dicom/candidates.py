"""A series as a candidate for a role: how good it is, and how to describe it without a word from its header."""

from functools import partial

import numpy as np

from bratskit.base.choices import Plane
from bratskit.base.errors import BratsError
from bratskit.study.dicom.series import Series
from bratskit.study.dicom.volume import is_placed, read_series, readable_stack
from bratskit.study.dicom.weighting import Weighting, image_type, is_echo_planar, name_of, part_of, weighting_of
from bratskit.study.inventory import Candidate, Traits
from bratskit.study.kinds import Kind, Part, describe_weighting
from bratskit.study.names import NameReading

# An adult's brain from side to side, front to back and top to bottom, less what a routine stack leaves out.
_BRAIN_MM = np.array([130.0, 160.0, 125.0])
_THIN_SLICES = 90
_COARSEST_PIXEL_MM = 2.2
_PLANES = (Plane.SAGITTAL, Plane.CORONAL, Plane.AXIAL)
_TIMES = {"TR": "RepetitionTime", "TE": "EchoTime", "TI": "InversionTime"}


def series_candidate(series: Series, exam: list[Series]) -> Candidate:
    """`exam` holds all the series that were found with this one."""
    name = name_of(series, exam)
    weighting = weighting_of(series, name)
    fault = _fault(series)
    if not weighting.kind and not weighting.is_sure and _is_no_anatomy(series):
        weighting = Weighting(kind=Kind.OTHER_WEIGHTING)
    traits = Traits(
        weighting.sequence,
        weighting.kind,
        name.contrast,
        series.first.has_contrast_tag,
        series.first.seconds,
        series.first.visit,
        _coverage(series),
        _quality(series, name, weighting),
    )
    geometry = _describe_geometry(series)
    return Candidate(
        series.id,
        ", ".join([weighting.kind or _describe_sequence(series, name, weighting), *geometry, *_describe_times(series)]),
        f"{series.name} ({', '.join(geometry)})" if geometry else series.name,
        partial(read_series, series),
        traits,
        fault,
        len(series.frames),
        series.first.path,
    )


def _fault(series: Series) -> BratsError | None:
    try:
        readable_stack(series)
    except BratsError as error:
        return error
    return None


def _is_no_anatomy(series: Series) -> bool:
    """Time series repeat their slices, and maps have coarse pixels."""
    positions = {frame.numbers("ImagePositionPatient") for frame in series.frames}
    return 2 * len(positions) <= len(series.frames) or series.first.number("PixelSpacing") > _COARSEST_PIXEL_MM


def _slice_depths(series: Series) -> np.ndarray:
    positions = np.array([frame.numbers("ImagePositionPatient") for frame in series.frames])
    return np.unique((positions @ series.normal).round(2))


def _coverage(series: Series) -> float:
    """The share of a brain that a field of view of this size holds, if it is well placed."""
    if not is_placed(series):
        return 1.0  # A damaged series must not give way to a slab.
    frame = series.first
    row_spacing, column_spacing = frame.numbers("PixelSpacing")
    depths = _slice_depths(series)
    depth = np.ptp(depths) * len(depths) / max(len(depths) - 1, 1)
    extents = [frame.number("Columns") * column_spacing, frame.number("Rows") * row_spacing, depth]
    axes = np.array([series.orientation[:3], series.orientation[3:], series.normal])
    needed = np.linalg.norm(axes * _BRAIN_MM, axis=1)
    return float(np.prod(np.clip(extents / needed, 0, 1)))


def _quality(series: Series, name: NameReading, weighting: Weighting) -> tuple[int, ...]:
    """Compared from first to last: a series of the wrong kind costs far more than thick slices do."""
    frame = series.first
    words = image_type(frame)
    part = part_of(frame, name)
    return (
        not name.is_elsewhere,
        weighting.is_sure,
        not is_echo_planar(frame),
        part not in (Part.OPPOSED_PHASE, Part.REAL),
        # The scanner marks Dixon images as derived, though they are all that was acquired.
        "DERIVED" not in words or part is Part.WATER,
        _is_3d(series),
        _plane(series) is Plane.AXIAL,
        -list(Part).index(part),
        # Siemens may save a series twice: with and without correcting its distortion, or its brightness.
        "ND" not in words,
        "NORM" in words,
    )


def _is_3d(series: Series) -> bool:
    return series.first.text("MRAcquisitionType") == "3D" or len(series.frames) >= _THIN_SLICES


def _plane(series: Series) -> Plane:
    return _PLANES[int(np.abs(series.normal).argmax())]


def _describe_sequence(series: Series, name: NameReading, weighting: Weighting) -> str:
    words = [describe_weighting(weighting.sequence, name.contrast)]
    if series.first.has_contrast_tag:
        words.append("agent recorded")
    if (part := part_of(series.first, name)) is not Part.MAGNITUDE:
        words.append(part)
    if "DERIVED" in image_type(series.first):
        words.append("derived")
    if name.is_elsewhere:
        words.append("not planned on the whole brain")
    return ", ".join(words)


def _describe_geometry(series: Series) -> list[str]:
    if not is_placed(series) or len(depths := _slice_depths(series)) < 2:
        return []
    sizes = [*series.first.numbers("PixelSpacing")[::-1], np.median(np.diff(depths))]
    voxel = " x ".join(f"{size:.1f}" for size in sizes)
    return [f"{'3D' if _is_3d(series) else '2D'} {_plane(series)}", f"{len(depths)} slices", f"{voxel} mm"]


def _describe_times(series: Series) -> list[str]:
    times = {label: series.first.number(keyword) for label, keyword in _TIMES.items()}
    return [f"{label} {time:.4g}" if time < 100 else f"{label} {time:.0f}" for label, time in times.items() if time > 0]
