"""Sorting DICOM files into stacks of parallel slices."""

import struct
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pydicom.errors import BytesLengthException, InvalidDicomError

from bratskit.study.dicom.headers import Frame, is_dicom, read_frames

DAMAGED_FILE_ERRORS = (
    *(AttributeError, BytesLengthException, EOFError, InvalidDicomError, KeyError),
    *(OSError, RuntimeError, TypeError, ValueError, struct.error),
)
_SAME_ORIENTATION = 0.01

# pydicom's warnings about malformed values quote them, and they may be names or dates.
warnings.filterwarnings("ignore", module="pydicom")


@dataclass(eq=False)
class Series:
    """The slices of one DICOM series that share an orientation, a size, an echo and an image type."""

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
    def description(self) -> str:
        return self.first.without_identifiers(self.first.text("SeriesDescription") or self.first.text("ProtocolName"))

    @property
    def name(self) -> str:
        return f"series {self.id} ({self.description})" if self.description else f"series {self.id}"

    @property
    def exam(self) -> tuple[tuple[str, str], str]:
        return self.first.patient, self.first.text("StudyDate")

    @property
    def time(self) -> str:
        return self.first.time


def scan_series(paths: Iterable[Path]) -> tuple[list[Series], int]:
    """The series among the files, and the number of DICOM files too damaged to place."""
    stacks: dict[str, list[Series]] = defaultdict(list)
    seen, damaged = set(), 0
    for path in paths:
        try:
            for frame in read_frames(path) if is_dicom(path) else ():
                series = _series_for(frame, stacks)
                identity = (series, frame.text("SOPInstanceUID"), frame.index, frame.numbers("ImagePositionPatient"))
                if identity in seen:
                    series.copies += 1
                else:
                    series.frames.append(frame)
                seen.add(identity)
        except DAMAGED_FILE_ERRORS:
            damaged += 1
    return _numbered([series for stack in stacks.values() for series in stack if series.frames]), damaged


def _series_for(frame: Frame, stacks: dict[str, list[Series]]) -> Series:
    kind = "/".join(frame.text(keyword) for keyword in ("SeriesInstanceUID", "Rows", "Columns", "ImageType"))
    kind += f"/{frame.number('EchoTime'):.0f}"
    orientation = np.array(frame.numbers("ImageOrientationPatient") or [0.0] * 6).reshape(6)
    for series in stacks[kind]:
        if np.abs(series.orientation - orientation).max() < _SAME_ORIENTATION:
            return series
    stacks[kind].append(Series(f"{kind}/{np.rint(orientation * 10).astype(int).tolist()}", orientation))
    return stacks[kind][-1]


def _numbered(found: list[Series]) -> list[Series]:
    """Ids are the scanner's series numbers, with a letter where several share one."""

    def number(series: Series) -> int:
        return int(series.first.number("SeriesNumber"))

    found.sort(key=lambda series: (series.exam, number(series), series.time, series.key))
    totals, counts = Counter(map(number, found)), Counter[int]()
    for series in found:
        laps, letter = divmod(counts[number(series)], 26)
        series.id = f"{number(series)}" + (
            f"{chr(ord('a') + letter)}{laps or ''}" if totals[number(series)] > 1 else ""
        )
        counts[number(series)] += 1
    return found
