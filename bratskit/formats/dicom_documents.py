"""Key images and a PDF as DICOM objects, and the header that structured documents share."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import NamedTuple

import numpy as np
from highdicom import ko
from pydicom.dataset import Dataset
from pydicom.sr.codedict import codes
from pydicom.uid import (
    UID,
    EncapsulatedPDFStorage,
    KeyObjectSelectionDocumentStorage,
    SecondaryCaptureImageStorage,
)

from bratskit.formats.dicom_objects import coded, item, long_string, new_object, new_uid
from bratskit.formats.dicom_source import SourceSeries
from bratskit.segmentation.labels import Code

_CAPTURES_SERIES = 9011
_SELECTION_SERIES = 9012
_PDF_SERIES = 9013
_KEY_IMAGES = "Tumor key images (research use only)"
_HEAD_MRI_REPORT = Code("LN", "24590-2", "MRI Head Report")


class Reference(NamedTuple):
    """One object of the same study."""

    series_uid: str
    class_uid: str
    instance_uid: str


def reference_to(dataset: Dataset) -> Reference:
    """A reference to one of our own objects."""
    return Reference(dataset.SeriesInstanceUID, dataset.SOPClassUID, dataset.SOPInstanceUID)


def source_references(source: SourceSeries) -> list[Reference]:
    """Each file of the series once."""
    return list(dict.fromkeys(Reference(each.series_uid, each.class_uid, each.instance_uid) for each in source.slices))


def new_document(
    source: SourceSeries,
    class_uid: UID,
    modality: str,
    series_number: int,
    description: str,
    root: Dataset,
    evidence: Sequence[Reference],
) -> Dataset:
    """A structured document with this content tree, which refers to the `evidence` and to nothing else."""
    by_series: dict[str, list[Dataset]] = {}
    for reference in evidence:
        instance = item(ReferencedSOPClassUID=reference.class_uid, ReferencedSOPInstanceUID=reference.instance_uid)
        by_series.setdefault(reference.series_uid, []).append(instance)
    series = [item(SeriesInstanceUID=uid, ReferencedSOPSequence=instances) for uid, instances in by_series.items()]
    dataset = _new_content(source, class_uid, modality, series_number, description)
    dataset.update(root)
    dataset.ReferencedPerformedProcedureStepSequence = []
    study = item(StudyInstanceUID=dataset.StudyInstanceUID, ReferencedSeriesSequence=series)
    dataset.CurrentRequestedProcedureEvidenceSequence = [study]
    return dataset


def captures(source: SourceSeries, pictures: Mapping[str, np.ndarray]) -> list[Dataset]:
    """One series of RGB pictures (rows, columns, 3), given by their captions. They name nobody in their pixels."""
    shared = _new_content(source, SecondaryCaptureImageStorage, "OT", _CAPTURES_SERIES, _KEY_IMAGES)
    shared.update(
        item(
            ImageType=["DERIVED", "SECONDARY"],
            ConversionType="WSD",
            BodyPartExamined="BRAIN",
            PatientOrientation="",
            BurnedInAnnotation="NO",
        )
    )
    images = []
    for number, (caption, pixels) in enumerate(pictures.items(), 1):
        image = deepcopy(shared)
        image.update(item(SOPInstanceUID=new_uid(), InstanceNumber=number, ImageComments=caption))
        image.set_pixel_data(pixels, "RGB", 8, generate_instance_uid=False)
        images.append(image)
    return images


def key_object_selection(source: SourceSeries, images: Sequence[Dataset]) -> Dataset:
    """The note by which a PACS flags these images as the study's key images."""
    root = ko.KeyObjectSelection(codes.DCM.OfInterest, images, description=_KEY_IMAGES)[0]
    evidence = [reference_to(image) for image in images]
    return new_document(source, KeyObjectSelectionDocumentStorage, "KO", _SELECTION_SERIES, _KEY_IMAGES, root, evidence)


def encapsulated_pdf(source: SourceSeries, pdf: bytes, title: str, *, is_signed: bool, may_identify: bool) -> Dataset:
    """`may_identify` says whether the pages themselves may name the patient."""
    dataset = _new_content(source, EncapsulatedPDFStorage, "DOC", _PDF_SERIES, "Tumor report (research use only)")
    content = item(
        ConversionType="WSD",
        AcquisitionDateTime="",
        BurnedInAnnotation="YES" if may_identify else "NO",
        DocumentTitle=long_string(title),
        ConceptNameCodeSequence=coded(_HEAD_MRI_REPORT),
        VerificationFlag="VERIFIED" if is_signed else "UNVERIFIED",
        MIMETypeOfEncapsulatedDocument="application/pdf",
        EncapsulatedDocument=pdf,
        EncapsulatedDocumentLength=len(pdf),
    )
    dataset.update(content)
    return dataset


def _new_content(source: SourceSeries, class_uid: UID, modality: str, series_number: int, description: str) -> Dataset:
    """None of these objects lies in the series' frame of reference."""
    dataset = new_object(source, class_uid, modality, series_number, description)
    for keyword in ("FrameOfReferenceUID", "PositionReferenceIndicator"):
        dataset.pop(keyword, None)
    dataset.ContentDate = dataset.InstanceCreationDate
    dataset.ContentTime = dataset.InstanceCreationTime
    return dataset
