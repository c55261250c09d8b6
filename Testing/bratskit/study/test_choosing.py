"""Which of several series gets a role."""

import pytest
from pydicom import uid

from bratskit.preprocessing.recognition import load_study
from Testing.support.dicom_writer import HEADERS, write_exam, write_series
from Testing.support.exams import USUAL, assert_study, noise, roles
from Testing.support.grids import grid_of
from Testing.support.studies import write_study

SPIN_ECHO = dict(SeriesDescription="T1W_SE", RepetitionTime=500, EchoTime=12, InversionTime=None)
SILENT = dict(SeriesDescription="t1_mprage_tra", ContrastBolusAgent=None)


@pytest.mark.parametrize(
    ("before", "after", "protocol"),
    [
        ("3D T1 C-", "3D T1 C+", None),
        ("AX T1", "AX T1 FS", "BRAIN W/WO CONTRAST"),
        ("AX T1", "AX T1 +C", "Brain Tumor +C"),
        ("AX T1", "AX T1 FS", "BRAIN WITHOUT CONTRAST"),
    ],
)
def test_words_for_contrast_and_a_protocol_that_names_the_whole_exam(tiny, tmp_path, before, after, protocol):
    t1 = dict(SeriesDescription=before, ProtocolName=protocol)
    write_exam(tiny, tmp_path, t1=t1, t1ce=t1 | dict(SeriesDescription=after))
    assert roles(tmp_path) == USUAL


def typed(*words):
    return dict(ImageType=list(words))


@pytest.mark.parametrize(
    ("role", "wanted", "others"),
    [
        ("flair", typed("ORIGINAL", "PRIMARY", "M_IR", "M"), [typed("ORIGINAL", "PRIMARY", "R_IR", "R")]),
        ("t1ce", typed("DERIVED", "PRIMARY", "W"), [typed("DERIVED", "PRIMARY", k) for k in ("F", "IP", "OP")]),
        ("t1ce", typed("DERIVED", "PRIMARY", "WATER"), [typed("ORIGINAL", "PRIMARY", "M", "OUT_PHASE")]),
        ("t2", typed("ORIGINAL", "PRIMARY", "M", "DIS2D"), [typed("ORIGINAL", "PRIMARY", "M", "ND")]),
        (
            "t1",
            typed("DERIVED", "PRIMARY", "M") | dict(SeriesDescription="t1_mp2rage_UNI_Images"),
            [dict(SeriesDescription=f"t1_mp2rage_INV{n}", SeriesInstanceUID=uid.generate_uid()) for n in (1, 2)],
        ),
    ],
    ids=["magnitude", "Philips Dixon", "Siemens Dixon", "distortion corrected", "MP2RAGE"],
)
def test_the_right_image_of_one_acquisition(tiny, tmp_path, role, wanted, others):
    shared = dict(SeriesInstanceUID=uid.generate_uid())
    write_exam(tiny, tmp_path, **{role: shared | wanted})
    for number, fields in enumerate(others):
        write_series(tiny[role] // 2, tmp_path / f"other{number}", **HEADERS[role] | shared | fields)
    assert_study(load_study(tmp_path), tiny)


@pytest.mark.parametrize(
    ("slice_mm", "fields"),
    [
        (1, dict(SeriesDescription="t2_spc_tra_iso", RepetitionTime=1500, EchoTime=250)),
        (4, dict(SeriesDescription="fcMRI Field Mapping", RepetitionTime=20, EchoTime=2.3, FlipAngle=10)),
        (4, dict(SeriesDescription="WIP 17", RepetitionTime=20, EchoTime=2.3, FlipAngle=10)),
        (4, HEADERS["t2"] | dict(SeriesDescription="T2 C-SPINE")),
        (4, HEADERS["t2"] | dict(Manufacturer="bratskit")),
    ],
    ids=["slab", "field map", "unnamed gradient echo", "spine", "our own export"],
)
def test_a_3d_series_of_another_kind_or_place_is_passed_over_and_named(tiny, tmp_path, slice_mm, fields):
    write_exam(tiny, tmp_path, t1=SPIN_ECHO)
    extra = noise(grid_of((40, 36, 10), (1, 1.2, slice_mm)))
    write_series(extra, tmp_path / "extra", **fields | dict(SeriesNumber=12, MRAcquisitionType="3D"))
    study = load_study(tmp_path)
    assert_study(study, tiny)
    assert study.unused == ("series 12",)


@pytest.mark.parametrize("times", [("101000", "102500"), ("101000", "104000"), (None, None)])
def test_two_t1s_of_one_name_beside_a_named_t1ce(images, tmp_path, times):
    named = dict(ContrastBolusAgent=None, MRAcquisitionType="3D")
    write_exam(images, tmp_path, t1=SPIN_ECHO | dict(SeriesTime=times[0]), t1ce=named)
    write_series(images["t1ce"], tmp_path / "again", **SPIN_ECHO, SeriesNumber=2, SeriesTime=times[1])
    assert roles(tmp_path) == USUAL


@pytest.mark.parametrize("given", ["t1", "t1ce"])
def test_the_image_says_whether_a_lone_t1_has_contrast(images, tmp_path, given):
    write_exam({name: images[name] for name in ("flair", given)}, tmp_path, **{given: SILENT})
    assert list(load_study(tmp_path).images) == ["flair", given]


def test_the_images_give_the_roles_of_files_with_silent_names(images, tmp_path):
    write_study(images, tmp_path, "scan_{}.nii", {"flair": 4, "t1": 3, "t1ce": 1, "t2": 2})
    assert roles(tmp_path) == {"flair": "scan_4.nii", "t1": "scan_3.nii", "t1ce": "scan_1.nii", "t2": "scan_2.nii"}
    assert "by appearance alone" in load_study(tmp_path).warnings[0]
