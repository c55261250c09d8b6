"""Finding the DICOM series that a result lies on, for exports that must refer to it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pydicom
import SimpleITK as sitk
from pydicom.dataset import Dataset

from bratskit.base.errors import BratsError
from bratskit.spatial.geometry import Grid, labels_on
from bratskit.study.dicom.headers import Frame
from bratskit.study.dicom.link import DicomLink
from bratskit.study.dicom.series import scan_series
from bratskit.study.dicom.volume import stack
from bratskit.study.folders import study_files
from bratskit.study.sequences import Sequence

# Anonymisers often delete these, though DICOM wants them present, if only empty.
_MAY_BE_EMPTY = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex"),
    *("StudyID", "StudyDate", "StudyTime", "AccessionNumber", "ReferringPhysicianName"),
)


@dataclass(frozen=True)
class SourceSeries:
    """The series' slices in the order of `grid`, the full header of each one's file, and the mask on it."""

    frames: list[Frame]
    headers: list[Dataset]
    grid: Grid
    labels: np.ndarray


def find_source(
    mask: sitk.Image, reference: Sequence, link: DicomLink | None, location: Path | None = None
) -> SourceSeries:
    """`location` is where the DICOM files are now, if they have moved."""
    if not link and not location:
        raise BratsError(
            "This result was not made from DICOM. Give the folder of its T1ce series with --dicom, or export STL."
        )
    location = location or (link.find_location() if link else None)
    if not location:
        raise BratsError("The result's DICOM files are no longer where they were. Give their folder with --dicom.")
    with study_files(location) as (_, files):
        found = [series for series in scan_series(files)[0] if len(series.frames) > 1]
        if link:
            found = [series for series in found if link.is_series(reference, series.key)]
        if len(found) != 1:
            raise BratsError(f"{location} does not hold exactly the one series that the result lies on.")
        frames, grid = stack(found[0])
        headers = {path: _header(path) for path in dict.fromkeys(frame.path for frame in frames)}
    if not grid.contains_lattice(Grid.of(mask)):
        raise BratsError(
            "The mask does not lie on that DICOM series' grid. Was the volume resampled, or a transform hardened?"
        )
    labels = sitk.GetArrayFromImage(labels_on(mask, grid))
    return SourceSeries(frames, [headers[frame.path] for frame in frames], grid, labels)


def _header(path: Path) -> Dataset:
    header = pydicom.dcmread(path, stop_before_pixels=True, force=True)
    header.decode()
    for keyword in _MAY_BE_EMPTY:
        header.setdefault(keyword, "")
    if not header.get("FrameOfReferenceUID"):
        raise BratsError(
            "The DICOM series has no frame of reference, so nothing can refer to positions in it. Export STL."
        )
    return header
