"""Finding the DICOM series that a result lies on, for exports that must refer to it."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pydicom
import SimpleITK as sitk
from pydicom.dataset import Dataset
from pydicom.uid import UID, EnhancedMRImageStorage, MRImageStorage

from bratskit.base.errors import BratsError, Choice
from bratskit.formats.dicom_identity import identity_of
from bratskit.spatial.geometry import Grid
from bratskit.study.dicom.headers import DamagedFileError, Frame, parsing
from bratskit.study.dicom.link import DicomLink
from bratskit.study.dicom.series import Series, scan_series
from bratskit.study.dicom.volume import read_series, stack
from bratskit.study.folders import study_files
from bratskit.study.limits import check_voxel_count
from bratskit.study.sequences import Sequence

_WHERE = Choice("dicom", "name the folder of the series")


@dataclass(frozen=True)
class SourceSlice:
    """One slice of the series. `frame_number` counts from 1 in a file of many, and is None in a file of one."""

    series_uid: str
    class_uid: str
    instance_uid: str
    frame_number: int | None
    position: np.ndarray


@dataclass(frozen=True)
class SourceSeries:
    """The series, and the grid that an export is written on.

    `slices` are in the order of `own_grid`. `grid` is that grid, or more of its lattice where a structure leaves the
    field of view. `identity` holds the attributes of the patient, the study and the frame of reference.
    """

    slices: tuple[SourceSlice, ...]
    identity: Dataset
    own_grid: Grid
    grid: Grid
    image: sitk.Image | None = None

    def extended_to(self, points: np.ndarray) -> "SourceSeries":
        """With a `grid` that also covers these points (n, 3)."""
        grid = _extended(self.grid, points)
        check_voxel_count(grid.size, "The series, extended to cover every structure,")
        return replace(self, grid=grid)

    @property
    def _start(self) -> np.ndarray:
        """The index of `grid`'s first voxel in `own_grid`."""
        return np.rint(self.own_grid.indices(self.grid.origin)).astype(int)

    def slice_at(self, z: int) -> SourceSlice | None:
        """The slice in this plane of `grid`, unless the plane lies beyond the series."""
        own_z = z + self._start[2]
        return self.slices[own_z] if 0 <= own_z < len(self.slices) else None

    def plane_origin(self, z: int) -> np.ndarray:
        """Where a plane of `grid` starts. A real slice's own position counts, as it may lie a little off the grid."""
        if source_slice := self.slice_at(z):
            return source_slice.position + self.grid.affine[:3, :2] @ self._start[:2]
        return self.grid.points(np.array([0, 0, z]))

    def require_references(self) -> None:
        """Refuse a series that an anonymiser has left without the UIDs by which another object points at it."""
        uids = {
            "study UID": self.identity.get("StudyInstanceUID"),
            "frame of reference": self.identity.get("FrameOfReferenceUID"),
            "series UID": all(each.series_uid for each in self.slices),
            "image UIDs": all(each.instance_uid for each in self.slices),
        }
        if missing := [name for name, uid in uids.items() if not uid]:
            raise BratsError(
                f"The DICOM series has no {' and no '.join(missing)}, so nothing can refer to it. "
                "Export burnt-in outlines or STL, which need none."
            )


def find_source(
    mask_grid: Grid, reference: Sequence, link: DicomLink | None, location: Path | None = None, with_image: bool = False
) -> SourceSeries:
    """The series of the `reference` sequence. `location` is where the DICOM files are now, if they have moved."""
    if not link and not location:
        raise BratsError("This result was not made from DICOM, so it has no series to refer to.", _WHERE)
    location = location or (link.find_location() if link else None)
    if not location:
        raise BratsError("The result's DICOM files are no longer where they were.", _WHERE)
    with study_files(location) as (_, files):
        found = [series for series in scan_series(files)[0] if len(series.frames) > 1]
        if link:
            found = [series for series in found if link.is_series(reference, series.key)]
        if len(found) != 1:
            raise BratsError(f"{location} does not hold exactly the one series that the result lies on.", _WHERE)
        source = _described(found[0])
        if not _extended(source.own_grid, mask_grid.corners()).contains_lattice(mask_grid):
            raise BratsError(
                "The mask does not lie on that DICOM series' grid. Was the volume resampled, or a transform hardened?"
            )
        return replace(source, image=read_series(found[0])) if with_image else source


def _extended(grid: Grid, points: np.ndarray) -> Grid:
    indices = np.rint(grid.indices(points)).astype(int)
    starts = np.minimum(indices.min(0), 0).tolist()
    stops = np.maximum(indices.max(0) + 1, grid.size).tolist()
    return grid.cropped(tuple(map(slice, starts[::-1], stops[::-1])))


def _described(series: Series) -> SourceSeries:
    frames, grid = stack(series)
    try:
        with parsing(), frames[0].path.open("rb") as file:
            header = pydicom.dcmread(file, stop_before_pixels=True, force=True)
            identity = identity_of(header)
            class_uid = UID(str(header.get("SOPClassUID") or ""))
    except DamagedFileError as error:
        raise BratsError(f"A header of {series.name} is damaged. Export the series again.") from error
    if class_uid.type != "SOP Class":
        # Some anonymisers hash every UID, this one too.
        class_uid = EnhancedMRImageStorage if "PerFrameFunctionalGroupsSequence" in header else MRImageStorage
    return SourceSeries(tuple(_slice(frame, class_uid) for frame in frames), identity, grid, grid)


def _slice(frame: Frame, class_uid: UID) -> SourceSlice:
    has_frames = len(frame.header.get("PerFrameFunctionalGroupsSequence", ())) > 1
    return SourceSlice(
        series_uid=frame.text("SeriesInstanceUID"),
        class_uid=class_uid,
        instance_uid=frame.text("SOPInstanceUID"),
        frame_number=frame.index + 1 if has_frames else None,
        position=np.array(frame.numbers("ImagePositionPatient")),
    )
