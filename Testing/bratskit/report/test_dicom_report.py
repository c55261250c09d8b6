"""The report for a PACS, read back by dcmqi and checked by dciodvfy."""

import datetime
import json
import subprocess
import sysconfig
from dataclasses import replace
from pathlib import Path

import highdicom
import numpy as np
import pydicom
import pytest

from bratskit import BratsError, Sequence
from bratskit.spatial.geometry import Grid
from Testing.support.dicom_readers import dciodvfy_errors, needs_dciodvfy, seg_masks
from Testing.support.dicom_writer import HEADERS, IDENTIFIERS, write_enhanced, write_series
from Testing.support.reports import html_text, pdf_pages, with_balls
from Testing.support.studies import command, refusal

pytestmark = pytest.mark.usefixtures("no_atlas")
DAY = datetime.date(2024, 3, 6)


@pytest.fixture(scope="module")
def series(images, tmp_path_factory):
    folder = tmp_path_factory.mktemp("series")
    write_series(images["t1ce"], folder, **HEADERS["t1ce"])
    return folder


def read_by_dcmqi(folder):
    """Each group's values by their meaning."""
    reader = Path(sysconfig.get_path("scripts"), "tid1500reader")
    line = [reader, "--inputDICOM", folder / "report-measurements.dcm", "--outputMetadata", folder / "read.json"]
    subprocess.run(line, check=True, capture_output=True)
    return {
        group["TrackingIdentifier"]: {
            each["quantity"]["CodeMeaning"]: (float(each["value"]), each["units"]["CodeValue"])
            for each in group["measurementItems"]
        }
        for group in json.loads((folder / "read.json").read_text("utf-8"))["Measurements"]
    }


def test_an_independent_reader_gets_the_same_numbers_back(two_lesions, series, tmp_path):
    exam = two_lesions.with_choices(plane="coronal")
    assert "patient's name" in exam.report().save_dicom(tmp_path, dicom=series)
    found = exam.measure()
    expected = {found.volume_names[key]: {"Volume": (ml, "mL")} for key, ml in found.volumes_ml.items()}
    for lesion in found.as_json()["lesions"]:
        expected[f"Lesion {lesion['number']}"] = {
            "Long axis": (lesion["long_diameter_mm"], "mm"),
            "Perpendicular Axis": (lesion["perpendicular_diameter_mm"], "mm"),
            "Product of perpendicular diameters": (lesion["product_mm2"], "mm2"),
            "Volume": (lesion["volume_ml"], "mL"),
        }
    expected["Target lesions, enhancing"] = {"Sum of the targets' products": (found.sum_of_products_mm2, "mm2")}
    assert read_by_dcmqi(tmp_path) == expected

    document = highdicom.sr.srread(tmp_path / "report-measurements.dcm")
    assert (document.VerificationFlag, document.PreliminaryFlag) == ("UNVERIFIED", "PRELIMINARY")
    lines = highdicom.sr.utils.find_content_items(document, value_type="SCOORD3D", recursive=True)
    ends = [diameter for lesion in found.lesions for diameter in (lesion.long, lesion.perpendicular)]
    assert np.allclose([line.value for line in lines], ends, atol=1e-3)
    grid = Grid.of(exam.labels)
    masks = list(seg_masks(tmp_path / "report-segments.dcm", grid).values())
    groups = document.content.get_volumetric_roi_measurement_groups()
    assert len(groups) == 4
    for group in groups:
        mask = masks[group.referenced_segment.referenced_segment_numbers[0] - 1]
        assert group.get_measurements()[0].value == pytest.approx(mask.sum() * grid.voxel_ml, abs=1e-3)


def test_the_key_images_and_the_pdf_are_the_reports_own_in_the_patients_study(two_lesions, series, tmp_path):
    report = two_lesions.with_impression("Two foci.").signed("Dr Иванова", DAY).report()
    report.save_dicom(tmp_path, dicom=series)
    files = {path.stem.removeprefix("report-"): pydicom.dcmread(path) for path in tmp_path.iterdir()}
    source = pydicom.dcmread(next(series.iterdir()))
    whose = {(each.StudyInstanceUID, str(each.PatientName), each.PatientID) for each in (source, *files.values())}
    assert len(whose) == 1

    images = [files[f"key-image-{number}"] for number in (1, 2, 3)]
    for image, shown in zip(images, report.key_images, strict=True):
        assert np.array_equal(image.pixel_array, np.hstack([np.array(shown.plain), np.array(shown.marked)]))
    flagged = [
        each.ReferencedSOPSequence[0] for each in files["key-objects"].ContentSequence if each.ValueType == "IMAGE"
    ]
    assert [each.ReferencedSOPInstanceUID for each in flagged] == [image.SOPInstanceUID for image in images]

    pdf = files["pdf"]
    text = " ".join(pdf_pages(pdf.EncapsulatedDocument[: pdf.EncapsulatedDocumentLength]))
    assert "Two foci. Signed by Dr Иванова on 6 March 2024." in text
    assert not any(word in text for word in IDENTIFIERS)
    (observer,) = files["measurements"].VerifyingObserverSequence
    assert (observer.VerifyingObserverName.family_name, observer.VerificationDateTime) == ("Dr Иванова", "20240306")
    assert "Two foci." in [each.TextValue for each in files["measurements"].ContentSequence[-1].ContentSequence]


@needs_dciodvfy
@pytest.mark.parametrize("kind", ["signed", "enhanced and cut off", "no tumor"])
def test_every_object_is_valid_dicom(kind, two_lesions, images, series, tmp_path):
    exam = two_lesions
    if kind == "signed":
        exam = exam.signed("Dr A\\B^C=D " + "é" * 50, DAY)
    elif kind == "no tumor":
        exam = with_balls(exam)
    else:
        exam = replace(exam, run=replace(exam.run, cut_by=(Sequence.FLAIR,)))
        series = tmp_path / "enhanced"
        write_enhanced(images["t1ce"], series / "IM1", **HEADERS["t1ce"])
    exam.report().save_dicom(tmp_path / "out", dicom=series)
    errors = {path.name: dciodvfy_errors(path) for path in (tmp_path / "out").iterdir()}
    assert len(errors) == (6 if kind == "no tumor" else 7)
    assert not any(errors.values()), errors


def test_an_earlier_report_is_replaced_whole_and_only_when_asked(two_lesions, series, tmp_path):
    two_lesions.report().save_dicom(tmp_path, dicom=series)
    (tmp_path / "mine.dcm").touch()
    empty = with_balls(two_lesions).report()
    with pytest.raises(BratsError, match="exists"):
        empty.save_dicom(tmp_path, dicom=series)
    empty.save_dicom(tmp_path, dicom=series, overwrite=True)
    assert (tmp_path / "mine.dcm").exists()
    assert not (tmp_path / "report-segments.dcm").exists()
    assert read_by_dcmqi(tmp_path)["Whole tumor"] == {"Volume": (0, "mL")}


def test_the_patient_is_named_only_when_asked(two_lesions, images, series, tmp_path):
    assert not any(word in html_text(two_lesions.report(dicom=series).html()) for word in IDENTIFIERS)
    named = two_lesions.report(identity=True, dicom=series)
    assert "Patient Müstermann, Erika Patient ID ZX90417 Born 12 August 1964" in html_text(named.html())
    assert all("ZX90417" in sheet for sheet in pdf_pages(named.pdf()))
    write_series(images["t1ce"], tmp_path, PatientName="Yamada^Taro=山田^太郎", PatientBirthDate=None)
    identity = two_lesions.report(identity=True, dicom=tmp_path).identity
    assert (identity["Patient"], "Born" in identity) == ("Yamada, Taro / 山田, 太郎", False)
    with pytest.raises(BratsError, match="nothing says who the patient is"):
        two_lesions.report(identity=True)


def test_the_command_writes_nothing_without_a_series_and_keeps_the_name_off_other_files(
    result_folder, series, tmp_path
):
    pacs = tmp_path / "pacs"
    assert "not made from DICOM" in refusal(command("report", result_folder, "--pacs", pacs, "--reader", "Dr R"))
    assert not pacs.exists()
    assert not (result_folder / "report.html").exists()
    done = command("report", result_folder, "--pacs", pacs, "--identity", "--dicom", series, check=True)
    assert pydicom.dcmread(pacs / "report-pdf.dcm").BurnedInAnnotation == "YES"
    assert "ZX90417" in (result_folder / "report.html").read_text("utf-8")
    others = [done.stdout, done.stderr, *(path.read_text("utf-8") for path in result_folder.rglob("*.json"))]
    assert not any(word in text for word in IDENTIFIERS for text in others)
