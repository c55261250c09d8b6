"""Our NIfTI code against nibabel and ITK."""

import tempfile
from pathlib import Path

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st

from bratskit import BratsError, load_study
from bratskit.spatial.geometry import Grid
from bratskit.study.image_files import read_volume
from bratskit.study.nifti import copy_placement, write_nifti_gz
from Testing.support.exams import noise
from Testing.support.grids import grids
from Testing.support.studies import array

TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
VALUES = np.arange(8 * 9 * 10, dtype=np.int16).reshape(8, 9, 10)
FIVE_MM = np.diag([5.0, 5.0, 5.0, 1.0])


def with_forms(path, qform, qform_code, sform, sform_code):
    image = nibabel.Nifti1Image(VALUES, None)
    image.set_qform(qform, qform_code)
    image.set_sform(sform, sform_code)
    image.to_filename(path)
    return path


@given(grids(), st.sampled_from(["u1", "i2", "u2", "i4", "f4", "f8"]))
def test_what_we_write_is_read_alike_by_all_three(tmp_path_factory, grid, kind):
    path = tmp_path_factory.mktemp("nifti") / "a.nii.gz"
    voxels = array(noise(grid)).astype(kind)
    write_nifti_gz(grid.image(voxels), path)
    for read in (read_volume(path), sitk.ReadImage(path)):
        assert Grid.of(read).matches(grid)
        assert array(read).dtype == kind
        assert np.array_equal(array(read), voxels)
    header = nibabel.load(path).header
    assert Grid(grid.size, TO_RAS @ header.get_sform()).matches(grid)
    # Near a half turn, a quaternion of three 32-bit numbers is only good to a thousandth of a radian.
    assert np.allclose(TO_RAS @ header.get_qform(), grid.affine, atol=0.01)


@given(grids(), st.integers(0, 2), st.integers(0, 4))
def test_of_two_forms_we_take_the_one_that_itk_takes_and_a_mask_repeats_both(tmp_path_factory, grid, qcode, scode):
    folder = tmp_path_factory.mktemp("nifti")
    qform = TO_RAS @ grid.affine
    sform = qform.copy()
    sform[:3, 3] += 7
    path = with_forms(folder / "a.nii", qform, qcode, sform, scode)
    image = read_volume(path)
    assert Grid.of(image).matches(Grid.of(sitk.ReadImage(path)))
    mask = image > 5
    copy_placement(image, mask)
    write_nifti_gz(mask, folder / "mask.nii.gz")
    assert np.allclose(nibabel.load(folder / "mask.nii.gz").affine, nibabel.load(path).affine)


@pytest.mark.parametrize("turn", [(-1, 1, 1, 1), (-1, -1, 1, 1), (1, 1, -1, 1)])
@pytest.mark.parametrize("sform_code", [1, 2])
def test_forms_that_disagree_about_left_and_right_are_refused(tmp_path, turn, sform_code):
    with pytest.raises(BratsError, match="disagree about left and right"):
        read_volume(with_forms(tmp_path / "a.nii", FIVE_MM, 1, np.diag(turn) @ FIVE_MM, sform_code))


def test_a_header_with_neither_form_is_refused(tmp_path):
    with pytest.raises(BratsError, match="FLAIR's NIfTI header has neither a qform nor an sform"):
        load_study(with_forms(tmp_path / "flair.nii", FIVE_MM, 0, FIVE_MM, 0))


@pytest.mark.parametrize("version", [nibabel.Nifti1Image, nibabel.Nifti2Image])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(("written", "renamed"), [("a.nii", "b.nii.gz"), ("a.nii.gz", "b.nii")])
def test_either_version_and_byte_order_under_the_wrong_suffix(tmp_path, version, order, written, renamed):
    header = version.header_class(endianness=order)
    header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"an extension"))
    version(VALUES, FIVE_MM, header).to_filename(tmp_path / written)
    image = read_volume((tmp_path / written).rename(tmp_path / renamed))
    assert np.array_equal(array(image).T, VALUES)
    assert np.allclose(TO_RAS @ Grid.of(image).affine, FIVE_MM)


def test_declared_metres_become_millimetres(tmp_path):
    image = nibabel.Nifti1Image(VALUES, np.diag([0.005, 0.005, 0.005, 1]))
    image.header.set_xyzt_units("meter")
    image.to_filename(tmp_path / "a.nii")
    assert read_volume(tmp_path / "a.nii").GetSpacing() == pytest.approx((5, 5, 5))


def test_no_temporary_folder_is_needed(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    write_nifti_gz(tiny["t1"], tmp_path / "a.nii.gz")
    assert np.array_equal(array(read_volume(tmp_path / "a.nii.gz")), array(tiny["t1"]))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_an_error(tiny):
    with pytest.raises(OSError, match="space"):
        write_nifti_gz(tiny["t1"], Path("/dev/full"))
