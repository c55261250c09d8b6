import json
import shutil
import tempfile
from pathlib import Path

import gdcm
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from hypothesis import given
from pydicom import data, examples, uid
from pydicom.dataelem import RawDataElement
from pydicom.fileset import FileSet
from pydicom.tag import Tag

from bratskit import BratsError, load_study
from bratskit.preprocessing.inspection import inspect_study
from bratskit.spatial.geometry import Grid
from bratskit.study.dicom.series import scan_series
from bratskit.study.dicom.volume import _pixels, read_series
from Testing.support.dicom_writer import HEADERS, IDENTIFIERS, write_enhanced, write_exam, write_series
from Testing.support.exams import USUAL, assert_same, assert_study, edit, noise, roles
from Testing.support.grids import grid_of, grids
from Testing.support.studies import array


@given(grids())
def test_any_geometry_comes_back_as_written(tmp_path_factory, grid):
    (series,), _ = scan_series(write_series(noise(grid), tmp_path_factory.mktemp("series")))
    read = read_series(series)
    assert Grid.of(read).contains_lattice(grid)
    assert np.array_equal(
        array(sitk.Resample(read, noise(grid), sitk.Transform(), sitk.sitkNearestNeighbor)), array(noise(grid))
    )


def test_geometry_and_rescaling_agree_with_itk(tiny, tmp_path):
    (series,), _ = scan_series(write_series(tiny["t1"], tmp_path, RescaleSlope=2, RescaleIntercept=-7))
    assert_same(read_series(series), sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(tmp_path))))


def test_a_pacs_folder_with_localisers_reports_and_other_series(tiny, tmp_path):
    write_exam(tiny, tmp_path / "Jürgen" / "deep", t1={"StudyInstanceUID": "1.2.3"})
    extras = [
        dict(SeriesDescription="localizer", RepetitionTime=8, EchoTime=4),
        dict(
            SeriesDescription="resolve",
            RepetitionTime=5000,
            EchoTime=70,
            ImageType=["ORIGINAL", "PRIMARY", "DIFFUSION"],
        ),
        dict(SeriesDescription="t2_fl2d_tra", RepetitionTime=800, EchoTime=20, FlipAngle=20),
        HEADERS["t1ce"] | dict(ImageType=["DERIVED", "PRIMARY", "MPR"]),
    ]
    for number, fields in enumerate(extras, 20):
        write_series(tiny["flair"], tmp_path / f"{number}", **fields | {"SeriesNumber": number})
    write_series(
        noise(grid_of((40, 36, 10), degrees=(90, 0, 0))), tmp_path / "cor", **HEADERS["t2"] | {"SeriesNumber": 30}
    )
    shutil.copy(examples.get_path("rt_plan"), tmp_path / "plan")
    (tmp_path / "README.txt").write_text("viewer")
    assert_study(load_study(tmp_path), tiny)


def test_a_zip_and_a_dicomdir(tiny, tmp_path):
    files = FileSet()
    for paths in write_exam(tiny, tmp_path / "plain").values():
        for path in paths:
            files.add(path)
    files.write(tmp_path / "disc")
    assert_study(load_study(tmp_path / "disc" / "DICOMDIR"), tiny)
    assert_study(load_study(shutil.make_archive(tmp_path / "exam", "zip", tmp_path / "disc")), tiny)


@pytest.mark.parametrize("syntax", ["RLELossless", "JPEGLSLossless", "JPEG2000Lossless", "JPEGLosslessProcess14_1"])
def test_compressed_pixels(tiny, tmp_path, syntax):
    for path in (paths := write_series(tiny["t1"], tmp_path)):
        reader, change, writer = gdcm.ImageReader(), gdcm.ImageChangeTransferSyntax(), gdcm.Writer()
        reader.SetFileName(str(path))
        assert reader.Read()
        change.SetTransferSyntax(gdcm.TransferSyntax(getattr(gdcm.TransferSyntax, syntax)))
        change.SetInput(reader.GetImage())
        assert change.Change()
        writer = gdcm.ImageWriter()
        writer.SetFileName(str(path))
        writer.SetFile(reader.GetFile())
        writer.SetImage(change.GetOutput())
        assert writer.Write()
    assert pydicom.dcmread(paths[0]).file_meta.TransferSyntaxUID.is_compressed
    assert_same(read_series(scan_series(paths)[0][0]), tiny["t1"])


def test_files_with_no_preamble(tiny, tmp_path):
    for path in (paths := write_series(tiny["t1"], tmp_path)):
        dataset = pydicom.Dataset(pydicom.dcmread(path))
        pydicom.dcmwrite(path, dataset, implicit_vr=True)
    assert b"DICM" not in paths[0].read_bytes()[:200]
    assert_same(read_series(scan_series(paths)[0][0]), tiny["t1"])


def test_enhanced_multi_frame(tiny, tmp_path):
    for name, image in tiny.items():
        write_enhanced(image, tmp_path / name[::-1], **HEADERS[name] | {"SeriesDescription": None})
    assert_study(load_study(tmp_path), tiny)


@pytest.mark.parametrize(
    "changes",
    [
        {name: {"SeriesDescription": "Tête"} for name in HEADERS},
        {
            "t1": dict(SeriesDescription="Ax T1 FLAIR", RepetitionTime=2200, EchoTime=24),
            "flair": dict(InversionTime=None),
        },
        {name: {"ContrastBolusAgent": "Gadovist"} for name in HEADERS},
        {"t1ce": {"ContrastBolusAgent": None}},
        {
            "t1": dict(SeriesDescription="T1W_3D_TFE", ContrastBolusAgent="NONE"),
            "t1ce": dict(SeriesDescription="T1W_3D_TFE"),
        },
    ],
    ids=["timing alone", "GE T1 FLAIR", "every series tagged", "description alone", "Philips tag alone"],
)
def test_roles_from_headers(tiny, tmp_path, changes):
    write_exam(tiny, tmp_path, **changes)
    assert roles(tmp_path) == USUAL


def test_the_late_echo_of_a_dual_echo_series_is_the_t2(tiny, tmp_path):
    shared = dict(SeriesInstanceUID=uid.generate_uid(), SeriesDescription="PD+T2")
    write_exam(tiny, tmp_path, t2=shared)
    write_series(tiny["t1"], tmp_path / "pd", **HEADERS["t2"] | shared | {"EchoTime": 12})
    assert_study(load_study(tmp_path), tiny)


UNTAGGED = dict(SeriesDescription="t1_mprage_tra", ContrastBolusAgent=None)


@pytest.mark.parametrize("times", [("101000", "103000"), (None, None)])
@pytest.mark.parametrize("numbers", [(4, 9), (9, 4)])
def test_the_images_tell_two_untagged_t1s_apart(images, tmp_path, times, numbers):
    t1, t1ce = (
        UNTAGGED | dict(SeriesTime=time, SeriesNumber=number) for time, number in zip(times, numbers, strict=True)
    )
    write_exam(images, tmp_path, t1=t1, t1ce=t1ce)
    assert roles(tmp_path) == USUAL | {"t1": str(numbers[0]), "t1ce": str(numbers[1])}


def test_a_clock_that_contradicts_the_images_is_asked_about(images, tmp_path):
    write_exam(images, tmp_path, t1ce=UNTAGGED | {"SeriesTime": "090000"})
    assert "earlier one shows more contrast" in roles(tmp_path)
    assert roles(tmp_path, t1ce="9") == USUAL


def test_a_repeated_series_is_asked_about_unless_one_is_3d(tiny, tmp_path):
    write_exam(tiny, tmp_path)
    write_series(tiny["t2"], tmp_path / "again", **HEADERS["flair"] | {"SeriesNumber": 11})
    assert "series 3, series 11" in roles(tmp_path)
    assert "--flair" in roles(tmp_path)
    assert_study(load_study(tmp_path, flair="3"), tiny)
    assert_study(load_study(**{name: tmp_path / f"SE{i}" for i, name in enumerate(tiny)}), tiny)
    write_series(tiny["t2"], tmp_path / "3d", **HEADERS["flair"] | {"SeriesNumber": 12, "MRAcquisitionType": "3D"})
    assert roles(tmp_path)["flair"] == "12"


@pytest.mark.parametrize(
    ("change", "cause"), [({"PatientID": "B"}, "different patients"), ({"StudyDate": "20240601"}, "different days")]
)
def test_patients_and_days_are_never_mixed(tiny, tmp_path, change, cause):
    write_exam(tiny, tmp_path / "a")
    write_exam(
        dict.fromkeys(tiny, tiny["t1"]),
        tmp_path / "b",
        **{n: change | {"SeriesNumber": 50 + i} for i, n in enumerate(tiny)},
    )
    assert cause in roles(tmp_path)
    assert not any(word in roles(tmp_path) for word in IDENTIFIERS)
    assert cause in roles(tmp_path, t1ce="9", flair="50")
    assert_study(load_study(tmp_path, t1ce="9"), tiny)


def test_a_missing_slice_is_named(tiny, tmp_path):
    write_exam(tiny, tmp_path)["t2"][4].unlink()
    with pytest.raises(BratsError, match=r"series 5 is missing 1 slice.*images 4 and 6"):
        load_study(tmp_path)


def test_a_copied_file_is_named_and_a_second_image_at_one_position_is_refused(tiny, tmp_path):
    path = write_exam(tiny, tmp_path)["t2"][4]
    shutil.copy(path, tmp_path / "copy")
    study = load_study(tmp_path)
    assert_study(study, tiny)
    assert "series 5 holds 1 duplicated" in study.warnings[0]
    other = pydicom.dcmread(path)
    other.SOPInstanceUID = uid.generate_uid()
    other.save_as(tmp_path / "copy")
    with pytest.raises(BratsError, match=r"series 5 has 1 duplicated slice"):
        load_study(tmp_path)


@pytest.mark.parametrize("slice_number", [0, 4])
@pytest.mark.parametrize("kept_bytes", [0, 140, 500, 900, -100])
def test_a_truncated_file_is_never_papered_over(tiny, tmp_path, slice_number, kept_bytes):
    path: Path = write_exam(tiny, tmp_path)["t2"][slice_number]
    path.write_bytes(path.read_bytes()[:kept_bytes])
    try:
        message = " ".join(load_study(tmp_path).warnings)
    except BratsError as error:
        message = str(error)
    assert any(word in message for word in ("truncated", "missing", "damaged"))


TYPED = ("ErikaMueller", "MRN0090417", "12.08.1964")


def test_no_text_from_a_header_is_shown_or_stored(tiny, tmp_path):
    typed = " ".join(TYPED)
    fields = dict(SeriesDescription=f"t2_tse {typed}", ProtocolName=typed, MRAcquisitionType="ERIKAMUELLER")
    paths = write_exam(tiny, tmp_path, t2=fields, t1ce=dict(ContrastBolusAgent=typed))
    shutil.copy(paths["t2"][0], tmp_path / "copy")
    study = load_study(tmp_path)
    assert study.sources["t2"] == "DICOM series 5 (2D axial, 10 slices, 1.0 x 1.2 x 4.0 mm)"
    write_series(tiny["t2"], tmp_path / "again", **HEADERS["t2"] | fields | {"SeriesNumber": 6})
    report = inspect_study(tmp_path, {})
    shown = json.dumps([study.sources, study.warnings, study.unused, report, report["problem"].choices], default=str)
    assert "TR 5000" in shown
    assert not [word for word in (*TYPED, *IDENTIFIERS) if word.lower() in shown.lower()]


def test_a_zip_is_read_with_no_temporary_folder(tiny, tmp_path, monkeypatch):
    write_exam(tiny, tmp_path / "exam")
    archive = Path(shutil.make_archive(tmp_path / "exam", "zip", tmp_path / "exam"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert_study(load_study(archive), tiny)
    content = bytearray(archive.read_bytes())
    content[len(content) // 2] ^= 0xFF
    archive.write_bytes(content)
    with pytest.raises(BratsError, match=r"exam.zip is truncated, damaged"):
        load_study(archive)


@pytest.mark.parametrize("new_uid", [uid.generate_uid, str], ids=["one for each file", "blank"])
@pytest.mark.parametrize("number", [{}, {"SeriesNumber": None, "SeriesDescription": None}], ids=["number", "folder"])
def test_series_uids_that_an_anonymiser_replaced(tiny, tmp_path, new_uid, number):
    for paths in write_exam(tiny, tmp_path, **dict.fromkeys(tiny, number)).values():
        edit(paths, lambda dataset: setattr(dataset, "SeriesInstanceUID", new_uid()))
    assert_study(load_study(tmp_path), tiny)


def unchecked(keyword, vr, value):
    element = RawDataElement(Tag(keyword), vr, len(value), value, 0, False, True)
    return lambda dataset: dataset.__setitem__(element.tag, element)


@pytest.mark.parametrize(
    "change",
    [
        unchecked("PixelSpacing", "DS", rb"1,2\1,00"),
        unchecked("PixelSpacing", "UT", rb"1.2\1.00"),
        unchecked("RepetitionTime", "DS", b"5000,0"),
        unchecked("RepetitionTime", "DS", b"long"),
        unchecked("RescaleSlope", "DS", b"0 "),
    ],
)
def test_numbers_as_they_are_really_written(tiny, tmp_path, change):
    edit(write_exam(tiny, tmp_path)["t2"], change)
    assert_study(load_study(tmp_path), tiny)


def in_colour(dataset):
    grey = (dataset.pixel_array // 12).astype(np.uint8)
    dataset.set_pixel_data(np.stack([grey] * 3, -1), "RGB", 8)


@pytest.mark.parametrize(
    ("change", "cause"), [(in_colour, "colour"), (unchecked("PixelSpacing", "DS", b"wide"), "pixel size")]
)
def test_a_faulty_series_stops_a_run_only_if_it_is_needed(tiny, tmp_path, change, cause):
    tiny["t2"] = noise(grid_of((40, 40, 10), (5, 5, 14)))
    edit(write_exam(tiny, tmp_path)["t2"], change)
    assert cause in roles(tmp_path)
    write_series(tiny["t2"], tmp_path / "again", **HEADERS["t2"] | {"SeriesNumber": 6})
    study = load_study(tmp_path)
    assert_study(study, tiny)
    assert cause in study.warnings[0]


def test_12_bit_jpeg_agrees_with_itk_and_prints_nothing(capfd):
    path = Path(data.__file__).with_name("test_files") / "JPGExtended.dcm"
    pixels = _pixels(path)
    assert capfd.readouterr().err == ""
    assert np.array_equal(pixels, array(sitk.ReadImage(path)))


def test_an_image_in_which_more_is_darker_is_turned_round(tiny, tmp_path):
    paths = write_series(tiny["t1"], tmp_path)
    edit(paths, lambda dataset: dataset.set_pixel_data(4095 - dataset.pixel_array, "MONOCHROME1", 12))
    assert_same(read_series(scan_series(paths)[0][0]), tiny["t1"])


def test_a_series_by_its_first_file_in_a_folder_that_holds_them_all(tiny, tmp_path):
    first = {}
    for name, paths in write_exam(tiny, tmp_path).items():
        first[name] = [path.rename(tmp_path / f"{name[::-1]}{path.name}") for path in paths][3]
    study = load_study(**first)
    assert_study(study, tiny)
    assert study.dicom.location == tmp_path
    assert_study(load_study(first["t1ce"]), {"t1ce": tiny["t1ce"]})
