"""DICOM RT Structure Set. Contours run between voxels; one inside another is a hole."""

from collections.abc import Iterator, Sequence

import numpy as np
from pydicom.dataset import Dataset
from pydicom.uid import ImplicitVRLittleEndian, RTStructureSetStorage
from skimage.measure import find_contours

from bratskit.formats.dicom_objects import (
    SEGMENTS_DESCRIPTION,
    coded,
    image_reference,
    item,
    long_string,
    new_object,
    slices_by_series,
)
from bratskit.formats.dicom_source import SourceSeries
from bratskit.formats.structures import ExportStructure
from bratskit.spatial import boxes

_SERIES_NUMBER = 9002
_STUDY_CLASS_UID = "1.2.840.10008.3.1.2.3.1"


def rtstruct(source: SourceSeries, structures: Sequence[ExportStructure]) -> Dataset:
    """The structures as regions of interest, numbered from 1. `source.grid` covers them."""
    source.require_references()
    dataset = new_object(source, RTStructureSetStorage, "RTSTRUCT", _SERIES_NUMBER, SEGMENTS_DESCRIPTION)
    # Explicit VR cannot hold a contour of more than 64 kB.
    dataset.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian
    numbered = list(enumerate(structures, 1))
    content = item(
        OperatorsName="",
        StructureSetLabel="Glioma",
        StructureSetDate=dataset.InstanceCreationDate,
        StructureSetTime=dataset.InstanceCreationTime,
        ApprovalStatus="UNAPPROVED",
        ReferencedFrameOfReferenceSequence=[_frame_of_reference(source)],
        StructureSetROISequence=[_region(source, number, structure) for number, structure in numbered],
        ROIContourSequence=[_outlines(source, number, structure) for number, structure in numbered],
        RTROIObservationsSequence=[_observation(number, structure) for number, structure in numbered],
    )
    dataset.update(content)
    return dataset


def _frame_of_reference(source: SourceSeries) -> Dataset:
    series = [
        item(SeriesInstanceUID=series_uid, ContourImageSequence=[image_reference(each) for each in slices])
        for series_uid, slices in slices_by_series(source).items()
    ]
    study = item(
        ReferencedSOPClassUID=_STUDY_CLASS_UID,
        ReferencedSOPInstanceUID=source.identity.StudyInstanceUID,
        RTReferencedSeriesSequence=series,
    )
    return item(FrameOfReferenceUID=source.identity.FrameOfReferenceUID, RTReferencedStudySequence=[study])


def _region(source: SourceSeries, number: int, structure: ExportStructure) -> Dataset:
    return item(
        ROINumber=number,
        ReferencedFrameOfReferenceUID=source.identity.FrameOfReferenceUID,
        ROIName=long_string(structure.name),
        ROIGenerationAlgorithm=structure.authorship.value,
    )


def _observation(number: int, structure: ExportStructure) -> Dataset:
    return item(
        ObservationNumber=number,
        ReferencedROINumber=number,
        RTROIIdentificationCodeSequence=coded(structure.code),
        RTROIInterpretedType=structure.roi_type.value,
        ROIInterpreter="",
    )


def _outlines(source: SourceSeries, number: int, structure: ExportStructure) -> Dataset:
    voxels = structure.voxels_on(source.grid)
    contours = []
    for z in np.flatnonzero(voxels.any((1, 2))).tolist():
        for corners in _rings(voxels[z]):
            contours.append(_contour(source, z, corners))
    return item(ReferencedROINumber=number, ROIDisplayColor=list(structure.colour), ContourSequence=contours)


def _rings(plane: np.ndarray) -> Iterator[np.ndarray]:
    """The corners (n, 2) of each closed outline, as (x, y) indices."""
    box = boxes.bounding_box(plane)
    assert box
    padded_start = np.array([side.start - 1 for side in box])
    for ring in find_contours(np.pad(plane[box], 1), 0.5):  # type: ignore[no-untyped-call]
        steps = np.diff(ring, axis=0)
        turns = (steps != np.roll(steps, 1, axis=0)).any(1)
        yield (ring[:-1][turns] + padded_start)[:, ::-1]


def _contour(source: SourceSeries, z: int, corners: np.ndarray) -> Dataset:
    points = source.plane_origin(z) + corners @ source.grid.affine[:3, :2].T
    contour = item(
        ContourGeometricType="CLOSED_PLANAR",
        NumberOfContourPoints=len(points),
        ContourData=points.round(3).ravel().tolist(),
    )
    if source_slice := source.slice_at(z):
        contour.ContourImageSequence = [image_reference(source_slice)]
    return contour
