"""Sorting DICOM files into stacks of parallel slices."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from bratskit.base.errors import BratsError
from bratskit.study.dicom.headers import DamagedFileError, Frame, is_dicom, read_frames
from bratskit.study.files import StudyFile, path_of
from bratskit.study.limits import check_file_count

_SAME_ORIENTATION = 0.01
# What the files of one series share, for where an anonymiser has taken the series' UID.
_SERIES_FACTS = ("PatientID", "PatientName", "StudyDate", "SeriesNumber", "SeriesDescription", "RepetitionTime")
_ALPHABET = "abcdefghijklmnopqrstuvwxyz"


@dataclass(eq=False)
class Series:
    """The slices of one DICOM series that share an orientation, a size, an echo and an image type.

    Results find their series again by a hash of `key`, so its form must not change.
    """

    key: str
    orientation: np.ndarray
    frames: list[Frame] = field(default_factory=list)
    copies: int = 0
    id: str = ""

    @property
    def first(self) -> Frame:
        return self.frames[0]

    @property
    def normal(self) -> np.ndarray:
        return np.cross(self.orientation[:3], self.orientation[3:])

    @property
    def number(self) -> int:
        return abs(int(self.first.number("SeriesNumber")))

    @property
    def name(self) -> str:
        return f"DICOM series {self.id}"


def scan_series(files: Iterable[StudyFile]) -> tuple[list[Series], int]:
    """The series among the files, and the number of DICOM files too damaged to place."""
    frames: list[Frame] = []
    damaged = 0
    for file in files:
        try:
            frames += read_frames(file)
        except DamagedFileError:
            damaged += 1

    stacks: dict[tuple[str, str], list[Series]] = defaultdict(list)
    seen = set()
    for frame, series_uid in zip(frames, _series_uids(frames), strict=True):
        series = _series_for(frame, series_uid, stacks)
        identity = (series, frame.text("SOPInstanceUID"), frame.index, frame.numbers("ImagePositionPatient"))
        if identity in seen:
            series.copies += 1
        else:
            series.frames.append(frame)
        seen.add(identity)
    found = [series for stack in stacks.values() for series in stack]
    # An enhanced file may hold a magnitude and a phase image of one type.
    keys = Counter(series.key for series in found)
    for series in found:
        if keys[series.key] > 1:
            series.key += "/" + series.first.text("ComplexImageComponent")
    return _numbered(found), damaged


def files_of_series(file: Path) -> list[StudyFile]:
    """The files of this one's series that lie beside it. Other tools take a series by its first file."""
    if not is_dicom(file):
        raise BratsError(f"{file} is not a DICOM, NIfTI, NRRD or MHA file.")
    beside = sorted(path for path in file.parent.iterdir() if path.is_file() and not path.name.startswith("."))
    check_file_count(len(beside), str(file.parent))
    for series in scan_series([file, *(path for path in beside if path != file)])[0]:
        files = list(dict.fromkeys(frame.path for frame in series.frames))
        if file in files:
            return files
    raise BratsError(f"{file} is truncated or damaged. Export it again.")


def _series_uids(frames: list[Frame]) -> list[str]:
    """Each frame's series UID, or a stand-in where an anonymiser blanked it or gave every file its own."""
    uids = [frame.text("SeriesInstanceUID") for frame in frames]
    slices = {(uid, frame.numbers("ImagePositionPatient")) for uid, frame in zip(uids, frames, strict=True)}
    slices_per_uid = Counter(uid for uid, _ in slices)
    orphans = [index for index, uid in enumerate(uids) if not uid or slices_per_uid[uid] == 1]
    folders = {index: path_of(frames[index].path).parent for index in orphans}
    orphans_per_folder = Counter(folders.values())
    for index, folder in folders.items():
        facts = [frames[index].text(keyword) for keyword in _SERIES_FACTS]
        # Some exports make a folder for each UID, and then the folder says nothing.
        place = folder.name if orphans_per_folder[folder] > 1 else ""
        uids[index] = "/".join([*facts, place])
    return uids


def _series_for(frame: Frame, series_uid: str, stacks: dict[tuple[str, str], list[Series]]) -> Series:
    size_and_type = [frame.text(keyword) for keyword in ("Rows", "Columns", "ImageType")]
    kind = "/".join([series_uid, *size_and_type, f"{frame.number('EchoTime'):.0f}"])
    alike = stacks[kind, frame.text("ComplexImageComponent")]
    cosines = frame.numbers("ImageOrientationPatient")
    orientation = np.array(cosines) if len(cosines) == 6 else np.zeros(6)
    for series in alike:
        if np.abs(series.orientation - orientation).max() < _SAME_ORIENTATION:
            return series
    alike.append(Series(f"{kind}/{np.rint(orientation * 10).astype(int).tolist()}", orientation))
    return alike[-1]


def _numbered(found: list[Series]) -> list[Series]:
    """Ids are the scanner's series numbers, with a letter where several share one."""

    def order(series: Series) -> tuple[tuple[str, ...], str, int, int, str]:
        visit = series.first.visit
        return visit.patient, visit.day, series.number, series.first.seconds or 0, series.key

    found.sort(key=order)
    totals = Counter(series.number for series in found)
    counts = Counter[int]()
    for series in found:
        series.id = str(series.number)
        if totals[series.number] > 1:
            laps, letter = divmod(counts[series.number], len(_ALPHABET))
            series.id += f"{_ALPHABET[letter]}{laps or ''}"
        counts[series.number] += 1
    return found
