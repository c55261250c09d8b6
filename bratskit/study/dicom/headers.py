"""The few facts about each DICOM image that sorting and recognising need."""

import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import IO, Any

import pydicom
from pydicom.dataelem import RawDataElement
from pydicom.dataset import Dataset
from pydicom.multival import MultiValue
from pydicom.tag import Tag
from pydicom.uid import UID

from bratskit.base.errors import BratsError
from bratskit.study.dicom.skimming import MAGIC, PREAMBLE_BYTES, skim
from bratskit.study.files import StudyFile, path_of
from bratskit.study.inventory import Visit

# pydicom's warnings about malformed values quote them, and they may be names or dates.
warnings.filterwarnings("ignore", module="pydicom")

# Files are told by content, since PACS exports have any extension or none: a preamble, or a bare first group.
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
    *("EchoPulseSequence", "Manufacturer", "SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"),
]
# These are asked of every slice, and read the same in any character set.
_SLICE_KEYWORDS = [
    *("SeriesInstanceUID", "SOPInstanceUID", "InstanceNumber", "ImageType", "EchoTime", "Rows", "Columns"),
    *("ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing", "RescaleSlope", "RescaleIntercept"),
    *("NumberOfFrames", "SamplesPerPixel", "PhotometricInterpretation"),
    *("BitsAllocated", "BitsStored", "PixelRepresentation"),
]
_SLICE_TAGS = {keyword: Tag(keyword) for keyword in _SLICE_KEYWORDS}
_TAGS = frozenset(int(Tag(keyword)) for keyword in _SERIES_KEYWORDS + _SLICE_KEYWORDS)
_PER_FRAME = Tag("PerFrameFunctionalGroupsSequence")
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
    """One slice: a classic file, or one frame of an enhanced one. An attribute that cannot be parsed is empty.

    `header_bytes` is how far into the file its header reaches.
    """

    path: StudyFile
    header: Dataset
    index: int
    is_enhanced: bool
    transfer_syntax: str
    header_bytes: int
    _parsed: dict[str, tuple[Any, ...]] = field(default_factory=dict, repr=False)
    _numbers: dict[str, tuple[float, ...]] = field(default_factory=dict, repr=False)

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
        if self.is_enhanced and keyword in _GROUPS:
            group, inner = _GROUPS[keyword]
            per_frame = self.header.PerFrameFunctionalGroupsSequence[self.index]
            for groups in (per_frame, *self.header.get("SharedFunctionalGroupsSequence", ())):
                if groups.get(group) and inner in groups[group][0]:
                    return groups[group][0][inner].value
        if keyword not in _SLICE_TAGS:
            return self.header.get(keyword)
        element = self.header.get_item(_SLICE_TAGS[keyword])
        if isinstance(element, RawDataElement):
            return _converted(element._replace(value_tell=0))
        return element.value if element else None

    def numbers(self, keyword: str) -> tuple[float, ...]:
        """Also where they were written as text or with decimal commas. Empty unless every one is a number."""
        if keyword not in self._numbers:
            self._numbers[keyword] = _as_numbers(self.values(keyword))
        return self._numbers[keyword]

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


@lru_cache(maxsize=256)
def _converted(element: RawDataElement) -> Any:
    """The slices of a series share most of their values, and pydicom is slow to convert them."""
    return Dataset({element.tag: element})[element.tag].value


def _as_tuple(value: Any) -> tuple[Any, ...]:
    if isinstance(value, bytes):
        value = value.decode("latin-1").strip(" \0")
    if value is None or value == "":
        return ()
    return tuple(value) if isinstance(value, list | MultiValue) else (value,)


def _as_numbers(values: tuple[Any, ...]) -> tuple[float, ...]:
    texts = [text for value in values for text in str(value).split("\\")]
    try:
        numbers = tuple(float(text.replace(",", ".")) for text in texts)
    except ValueError:
        return ()
    return numbers if all(math.fabs(number) < _LARGEST_NUMBER for number in numbers) else ()


def is_dicom(file: StudyFile) -> bool:
    """Whether the file is, or before it was cut short was, a DICOM object other than an index."""
    with file.open("rb") as stream:
        return _begins_as_dicom(stream, file)


def _begins_as_dicom(stream: IO[bytes], file: StudyFile) -> bool:
    start = stream.read(PREAMBLE_BYTES + len(MAGIC))
    stream.seek(0)
    path = path_of(file)
    is_stub = not start and path.suffix.lower() in ("", ".dcm", ".ima")
    looks_right = start[PREAMBLE_BYTES:] == MAGIC or start[:2] in _FIRST_GROUPS or is_stub
    return looks_right and path.stem.upper() not in _INDEX_FILES


def read_frames(file: StudyFile) -> Iterator[Frame]:
    """The file's slices: none if it is not DICOM. Raises DamagedFileError."""
    with parsing(), file.open("rb") as stream:
        if not _begins_as_dicom(stream, file):
            return
        header, syntax = _read_header(stream)
        count = len(header[_PER_FRAME].value) if _PER_FRAME in header else 0
        frames = [Frame(file, header, index, count > 0, syntax, stream.tell()) for index in range(count or 1)]
        if not frames[0].number("Columns") and not _is_no_image(header):
            raise EOFError("the header ends before it describes its image")
    yield from frames


def _read_header(stream: IO[bytes]) -> tuple[Dataset, str]:
    """The elements that we use, and the transfer syntax."""
    if skimmed := skim(stream, _TAGS):
        elements, syntax = skimmed
        return Dataset(dict(elements)), syntax
    stream.seek(0)
    header = pydicom.dcmread(stream, stop_before_pixels=True, force=True, specific_tags=list(_TAGS))
    return header, str(header.file_meta.get("TransferSyntaxUID"))


def _is_no_image(header: Dataset) -> bool:
    """Reports, plans and a maker's raw data rightly have no columns."""
    kind = UID(header.get("SOPClassUID") or "")
    if not kind or "SeriesInstanceUID" not in header:
        return False
    return kind.is_private or (kind.type == "SOP Class" and "Image" not in kind.name)
