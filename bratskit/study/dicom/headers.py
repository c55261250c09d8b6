"""The few facts about each DICOM image that sorting and recognising need."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pydicom
from pydicom.dataset import Dataset

# Files are told by content, since PACS exports have any extension or none: a preamble, or a bare first group.
_MAGIC_OFFSET = 128
_FIRST_GROUPS = (b"\x02\x00", b"\x08\x00")
_INDEX_FILES = ("DICOMDIR", "DIRFILE", "LOCKFILE")
_AGE = re.compile(r"(\d+)([DWMY])")
_YEARS_PER_UNIT = {"D": 1 / 365.25, "W": 7 / 365.25, "M": 1 / 12, "Y": 1}
_NO_AGENT = {"", "no", "none", "n", "0", "nein", "kein", "keine", "non"}
_SERIES_KEYWORDS = [
    *("PatientID", "PatientName", "PatientBirthDate", "PatientAge", "StudyDate", "SpecificCharacterSet"),
    *("SeriesNumber", "SeriesDescription", "ProtocolName", "Modality", "MRAcquisitionType"),
    *("AcquisitionTime", "AcquisitionDateTime", "SeriesTime", "ContrastBolusAgent", "ContrastBolusAgentSequence"),
    *("RepetitionTime", "InversionTime", "FlipAngle", "ScanningSequence", "EchoPlanarPulseSequence"),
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
    "EchoTime": ("MREchoSequence", "EffectiveEchoTime"),
    "RepetitionTime": ("MRTimingAndRelatedParametersSequence", "RepetitionTime"),
    "FlipAngle": ("MRTimingAndRelatedParametersSequence", "FlipAngle"),
    "InversionTime": ("MRModifierSequence", "InversionTimes"),
}


@dataclass(frozen=True, eq=False)
class Frame:
    """One slice: a classic file, or one frame of an enhanced one."""

    path: Path
    header: Dataset
    index: int

    def value(self, keyword: str) -> Any:
        """An attribute by its classic name, wherever an enhanced file keeps it."""
        if keyword in _GROUPS and "PerFrameFunctionalGroupsSequence" in self.header:
            group, inner = _GROUPS[keyword]
            per_frame = self.header.PerFrameFunctionalGroupsSequence[self.index]
            for groups in (per_frame, *self.header.get("SharedFunctionalGroupsSequence", ())):
                if groups.get(group) and inner in groups[group][0]:
                    return groups[group][0][inner].value
        return self.header.get(keyword)

    def values(self, keyword: str) -> tuple[Any, ...]:
        value = self.value(keyword)
        if value is None or value == "":
            return ()
        return tuple(value) if isinstance(value, list | pydicom.multival.MultiValue) else (value,)

    def numbers(self, keyword: str) -> tuple[float, ...]:
        return tuple(float(value) for value in self.values(keyword))

    def number(self, keyword: str, default: float = 0.0) -> float:
        return next(iter(self.numbers(keyword)), default)

    def text(self, keyword: str) -> str:
        return " ".join(str(value) for value in self.values(keyword)).strip()

    @property
    def patient(self) -> tuple[str, str]:
        return self.text("PatientID"), self.text("PatientName").rstrip("^ ").casefold()

    @property
    def has_contrast_tag(self) -> bool:
        return self.text("ContrastBolusAgent").lower() not in _NO_AGENT or bool(
            self.value("ContrastBolusAgentSequence")
        )

    @property
    def time(self) -> str:
        """HHMMSS, or empty."""
        time = self.text("AcquisitionTime") or self.text("AcquisitionDateTime")[8:] or self.text("SeriesTime")
        return time.replace(":", "")[:6]

    @property
    def age_years(self) -> float | None:
        born, scanned = self.text("PatientBirthDate"), self.text("StudyDate")
        if age := _AGE.fullmatch(self.text("PatientAge")):
            return int(age[1]) * _YEARS_PER_UNIT[age[2]] or None
        return ((int(scanned) - int(born)) // 10_000 or None) if born.isdigit() and scanned.isdigit() else None

    def without_identifiers(self, text: str) -> str:
        """Free text, less the name, ID and birth date that staff at times type into it."""
        names = [part for part in re.split(r"[\^=\s,]+", self.text("PatientName")) if len(part) > 1]
        for word in filter(None, (self.text("PatientID"), self.text("PatientBirthDate"), *names)):
            text = re.sub(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", "*", text, flags=re.IGNORECASE)
        return " ".join(text.split())


def is_dicom(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(_MAGIC_OFFSET + 4)
    is_stub = not start and path.suffix.lower() in ("", ".dcm", ".ima")
    return (
        start[_MAGIC_OFFSET:] == b"DICM" or start[:2] in _FIRST_GROUPS or is_stub
    ) and path.stem.upper() not in _INDEX_FILES


def read_frames(path: Path) -> Iterator[Frame]:
    header = pydicom.dcmread(path, stop_before_pixels=True, force=True, specific_tags=_TAGS)
    if not header.get("SeriesInstanceUID"):
        raise EOFError("the header ends before it names its series")
    for index in range(len(header.get("PerFrameFunctionalGroupsSequence", ())) or 1):
        yield Frame(path, header, index)
