"""A DICOM measurement report (TID 1500). highdicom builds its content."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from highdicom import sr
from pydicom.dataset import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code as Concept
from pydicom.uid import Comprehensive3DSRStorage

from bratskit.formats.dicom_documents import new_document, reference_to, source_references
from bratskit.formats.dicom_objects import item, long_string, new_uid
from bratskit.formats.dicom_source import SourceSeries
from bratskit.segmentation.labels import Code

_SERIES_NUMBER = 9010
# Made once from a UUID. It names this program as the observer.
_DEVICE_UID = "2.25.32289235942306479099649751470003300606"
# DICOM has no codes for these; a scheme that starts with 99 is a private one.
_SCHEME = "99BRATSKIT"
_PRODUCT = Concept("product", _SCHEME, "Product of perpendicular diameters")
_SUM = Concept("sum", _SCHEME, "Sum of the targets' products")
_ROLE = Concept("role", _SCHEME, "Role in the response assessment")
_TARGET = Concept("target", _SCHEME, "Target lesion")
_NON_TARGET = Concept("non-target", _SCHEME, "Non-target lesion")
_EVALUATIONS = Concept("C0034375", "UMLS", "Qualitative Evaluations")
_ML = Concept("mL", "UCUM", "milliliter")
_MM2 = Concept("mm2", "UCUM", "square millimeter")
_SIDES = {"left": codes.SCT.Left, "right": codes.SCT.Right, "both": codes.SCT.Bilateral}


@dataclass(frozen=True)
class VolumeEntry:
    """One part or region of the tumor. An empty one has no segment to refer to."""

    name: str
    code: Code
    ml: float
    segment_number: int | None
    comment: str = ""


@dataclass(frozen=True, eq=False)
class LesionEntry:
    """The diameters are pairs of points (LPS)."""

    number: int
    side: str | None
    long: np.ndarray
    perpendicular: np.ndarray
    product_mm2: float
    volume_ml: float
    is_target: bool
    comment: str


@dataclass(frozen=True)
class ReportedContent:
    """`sums_mm2` holds each sum of products by its group's name. An unsigned report has no `signed_on`."""

    volumes: Sequence[VolumeEntry]
    lesions: Sequence[LesionEntry]
    sums_mm2: dict[str, float]
    findings: Sequence[str]
    impression: Sequence[str]
    comments: Sequence[str]
    reader: str = ""
    signed_on: datetime.date | None = None


def measurement_report(source: SourceSeries, content: ReportedContent, segmentation: Dataset | None) -> Dataset:
    """The report as a Comprehensive 3D SR, since a diameter's plane need not be that of the series' slices."""
    groups = [_volume_group(source, volume, segmentation) for volume in content.volumes]
    groups += [_lesion_group(source, lesion) for lesion in content.lesions]
    groups += [_sum_group(name, mm2) for name, mm2 in content.sums_mm2.items()]
    root = sr.MeasurementReport(
        observation_context=_observers(content.reader),
        procedure_reported=codes.LN.MRIUnspecifiedBodyRegion,
        imaging_measurements=groups,  # type: ignore[arg-type]
    )[0]
    root.ContentSequence.append(_sentences(content))

    evidence = [*source_references(source), *([reference_to(segmentation)] if segmentation else [])]
    description = "Tumor measurements (research use only)"
    dataset = new_document(source, Comprehensive3DSRStorage, "SR", _SERIES_NUMBER, description, root, evidence)
    dataset.update(_status(content))
    dataset.PerformedProcedureCodeSequence = []
    dataset.CodingSchemeIdentificationSequence = [item(CodingSchemeDesignator=_SCHEME, CodingSchemeName="bratskit")]
    return dataset


def _observers(reader: str) -> sr.ObservationContext:
    device = sr.ObserverContext(codes.DCM.Device, sr.DeviceObserverIdentifyingAttributes(_DEVICE_UID, name="bratskit"))
    if not reader:
        return sr.ObservationContext(observer_device_context=device)
    person = sr.ObserverContext(codes.DCM.Person, sr.PersonObserverIdentifyingAttributes(_person_name(reader)))
    return sr.ObservationContext(person, device)


def _person_name(text: str) -> str:
    """A typed name cannot be split safely, so all of it is the family name. DICOM wants the caret even so."""
    one_component = long_string(text.replace("^", " ").replace("=", " "))
    return one_component.encode()[:63].decode(errors="ignore") + "^"


def _status(content: ReportedContent) -> Dataset:
    if not content.signed_on:
        return item(CompletionFlag="COMPLETE", VerificationFlag="UNVERIFIED", PreliminaryFlag="PRELIMINARY")
    observer = item(
        VerifyingObserverName=_person_name(content.reader),
        VerifyingObserverIdentificationCodeSequence=[],
        VerifyingOrganization="Not given",
        VerificationDateTime=f"{content.signed_on:%Y%m%d}",
    )
    flags = item(CompletionFlag="COMPLETE", VerificationFlag="VERIFIED", PreliminaryFlag="FINAL")
    flags.VerifyingObserverSequence = [observer]
    return flags


def _volume_group(source: SourceSeries, volume: VolumeEntry, segmentation: Dataset | None) -> sr.templates.Template:
    tracking = sr.TrackingIdentifier(new_uid(), volume.name)
    finding = Concept(volume.code.value, volume.code.scheme, volume.code.meaning)
    method = codes.DCM.SumOfSegmentedVoxelMethodForVolume
    measurements = [sr.Measurement(codes.SCT.Volume, volume.ml, _ML, method=method)]
    sites = [sr.FindingSite(codes.SCT.Brain)]
    if not segmentation or not volume.segment_number:
        return sr.MeasurementsAndQualitativeEvaluations(
            tracking, finding_type=finding, finding_sites=sites, measurements=measurements
        )
    segment = sr.ReferencedSegment(
        segmentation.SOPClassUID,
        segmentation.SOPInstanceUID,
        volume.segment_number,
        source_series=sr.SourceSeriesForSegmentation(source.slices[0].series_uid),
    )
    group = sr.VolumetricROIMeasurementsAndQualitativeEvaluations(
        tracking, referenced_segment=segment, finding_type=finding, finding_sites=sites, measurements=measurements
    )
    return _with_comment(group, volume.comment)


def _lesion_group(source: SourceSeries, lesion: LesionEntry) -> sr.templates.Template:
    def diameter(name: Concept, ends: np.ndarray) -> sr.Measurement:
        line = sr.CoordinatesForMeasurement3D("POLYLINE", ends, source.identity.FrameOfReferenceUID)
        length_mm = round(float(np.linalg.norm(ends[1] - ends[0])), 1)
        return sr.Measurement(name, length_mm, codes.UCUM.Millimeter, referenced_coordinates=[line])

    group = sr.MeasurementsAndQualitativeEvaluations(
        sr.TrackingIdentifier(new_uid(), f"Lesion {lesion.number}"),
        finding_type=codes.SCT.Lesion,
        method=codes.NCIt.RANO,
        finding_sites=[sr.FindingSite(codes.SCT.Brain, laterality=_SIDES.get(lesion.side or ""))],
        measurements=[
            diameter(codes.SCT.LongAxis, lesion.long),
            diameter(codes.SCT.PerpendicularAxis, lesion.perpendicular),
            sr.Measurement(_PRODUCT, round(lesion.product_mm2, 1), _MM2),
            sr.Measurement(codes.SCT.Volume, round(lesion.volume_ml, 3), _ML),
        ],
        qualitative_evaluations=[sr.QualitativeEvaluation(_ROLE, _TARGET if lesion.is_target else _NON_TARGET)],
    )
    return _with_comment(group, lesion.comment)


def _sum_group(name: str, mm2: float) -> sr.templates.Template:
    return sr.MeasurementsAndQualitativeEvaluations(
        sr.TrackingIdentifier(new_uid(), name),
        finding_type=codes.SCT.Lesion,
        method=codes.NCIt.RANO,
        finding_sites=[sr.FindingSite(codes.SCT.Brain)],
        measurements=[sr.Measurement(_SUM, mm2, _MM2)],
    )


def _with_comment(group: sr.templates.Template, comment: str) -> sr.templates.Template:
    if comment:
        group[0].ContentSequence.append(sr.TextContentItem(codes.DCM.Comment, comment, "CONTAINS"))
    return group


def _sentences(content: ReportedContent) -> sr.ContainerContentItem:
    texts = {codes.DCM.Finding: content.findings, codes.DCM.Impression: content.impression}
    texts[codes.DCM.Comment] = content.comments
    container = sr.ContainerContentItem(_EVALUATIONS, is_content_continuous=False, relationship_type="CONTAINS")
    items = [sr.TextContentItem(name, text, "CONTAINS") for name, paragraphs in texts.items() for text in paragraphs]
    container.ContentSequence = sr.ContentSequence(items)
    return container
