"""The quick ways to a header and to its pixels give what pydicom gives, or stand aside."""

from pathlib import Path

import numpy as np
import pydicom
import pytest
from pydicom.uid import DeflatedExplicitVRLittleEndian, ExplicitVRLittleEndian, ImplicitVRLittleEndian

from bratskit.study.dicom.headers import read_frames
from bratskit.study.dicom.pixels import plain_words
from bratskit.study.dicom.series import scan_series
from bratskit.study.dicom.skimming import skim
from bratskit.study.dicom.volume import read_series
from Testing.support.dicom_writer import write_series
from Testing.support.exams import assert_same

SAMPLES = sorted((Path(pydicom.__file__).parent / "data" / "test_files").glob("*.dcm"))
KEYWORDS = ("PatientName", "PatientID", "SeriesInstanceUID", "ImageType", "Rows", "PixelSpacing", "BitsStored")
TAGS = {int(pydicom.tag.Tag(keyword)) for keyword in (*KEYWORDS, "SpecificCharacterSet")}


def skimmed(path):
    with path.open("rb") as stream:
        return skim(stream, TAGS)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_files_of_many_makers_are_skimmed_as_pydicom_reads_them():
    read = {path: found for path in SAMPLES if (found := skimmed(path))}
    assert 30 < len(read) < len(SAMPLES)
    for path, (elements, syntax) in read.items():
        whole = pydicom.dcmread(path, stop_before_pixels=True)
        assert syntax == whole.file_meta.TransferSyntaxUID
        assert [pydicom.Dataset(elements).get(key) for key in KEYWORDS] == [whole.get(key) for key in KEYWORDS]


@pytest.mark.parametrize("syntax", [ImplicitVRLittleEndian, ExplicitVRLittleEndian, DeflatedExplicitVRLittleEndian])
@pytest.mark.parametrize("has_lengths", [False, True])
def test_an_icon_in_a_nested_sequence_is_not_taken_for_the_image(tiny, tmp_path, syntax, has_lengths):
    for path in (paths := write_series(tiny["t1"], tmp_path)):
        dataset = pydicom.dcmread(path)
        icon = pydicom.Dataset()
        icon.set_pixel_data(np.ones((2, 2), np.uint16), "MONOCHROME2", 16)
        icon.is_undefined_length_sequence_item = not has_lengths
        dataset.IconImageSequence = [icon]
        dataset["IconImageSequence"].is_undefined_length = not has_lengths
        dataset.file_meta.TransferSyntaxUID = syntax
        dataset.save_as(path)
    assert bool(skimmed(paths[0])) == (syntax != DeflatedExplicitVRLittleEndian)
    assert_same(read_series(scan_series(paths)[0][0]), tiny["t1"])


@pytest.mark.parametrize("is_signed", [0, 1])
@pytest.mark.parametrize("bits", [12, 16])
def test_signs_and_unused_bits_are_read_as_pydicom_reads_them(tiny, tmp_path, is_signed, bits):
    path = write_series(tiny["t1"], tmp_path)[0]
    dataset = pydicom.dcmread(path)
    dataset.PixelData = np.random.default_rng(0).bytes(len(dataset.PixelData))
    dataset.update({"PixelRepresentation": is_signed, "BitsStored": bits, "HighBit": bits - 1})
    dataset.save_as(path)
    assert np.array_equal(plain_words(next(read_frames(path))), pydicom.dcmread(path).pixel_array.ravel())
