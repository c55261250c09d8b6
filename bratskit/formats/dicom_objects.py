"""The parts that every DICOM object of ours has."""

from collections.abc import Iterable
from copy import deepcopy
from datetime import datetime
from typing import Any

from pydicom.config import IGNORE
from pydicom.datadict import dictionary_VR
from pydicom.dataelem import DataElement
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import UID, ExplicitVRLittleEndian, generate_uid

from bratskit import __version__
from bratskit.formats.dicom_source import SourceSeries, SourceSlice
from bratskit.segmentation.labels import Code
from bratskit.spatial.geometry import Grid

_MANUFACTURER = "bratskit"
SEGMENTS_DESCRIPTION = "Glioma segments (research use only)"
_LONG_STRING_BYTES = 64


def item(**attributes: Any) -> Dataset:
    """A dataset by keywords. Values are not checked, since a reference must repeat even a malformed UID."""
    dataset = Dataset()
    for keyword, value in attributes.items():
        dataset.add(DataElement(keyword, dictionary_VR(keyword), value, validation_mode=IGNORE))
    return dataset


def new_uid() -> UID:
    """One that is made from a UUID, and so needs no organisation's root."""
    return generate_uid(prefix=None)


def new_object(source: SourceSeries, class_uid: UID, modality: str, series_number: int, description: str) -> Dataset:
    """The first object of a new series in the source's study and frame of reference."""
    now = datetime.now()
    dataset = deepcopy(source.identity)
    dataset.update(
        item(
            SpecificCharacterSet="ISO_IR 192",
            SOPClassUID=class_uid,
            SOPInstanceUID=new_uid(),
            InstanceNumber=1,
            InstanceCreationDate=f"{now:%Y%m%d}",
            InstanceCreationTime=f"{now:%H%M%S}",
            Modality=modality,
            SeriesInstanceUID=new_uid(),
            SeriesNumber=series_number,
            SeriesDescription=description,
            Manufacturer=_MANUFACTURER,
            ManufacturerModelName=_MANUFACTURER,
            SoftwareVersions=__version__,
            DeviceSerialNumber="0",
        )
    )
    if modality != "MR":
        dataset.pop("PatientPosition", None)
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    return dataset


def coded(code: Code) -> list[Dataset]:
    """A code sequence."""
    return [item(CodeValue=code.value, CodingSchemeDesignator=code.scheme, CodeMeaning=code.meaning)]


def long_string(text: str) -> str:
    """A user's text as one value of at most 64 bytes. A backslash would start a second value."""
    printable = "".join(character if character.isprintable() else " " for character in text.replace("\\", "/"))
    return printable.strip().encode()[:_LONG_STRING_BYTES].decode(errors="ignore").strip() or "Unnamed"


def decimals(values: Iterable[float]) -> list[str]:
    """Decimal strings, which may have 16 characters at most."""
    return [f"{value:.9g}" for value in values]


def orientation_of(grid: Grid) -> list[str]:
    """The directions of a row and of a column."""
    return decimals(grid.direction.T[:2].ravel())


def pixel_measures(grid: Grid) -> Dataset:
    """A voxel's size. DICOM gives the spacing of the rows first."""
    column_mm, row_mm, slice_mm = decimals(grid.spacing)
    return item(PixelSpacing=[row_mm, column_mm], SliceThickness=slice_mm, SpacingBetweenSlices=slice_mm)


def image_reference(source_slice: SourceSlice) -> Dataset:
    """Points at one image, or one frame of it."""
    reference = item(ReferencedSOPClassUID=source_slice.class_uid, ReferencedSOPInstanceUID=source_slice.instance_uid)
    if source_slice.frame_number:
        reference.ReferencedFrameNumber = source_slice.frame_number
    return reference


def slices_by_series(source: SourceSeries) -> dict[str, list[SourceSlice]]:
    """One entry, unless an anonymiser has given each image a series UID of its own."""
    grouped: dict[str, list[SourceSlice]] = {}
    for source_slice in source.slices:
        grouped.setdefault(source_slice.series_uid, []).append(source_slice)
    return grouped
