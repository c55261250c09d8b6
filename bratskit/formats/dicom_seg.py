"""DICOM Segmentation: one binary frame for each slice of each structure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from highdicom.color import CIELabColor
from pydicom.dataset import Dataset
from pydicom.tag import Tag
from pydicom.uid import SegmentationStorage

from bratskit.formats.dicom_objects import (
    SEGMENTS_DESCRIPTION,
    coded,
    decimals,
    image_reference,
    item,
    long_string,
    new_object,
    new_uid,
    orientation_of,
    pixel_measures,
    slices_by_series,
)
from bratskit.formats.dicom_source import SourceSeries
from bratskit.formats.structures import Authorship, ExportStructure
from bratskit.segmentation.labels import BRAIN, Code

_SERIES_NUMBER = 9001
_SEGMENTATION = Code("DCM", "113076", "Segmentation")
_SOURCE_IMAGE = Code("DCM", "121322", "Source image for image processing operation")


@dataclass(frozen=True)
class _Frame:
    segment_number: int
    z: int
    pixels: np.ndarray


def dicom_seg(source: SourceSeries, structures: Sequence[ExportStructure], algorithm: str) -> Dataset:
    """The structures as segments, numbered from 1. `source.grid` covers them; `algorithm` names their maker."""
    source.require_references()
    frames = []
    taken = np.zeros(source.grid.shape, bool)
    do_overlap = False
    for number, structure in enumerate(structures, 1):
        voxels = structure.voxels_on(source.grid)
        do_overlap |= bool(taken[voxels].any())
        taken |= voxels
        occupied = np.flatnonzero(voxels.any((1, 2))).tolist()
        frames += [_Frame(number, z, voxels[z].copy()) for z in occupied]
    # Some readers look for the source images in the first frame only, so frames beyond the series come last.
    frames.sort(key=lambda frame: source.slice_at(frame.z) is None)

    dataset = new_object(source, SegmentationStorage, "SEG", _SERIES_NUMBER, SEGMENTS_DESCRIPTION)
    shared = item(
        PixelMeasuresSequence=[pixel_measures(source.grid)],
        PlaneOrientationSequence=[item(ImageOrientationPatient=orientation_of(source.grid))],
    )
    content = item(
        ImageType=["DERIVED", "PRIMARY"],
        ContentDate=dataset.InstanceCreationDate,
        ContentTime=dataset.InstanceCreationTime,
        ContentLabel="GLIOMA",
        ContentDescription=SEGMENTS_DESCRIPTION,
        ContentCreatorName="",
        SegmentationType="BINARY",
        SegmentsOverlap="YES" if do_overlap else "NO",
        SegmentSequence=[_segment(number, structure, algorithm) for number, structure in enumerate(structures, 1)],
        ReferencedSeriesSequence=_referenced_series(source),
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=_frame_groups(source, frames),
    )
    dataset.update(content)
    dataset.update(_dimensions())
    dataset.update(_pixels(np.stack([frame.pixels for frame in frames])))
    return dataset


def _segment(number: int, structure: ExportStructure, algorithm: str) -> Dataset:
    segment = item(
        SegmentNumber=number,
        SegmentLabel=long_string(structure.name),
        SegmentedPropertyCategoryCodeSequence=coded(structure.category),
        SegmentedPropertyTypeCodeSequence=coded(structure.code),
        AnatomicRegionSequence=coded(BRAIN),
        SegmentAlgorithmType=structure.authorship.value,
        RecommendedDisplayCIELabValue=list(CIELabColor.from_rgb(*structure.colour).value),
    )
    if structure.authorship is not Authorship.READER:
        segment.SegmentAlgorithmName = long_string(algorithm)
    return segment


def _referenced_series(source: SourceSeries) -> list[Dataset]:
    referenced = []
    for series_uid, slices in slices_by_series(source).items():
        files = {each.instance_uid: replace(each, frame_number=None) for each in slices}
        instances = [image_reference(file) for file in files.values()]
        referenced.append(item(SeriesInstanceUID=series_uid, ReferencedInstanceSequence=instances))
    return referenced


def _frame_groups(source: SourceSeries, frames: list[_Frame]) -> list[Dataset]:
    planes = sorted({frame.z for frame in frames})
    return [_frame_group(source, frame, planes.index(frame.z) + 1) for frame in frames]


def _frame_group(source: SourceSeries, frame: _Frame, position_number: int) -> Dataset:
    derivations = []
    if source_slice := source.slice_at(frame.z):
        image = image_reference(source_slice)
        image.PurposeOfReferenceCodeSequence = coded(_SOURCE_IMAGE)
        image.SpatialLocationsPreserved = "YES" if source.grid.size[:2] == source.own_grid.size[:2] else "NO"
        derivations.append(item(SourceImageSequence=[image], DerivationCodeSequence=coded(_SEGMENTATION)))
    return item(
        DerivationImageSequence=derivations,
        FrameContentSequence=[item(DimensionIndexValues=[frame.segment_number, position_number])],
        PlanePositionSequence=[item(ImagePositionPatient=decimals(source.plane_origin(frame.z)))],
        SegmentIdentificationSequence=[item(ReferencedSegmentNumber=frame.segment_number)],
    )


def _dimensions() -> Dataset:
    """Frames are indexed by segment, and then by position."""
    uid = new_uid()
    groups = {
        "ReferencedSegmentNumber": "SegmentIdentificationSequence",
        "ImagePositionPatient": "PlanePositionSequence",
    }
    indices = [
        item(DimensionOrganizationUID=uid, DimensionIndexPointer=Tag(keyword), FunctionalGroupPointer=Tag(group))
        for keyword, group in groups.items()
    ]
    return item(DimensionOrganizationSequence=[item(DimensionOrganizationUID=uid)], DimensionIndexSequence=indices)


def _pixels(frames: np.ndarray) -> Dataset:
    """One bit a voxel, with no padding between frames."""
    count, rows, columns = frames.shape
    pixels = item(
        NumberOfFrames=count,
        Rows=rows,
        Columns=columns,
        SamplesPerPixel=1,
        PhotometricInterpretation="MONOCHROME2",
        BitsAllocated=1,
        BitsStored=1,
        HighBit=0,
        PixelRepresentation=0,
        LossyImageCompression="00",
    )
    pixels.add_new("PixelData", "OB", np.packbits(frames, bitorder="little").tobytes())
    return pixels
