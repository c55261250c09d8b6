import numpy as np
import pytest
import SimpleITK as sitk

from bratskit.base.conventions import LabelConvention
from bratskit.base.errors import BratsError
from bratskit.formats.masks import read_brats_mask, read_mask_file
from bratskit.segmentation.labels import Label
from Testing.support.data import REAL_CASE, needs_data
from Testing.support.studies import array

radii = np.linalg.norm(np.indices((40, 40, 40)) - 19.5, axis=0)


def shells(*values):
    """Concentric layers, from the middle outwards."""
    return np.select([radii < 5 + 4 * index for index in range(len(values))], values).astype(np.uint8)


def halves(left, right):
    return np.where(radii < 12, np.where(np.arange(40) < 20, left, right), 0).astype(np.uint8)


@pytest.fixture
def saved(tmp_path):
    def save(voxels):
        sitk.WriteImage(sitk.GetImageFromArray(voxels), tmp_path / "mask.nii.gz")
        return tmp_path / "mask.nii.gz"

    return save


def offered(caught):
    (choice,) = caught.value.choices
    assert choice.setting == "labels"
    return [option.value for option in choice.options]


@pytest.mark.parametrize(
    ("stored", "meant"),
    [
        ((1, 4, 2), (1, 4, 2)),
        ((1, 3, 2), (1, 4, 2)),
        ((2, 3, 1), (1, 4, 2)),
        ((1, 2), (1, 2)),
        ((2, 1), (1, 2)),
        ((1, 3), (1, 4)),
        ((3, 2), (4, 2)),
        ((2,), (2,)),
        ((3,), (4,)),
        ((6, 3, 2), (6, 4, 2)),
        ((0,), (0,)),
        ((1,), (Label.UNSPECIFIED,)),
    ],
)
def test_values_and_shape_settle_ordinary_masks(saved, stored, meant):
    assert np.array_equal(array(read_mask_file(saved(shells(*stored)))), shells(*meant))


@pytest.mark.parametrize(
    ("voxels", "options"),
    [
        (halves(1, 2), ["brats2018", "brats2023", "brats2024", "decathlon"]),
        (shells(3, 1), ["brats2023", "brats2024", "decathlon"]),
        (shells(2, 3), ["brats2023", "brats2024", "decathlon"]),
        (shells(4, 1, 3, 2), ["brats2024"]),
    ],
)
def test_an_ambiguous_mask_asks_and_offers_the_conventions_that_fit(saved, voxels, options):
    with pytest.raises(BratsError) as caught:
        read_mask_file(saved(voxels))
    assert offered(caught) == options


@pytest.mark.parametrize(
    ("convention", "stored", "meant"),
    [
        ("brats2018", (1,), (1,)),
        ("brats2023", (2, 3, 1), (2, 4, 1)),
        ("brats2024", (4, 1, 3, 2), (Label.CAVITY, 1, 4, 2)),
        ("brats2024", (4, 2), (Label.CAVITY, 2)),
        ("decathlon", (1, 3, 2), (2, 4, 1)),
    ],
)
def test_a_named_convention_holds_whatever_the_shape(saved, convention, stored, meant):
    assert np.array_equal(array(read_mask_file(saved(shells(*stored)), LabelConvention(convention))), shells(*meant))


def test_a_named_convention_that_lacks_a_value_is_refused(saved):
    with pytest.raises(BratsError, match="holds the value 4") as caught:
        read_mask_file(saved(shells(1, 4, 2)), LabelConvention.DECATHLON)
    assert offered(caught) == ["brats2018", "brats2024"]


def test_a_mask_that_is_known_to_be_brats_is_never_asked_about(saved):
    assert np.array_equal(array(read_brats_mask(saved(shells(3, 1)))), shells(4, 1))


@pytest.mark.parametrize("scale", [1 / 255, 0.5, 255.0, -1.0])
def test_scaled_values_are_refused_and_not_read_as_an_empty_mask(saved, scale):
    with pytest.raises(BratsError, match="not a BraTS mask"):
        read_mask_file(saved(shells(1) * np.float32(scale)))


def test_values_that_are_a_little_off_are_rounded(saved):
    voxels = shells(1, 4, 2) * np.float32(1.002) + np.float32(3e-5)
    assert np.array_equal(array(read_mask_file(saved(voxels))), shells(1, 4, 2))


@needs_data
@pytest.mark.parametrize("table", [(0, 1, 2, 0, 3), (0, 2, 1, 0, 3)], ids=["brats2023", "decathlon"])
def test_a_real_tumor_reads_the_same_in_both_conventions(saved, table):
    truth = array(sitk.ReadImage(next(REAL_CASE.glob("*_seg.nii.gz")), sitk.sitkUInt8))
    assert np.array_equal(array(read_mask_file(saved(np.uint8(table)[truth]))), truth)
