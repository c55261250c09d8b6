"""Seeded damage to headers ends in a study or a BratsError, never in a traceback or in a library's own output."""

from collections import Counter

import nibabel
import numpy as np
import pydicom
import pytest
from pydicom.dataelem import RawDataElement

from bratskit import BratsError, Study
from bratskit.study.loading import load_study
from Testing.support.dicom_writer import HEADERS, write_enhanced, write_series
from Testing.support.studies import array

pytestmark = [pytest.mark.filterwarnings("error::RuntimeWarning"), pytest.mark.filterwarnings("ignore::UserWarning")]

TRIALS = 150
ODD_VALUES = [b"", b"0 ", b"-1", b"nan ", b"1e300 ", b"1,5 ", rb"0\0 ", rb"1\2\3\4 ", b"\xff\xfe\0\x80", b"Erika "]
ODD_WORDS = [bytes(4), b"\xff" * 4, b"\0\0\x80\x7f", b"\xff\xff\x7f\x7f", b"\1\0\0\0", b"\0\0\x80\xbf"]


def outcome(location):
    try:
        load_study(location)
    except BratsError as error:
        assert "Erika" not in str(error)
        return "refused"
    return "read"


def with_damaged_bytes(path, header_bytes, random):
    content = path.read_bytes()
    for _ in range(TRIALS):
        damaged = bytearray(content)
        for start in random.integers(0, header_bytes - 4, random.integers(1, 5)):
            word = random.bytes(1) if random.random() < 0.5 else ODD_WORDS[random.integers(len(ODD_WORDS))]
            start -= start % len(word)
            damaged[start : start + len(word)] = word
        path.write_bytes(damaged)
        yield


@pytest.mark.parametrize("version", [nibabel.Nifti1Image, nibabel.Nifti2Image])
@pytest.mark.parametrize("seed", range(3))
def test_nifti(tiny, tmp_path, capfd, version, seed):
    image = version(array(tiny["flair"]), np.diag([4, 1, 1, 1]))
    image.set_qform(image.affine, seed)
    path = tmp_path / "flair.nii"
    image.to_filename(path)
    trials = with_damaged_bytes(path, version.header_class.sizeof_hdr, np.random.default_rng(seed))
    assert set(Counter(outcome(path) for _ in trials)) == {"read", "refused"}
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("is_enhanced", [False, True])
def test_dicom_bytes(tiny, tmp_path, capfd, is_enhanced):
    path = tmp_path / "enhanced"
    if is_enhanced:
        write_enhanced(tiny["flair"], path, **HEADERS["flair"])
    else:
        path = min(write_series(tiny["flair"], tmp_path, **HEADERS["flair"]))
    header_bytes = path.stat().st_size - len(pydicom.dcmread(path).PixelData)
    trials = with_damaged_bytes(path, header_bytes, np.random.default_rng(0))
    assert set(Counter(outcome(tmp_path) for _ in trials)) == {"read", "refused"}
    assert capfd.readouterr().err == ""


def test_dicom_values_in_every_file_of_a_series(tiny, tmp_path):
    random = np.random.default_rng(0)
    extra = dict(RescaleSlope=1, RescaleIntercept=0, PatientAge="052Y", FlipAngle=90, NumberOfFrames=1)
    paths = write_series(tiny["flair"][:, :, :8], tmp_path, **HEADERS["flair"] | extra)
    contents = [path.read_bytes() for path in paths]
    elements = [e for e in pydicom.dcmread(paths[0]) if e.keyword not in ("PixelData", "SpecificCharacterSet")]
    outcomes = set()
    for element in elements * 2:
        value = ODD_VALUES[random.integers(len(ODD_VALUES))]
        vr = element.VR if random.random() < 0.7 else "LO"
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content)
            dataset = pydicom.dcmread(path)
            dataset[element.tag] = RawDataElement(element.tag, vr, len(value), value, 0, False, True)
            dataset.save_as(path)
        outcomes.add(outcome(tmp_path))
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize(
    ("spacing", "origin", "cause"), [((1, 1, 0.002), (0, 0, 0), "voxel size"), ((1, 1, 4), (3e38, 0, 0), "damaged")]
)
def test_a_grid_that_could_be_read_but_not_worked_on_is_refused(tiny, spacing, origin, cause):
    tiny["flair"].SetSpacing(spacing)
    tiny["flair"].SetOrigin(origin)
    with pytest.raises(BratsError, match=cause):
        Study(tiny)
