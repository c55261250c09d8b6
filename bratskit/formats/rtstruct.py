"""DICOM RT Structure Set. Contours run between voxels; one inside another is a hole."""

from typing import Any

import highdicom as hd
import numpy as np
from pydicom.dataset import Dataset
from pydicom.uid import ImplicitVRLittleEndian, RTStructureSetStorage
from skimage.measure import find_contours

from bratskit import __version__
from bratskit.formats.dicom_seg import SERIES_DESCRIPTION
from bratskit.formats.dicom_source import SourceSeries
from bratskit.segmentation.labels import Label

_STUDY_SOP_CLASS = "1.2.840.10008.3.1.2.3.1"


def _item(**attributes: Any) -> Dataset:
    dataset = Dataset()
    for keyword, value in attributes.items():
        setattr(dataset, keyword, value)
    return dataset


def _image_reference(source: SourceSeries, z: int) -> Dataset:
    header = source.headers[z]
    frame = {"ReferencedFrameNumber": source.frames[z].index + 1} if "NumberOfFrames" in header else {}
    return _item(ReferencedSOPClassUID=header.SOPClassUID, ReferencedSOPInstanceUID=header.SOPInstanceUID, **frame)


def _contours(source: SourceSeries, label: Label) -> list[Dataset]:
    contours = []
    for z in np.flatnonzero((source.labels == label).any((1, 2))):
        for ring in find_contours(np.pad(source.labels[z] == label, 1), 0.5):  # type: ignore[no-untyped-call]
            steps = np.diff(ring, axis=0)
            corners = ring[:-1][(steps != np.roll(steps, 1, axis=0)).any(1)]
            points = source.grid.points(np.column_stack([corners[:, ::-1] - 1, np.full(len(corners), z)]))
            contours.append(
                _item(
                    ContourImageSequence=[_image_reference(source, int(z))],
                    ContourGeometricType="CLOSED_PLANAR",
                    NumberOfContourPoints=len(points),
                    ContourData=points.round(3).ravel().tolist(),
                )
            )
    return contours


def rtstruct(source: SourceSeries, labels: list[Label], is_edited: bool) -> Dataset:
    first, numbered = source.headers[0], list(enumerate(labels, 1))
    # Explicit VR cannot hold a contour of more than 64 kB.
    dataset = hd.SOPClass(
        first.StudyInstanceUID,
        hd.UID(),
        9002,
        hd.UID(),
        RTStructureSetStorage,
        1,
        "RTSTRUCT",
        "bratskit",
        ImplicitVRLittleEndian,
    )
    dataset.copy_patient_and_study_information(first)
    images = [_image_reference(source, z) for z in range(len(source.frames))]
    study = _item(
        ReferencedSOPClassUID=_STUDY_SOP_CLASS,
        ReferencedSOPInstanceUID=first.StudyInstanceUID,
        RTReferencedSeriesSequence=[_item(SeriesInstanceUID=first.SeriesInstanceUID, ContourImageSequence=images)],
    )
    frame_uid, algorithm = first.FrameOfReferenceUID, "SEMIAUTOMATIC" if is_edited else "AUTOMATIC"
    content = _item(
        SpecificCharacterSet="ISO_IR 192",
        SeriesDescription=SERIES_DESCRIPTION,
        SoftwareVersions=__version__,
        OperatorsName="",
        FrameOfReferenceUID=frame_uid,
        PositionReferenceIndicator="",
        StructureSetLabel="Glioma",
        StructureSetDate=dataset.InstanceCreationDate,
        StructureSetTime=dataset.InstanceCreationTime,
        ApprovalStatus="UNAPPROVED",
        ReferencedFrameOfReferenceSequence=[_item(FrameOfReferenceUID=frame_uid, RTReferencedStudySequence=[study])],
        StructureSetROISequence=[
            _item(
                ROINumber=n,
                ReferencedFrameOfReferenceUID=frame_uid,
                ROIName=label.display_name,
                ROIGenerationAlgorithm=algorithm,
            )
            for n, label in numbered
        ],
        ROIContourSequence=[
            _item(ReferencedROINumber=n, ROIDisplayColor=list(label.colour), ContourSequence=_contours(source, label))
            for n, label in numbered
        ],
        RTROIObservationsSequence=[
            _item(ObservationNumber=n, ReferencedROINumber=n, RTROIInterpretedType="", ROIInterpreter="")
            for n, _ in numbered
        ],
    )
    dataset.update(content)
    return dataset
