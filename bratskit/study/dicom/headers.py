"""The few facts about each DICOM image that sorting and recognising need."""

import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO, Any

import pydicom
from pydicom.dataset import Dataset
from pydicom.multival import MultiValue
from pydicom.uid import UID

from bratskit.base.errors import BratsError
from bratskit.study.files import StudyFile, path_of
from bratskit.study.inventory import Visit

# pydicom's warnings about malformed values quote them, and they may be names or dates.
warnings.filterwarnings("ignore", module="pydicom")

# Files are told by content, since PACS exports have any extension or none: a preamble, or a bare first group.
_MAGIC_OFFSET = 128
_FIRST_GROUPS = (b"\x02\x00", b"\x08\x00")
_INDEX_FILES = ("DICOMDIR", "DIRFILE", "LOCKFILE")
_AGE = re.compile(r"(\d{1,3})([DWMY])")
_DATE = re.compile(r"\d{8}")
_TIME = re.compile(r"(\d\d):?(\d\d):?(\d\d)?")
_YEARS_PER_UNIT = {"D": 1 / 365.25, "W": 7 / 365.25, "M": 1 / 12, "Y": 1}
_NO_AGENT = {"", "no", "none", "n", "0", "nein", "kein", "keine", "non"}
# No length, time or scale in a header comes near this, and sums of smaller numbers cannot overflow.
_LARGEST_NUMBER = 1e15
_SERIES_KEYWORDS = [
    *("PatientID", "PatientName", "PatientBirthDate", "PatientAge", "StudyDate", "SpecificCharacterSet"),
    *("SOPClassUID", "SeriesNumber", "SeriesDescription", "ProtocolName", "Modality", "MRAcquisitionType"),
    *("AcquisitionTime", "AcquisitionDateTime", "SeriesTime", "ContrastBolusAgent", "ContrastBolusAgentSequence"),
    *("RepetitionTime", "InversionTime", "FlipAngle", "ScanningSequence", "EchoPlanarPulseSequence"),
    *("EchoPulseSequence", "SamplesPerPixel", "PhotometricInterpretation", "Manufacturer"),
]
_FRAME_KEYWORDS = [
    *("SeriesInstanceUID", "SOPInstanceUID", "InstanceNumber", "ImageType", "EchoTime", "Rows", "Columns"),
    *("ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing", "RescaleSlope", "RescaleIntercept"),
    *("NumberOfFrames", "SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"),
]
_TAGS = [pydicom.tag.Tag(keyword) for keyword in _SERIES_KEYWORDS + _FRAME_KEYWORDS]
_GROUPS = {
    "ImagePositionPatient": ("PlanePositionSequence", "ImagePositionPatient"),
    "ImageOrientationPatient": ("PlaneOrientationSequence", "ImageOrientationPatient"),
    "PixelSpacing": ("PixelMeasuresSequence", "PixelSpacing"),
    "RescaleSlope": ("PixelValueTransformationSequence", "RescaleSlope"),
    "RescaleIntercept": ("PixelValueTransformationSequence", "RescaleIntercept"),
    "ImageType": ("MRImageFrameTypeSequence", "FrameType"),
    "ComplexImageComponent": ("MRImageFrameTypeSequence", "ComplexImageComponent"),
    "EchoTime": ("MREchoSequence", "EffectiveEchoTime"),
    "RepetitionTime": ("MRTimingAndRelatedParametersSequence", "RepetitionTime"),
    "FlipAngle": ("MRTimingAndRelatedParametersSequence", "FlipAngle"),
    "InversionTime": ("MRModifierSequence", "InversionTimes"),
}


class DamagedFileError(Exception):
    """A file that pydicom cannot make sense of."""


@contextmanager
def parsing() -> Iterator[None]:
    """pydicom and its decoders answer a damaged file with nearly any built-in error. This makes them one."""
    try:
        yield
    except (BratsError, MemoryError):
        raise
    except Exception as error:
        raise DamagedFileError from error


@dataclass(frozen=True, eq=False)
class Frame:
    """One slice: a classic file, or one frame of an enhanced one. An attribute that cannot be parsed is empty."""

    path: StudyFile
    header: Dataset
    index: int
    _parsed: dict[str, tuple[Any, ...]] = field(default_factory=dict, repr=False)

    def values(self, keyword: str) -> tuple[Any, ...]:
        """An attribute by its classic name, wherever an enhanced file keeps it."""
        if keyword not in self._parsed:
            try:
                with parsing():
                    self._parsed[keyword] = _as_tuple(self._value(keyword))
            except DamagedFileError:
                self._parsed[keyword] = ()
        return self._parsed[keyword]

    def _value(self, keyword: str) -> Any:
        if keyword in _GROUPS and "PerFrameFunctionalGroupsSequence" in self.header:
            group, inner = _GROUPS[keyword]
            per_frame = self.header.PerFrameFunctionalGroupsSequence[self.index]
            for groups in (per_frame, *self.header.get("SharedFunctionalGroupsSequence", ())):
                if groups.get(group) and inner in groups[group][0]:
                    return groups[group][0][inner].value
        return self.header.get(keyword)

    def numbers(self, keyword: str) -> tuple[float, ...]:
        """Also where they were written as text or with decimal commas. Empty unless every one is a number."""
        texts = [text for value in self.values(keyword) for text in str(value).split("\\")]
        try:
            numbers = tuple(float(text.replace(",", ".")) for text in texts)
        except ValueError:
            return ()
        return numbers if all(math.fabs(number) < _LARGEST_NUMBER for number in numbers) else ()

    def number(self, keyword: str, default: float = 0.0) -> float:
        return next(iter(self.numbers(keyword)), default)

    def text(self, keyword: str) -> str:
        """For comparing and matching only: staff type names and IDs into any field."""
        return " ".join(str(value) for value in self.values(keyword)).strip()

    @property
    def visit(self) -> Visit:
        patient = self.text("PatientID"), self.text("PatientName").rstrip("^ ").casefold()
        return Visit(patient, self.text("StudyDate"))

    @property
    def has_contrast_tag(self) -> bool:
        names_agent = self.text("ContrastBolusAgent").lower() not in _NO_AGENT
        return names_agent or bool(self.values("ContrastBolusAgentSequence"))

    @property
    def is_colour(self) -> bool:
        return self.number("SamplesPerPixel") > 1 or self.text("PhotometricInterpretation") == "PALETTE COLOR"

    @property
    def seconds(self) -> int | None:
        """The time of day."""
        text = self.text("AcquisitionTime") or self.text("AcquisitionDateTime")[8:] or self.text("SeriesTime")
        if time := _TIME.match(text):
            return 3600 * int(time[1]) + 60 * int(time[2]) + int(time[3] or 0)
        return None

    def date(self, keyword: str) -> str:
        """YYYYMMDD, or empty where the attribute holds anything else."""
        digits = re.sub(r"[.-]", "", self.text(keyword))
        return digits if _DATE.fullmatch(digits) else ""

    @property
    def age_years(self) -> float | None:
        if age := _AGE.fullmatch(self.text("PatientAge")):
            return int(age[1]) * _YEARS_PER_UNIT[age[2]] or None
        born = self.date("PatientBirthDate")
        scanned = self.date("StudyDate")
        years = (int(scanned) - int(born)) // 10_000 if born and scanned else 0
        return years if years > 0 else None


def _as_tuple(value: Any) -> tuple[Any, ...]:
    if isinstance(value, bytes):
        value = value.decode("latin-1").strip(" \0")
    if value is None or value == "":
        return ()
    return tuple(value) if isinstance(value, list | MultiValue) else (value,)


def is_dicom(file: StudyFile) -> bool:
    """Whether the file is, or before it was cut short was, a DICOM object other than an index."""
    with file.open("rb") as stream:
        return _begins_as_dicom(stream, file)


def _begins_as_dicom(stream: IO[bytes], file: StudyFile) -> bool:
    start = stream.read(_MAGIC_OFFSET + 4)
    stream.seek(0)
    path = path_of(file)
    is_stub = not start and path.suffix.lower() in ("", ".dcm", ".ima")
    looks_right = start[_MAGIC_OFFSET:] == b"DICM" or start[:2] in _FIRST_GROUPS or is_stub
    return looks_right and path.stem.upper() not in _INDEX_FILES


def read_frames(file: StudyFile) -> Iterator[Frame]:
    """The file's slices: none if it is not DICOM. Raises DamagedFileError."""
    with parsing(), file.open("rb") as stream:
        if not _begins_as_dicom(stream, file):
            return
        header = pydicom.dcmread(stream, stop_before_pixels=True, force=True, specific_tags=_TAGS)
        count = len(header.get("PerFrameFunctionalGroupsSequence", ())) or 1
        # Reports, plans and a maker's raw data rightly have no columns.
        kind = UID(header.get("SOPClassUID") or "")
        holds_no_image = kind.is_private or (kind.type == "SOP Class" and "Image" not in kind.name)
        if not header.get("Columns") and not (kind and holds_no_image and "SeriesInstanceUID" in header):
            raise EOFError("the header ends before it describes its image")
    for index in range(count):
        yield Frame(file, header, index)
