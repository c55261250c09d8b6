import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st

from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, oriented
from Testing.support.grids import grids


@given(grids())
def test_points_agree_with_itk(grid):
    image = grid.image(np.zeros(grid.shape, np.uint8))
    assert grid.points(np.array([1, 2, 3])) == pytest.approx(image.TransformIndexToPhysicalPoint((1, 2, 3)))
    assert grid.indices(grid.points(np.array([1, 2, 3]))) == pytest.approx([1, 2, 3])


@given(grids(), st.sampled_from(["RAS", "PIL", "SLA"]))
def test_a_reordered_crop_is_on_the_lattice_and_a_shifted_one_is_not(grid, orientation):
    image = grid.image(np.zeros(grid.shape, np.uint8))
    part = Grid.of(sitk.DICOMOrient(image[1:4, :, 2:], orientation))
    assert grid.contains_lattice(part)
    part.affine[:3, 3] += part.affine[:3, 0] / 2
    assert not grid.contains_lattice(part)


@given(grids())
def test_new_spacing_keeps_the_centre_and_orientation_keeps_the_corners(grid):
    assert grid.with_spacing(1.0).corners().mean(0) == pytest.approx(grid.corners().mean(0))
    turned = Grid.of(oriented(grid.image(np.zeros(grid.shape, np.uint8))))
    assert np.sort(turned.corners(), axis=0) == pytest.approx(np.sort(grid.corners(), axis=0))


@given(grids(), st.sampled_from(["LPS", "RAS", "PIL", "SLA"]))
def test_reordered_axes_agree_with_itk(grid, orientation):
    image = grid.image(np.random.default_rng(0).random(grid.shape))
    ours = oriented(image, orientation)
    theirs = sitk.DICOMOrient(image, orientation)
    assert Grid.of(ours).matches(Grid.of(theirs))
    assert np.array_equal(sitk.GetArrayViewFromImage(ours), sitk.GetArrayViewFromImage(theirs))


@given(st.lists(st.tuples(*[st.integers(0, 11)] * 3), min_size=1, max_size=5))
def test_bounding_box_is_tight(points):
    mask = np.zeros((12, 12, 12), bool)
    mask[*np.transpose(points)] = True
    assert boxes.bounding_box(mask) == tuple(slice(min(axis), max(axis) + 1) for axis in zip(*points, strict=True))
