"""A report as DICOM objects in the patient's own study."""

from pathlib import Path

import numpy as np
from pydicom.dataset import Dataset

from bratskit.base.choices import DISCLAIMER
from bratskit.base.errors import BratsError
from bratskit.base.files import check_new_file, staged_folder
from bratskit.formats.dicom_documents import captures, encapsulated_pdf, key_object_selection
from bratskit.formats.dicom_seg import dicom_seg
from bratskit.formats.dicom_source import SourceSeries, find_source
from bratskit.formats.dicom_sr import LesionEntry, ReportedContent, VolumeEntry, measurement_report
from bratskit.formats.structures import ExportStructure
from bratskit.report.details import listed_lesions
from bratskit.report.front_page import ATLAS_CAVEAT, impression_status, outline_warnings, outline_words
from bratskit.report.report import Report
from bratskit.report.wording import BASIS_WORDS
from bratskit.segmentation.labels import Code, Label
from bratskit.segmentation.naming import namings
from bratskit.spatial.geometry import Grid

MEASUREMENTS = "report-measurements.dcm"
SEGMENTS = "report-segments.dcm"
PDF = "report-pdf.dcm"
KEY_OBJECTS = "report-key-objects.dcm"
KEY_IMAGE = "report-key-image-{}.dcm"
_LESION = Code("SCT", "52988006", "Lesion")
_LOWER_BOUND = "A lower bound: the tumor reaches beyond the scan."


def save_for_pacs(report: Report, folder: Path, dicom: Path | None, overwrite: bool) -> str:
    """Write all the objects or none. An earlier DICOM report goes whole, so that no stale image stays."""
    if folder.is_file():
        raise BratsError(f"{folder} is a file. The DICOM report needs a folder.")
    earlier = [MEASUREMENTS, SEGMENTS, PDF, KEY_OBJECTS, *(path.name for path in folder.glob(KEY_IMAGE.format("?")))]
    for name in earlier:
        check_new_file(folder / name, overwrite)
    source = find_source(Grid.of(report.labels), report.run.reference, report.dicom_link, dicom)
    source.require_references()
    objects = _measurement_objects(report, source) | _readable_objects(report, source)
    with staged_folder(folder, earlier) as staged:
        for name, dataset in objects.items():
            dataset.save_as(staged / name, enforce_file_format=True)
    return (
        f"Wrote {folder}: the measurements, the key images and the PDF, as {len(objects)} DICOM files. "
        "Like the source series, they carry the patient's name, ID and birth date."
    )


def _measurement_objects(report: Report, source: SourceSeries) -> dict[str, Dataset]:
    structures = report.structures()
    content = _content(report, structures)
    if not structures:
        return {MEASUREMENTS: measurement_report(source, content, None)}
    for structure in structures:
        source = source.extended_to(structure.border_points())
    maker = f"bratskit {report.run.model}" if report.run.model else "Another tool's mask"
    segmentation = dicom_seg(source, structures, maker)
    return {MEASUREMENTS: measurement_report(source, content, segmentation), SEGMENTS: segmentation}


def _readable_objects(report: Report, source: SourceSeries) -> dict[str, Dataset]:
    pictures = {
        image.caption: np.hstack([np.array(image.plain), np.array(image.marked)]) for image in report.key_images
    }
    images = captures(source, pictures)
    objects = {KEY_IMAGE.format(number): image for number, image in enumerate(images, 1)}
    objects[KEY_OBJECTS] = key_object_selection(source, images)
    objects[PDF] = encapsulated_pdf(
        source,
        report.pdf(),
        report.document.title,
        is_signed=bool(report.reading.signature),
        may_identify=bool(report.identity or report.label),
    )
    return objects


def _content(report: Report, structures: list[ExportStructure]) -> ReportedContent:
    found = report.measurements
    signature = report.reading.signature
    comments = [impression_status(report), f"Tumor outline: {outline_words(report)}.", *outline_warnings(report)]
    if report.quality:
        comments.append(report.quality.sentence)
    if report.course:
        comments.append(f"Compared with: {report.course.compared_with}.")
    if report.location:
        comments.append(ATLAS_CAVEAT)
    sums = {f"Target lesions, {BASIS_WORDS[basis]}": mm2 for basis, mm2 in found.sums_mm2.items()}
    return ReportedContent(
        volumes=_volumes(report, structures),
        lesions=[_lesion(report, number) for number in listed_lesions(report)],
        sums_mm2=sums if found.targets else {},
        findings=report.findings,
        impression=report.impression,
        comments=[*comments, DISCLAIMER],
        reader=signature.reader if signature else "",
        signed_on=signature.date if signature else None,
    )


def _volumes(report: Report, structures: list[ExportStructure]) -> list[VolumeEntry]:
    """Every volume that the sequences can show, if only to say that it is zero."""
    found = report.measurements
    volumes = found.volumes_ml | {Label.CAVITY.key: found.cavity_ml or None}
    names = found.volume_names | {Label.CAVITY.key: Label.CAVITY.display_name}
    codes = {label.key: naming.code for label, naming in namings(report.labels).items()}
    codes |= {structure.key: structure.code for structure in structures}
    numbers = {structure.key: number for number, structure in enumerate(structures, 1)}
    comment = _LOWER_BOUND if report.run.cut_by else ""
    return [
        VolumeEntry(names[key], codes.get(key, _LESION), ml, numbers.get(key), comment)
        for key, ml in volumes.items()
        if ml is not None
    ]


def _lesion(report: Report, number: int) -> LesionEntry:
    found = report.measurements
    lesion = found.lesions[number - 1]
    notes = [BASIS_WORDS[lesion.basis], f"{found.plane} plane", found.notes_on(number)]
    return LesionEntry(
        number=report.lesion_number(number),
        side=found.side_of(lesion),
        long=lesion.long,
        perpendicular=lesion.perpendicular,
        product_mm2=lesion.product_mm2,
        volume_ml=lesion.volume_ml,
        is_target=number in found.targets,
        comment=", ".join(note for note in notes if note),
    )
