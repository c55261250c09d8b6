from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import assume, given
from hypothesis import strategies as st
from PIL import Image

from bratskit import Label, Margin, Plan
from bratskit.analysis.focus import tumor_focus
from bratskit.base.choices import Plane
from bratskit.rendering.annotation import CALIPER_COLOUR, PATH_COLOUR, TEXT_COLOUR, mark_scale
from bratskit.rendering.overlay import slice_picture
from bratskit.rendering.slices import View, grey_slice, outlined
from bratskit.rendering.solid_view import solid_views
from bratskit.report.plan_pictures import MARGIN_COLOUR, plan_pictures, views_of_path
from bratskit.spatial.geometry import plane_axes
from Testing.support.grids import ellipsoid, grid_of

pytestmark = pytest.mark.usefixtures("no_atlas")


def pixels_of(picture, colour):
    """(x, y) of each."""
    return np.argwhere(np.abs(np.array(picture, int) - colour).max(2) < 25)[:, ::-1]


@pytest.mark.parametrize("orientation", ["LPS", "RAI"])
def test_a_left_sided_tumor_is_drawn_on_the_side_marked_l(exam, orientation):
    anatomy, labels = (sitk.DICOMOrient(image, orientation) for image in (exam.anatomy, exam.labels))
    slices = [slice_picture(anatomy, labels, plane, tumor_focus(labels)) for plane in (Plane.AXIAL, Plane.CORONAL)]
    for picture in (*slices, *solid_views(anatomy, labels, "left")[:2]):
        coloured_columns = np.nonzero(np.ptp(np.array(picture), axis=2) > 60)[1]
        assert coloured_columns.mean() > 0.55 * picture.width


def test_the_front_is_at_the_top_from_below_and_at_the_edge_marked_a_from_either_side():
    grid = grid_of((60, 70, 50), (2, 2, 2))
    brain = grid.image(ellipsoid(grid, (55, 65, 45)))
    frontal_and_high = grid.image(ellipsoid(grid, 10, (0, -35, 20)).astype(np.uint8) * int(Label.ENHANCING))

    def place(picture):
        rows, columns = np.nonzero(np.ptp(np.array(picture), axis=2) > 60)
        return (columns.mean() / picture.width, rows.mean() / picture.height)

    below, front, left = map(place, solid_views(brain, frontal_and_high, "left"))
    right = place(solid_views(brain, frontal_and_high, "right")[2])
    assert max(below[1], front[1], left[0], left[1]) < 0.45
    assert right[0] > 0.55


@given(st.sampled_from(Plane), st.tuples(*[st.floats(-180, 180)] * 3), st.sampled_from([1, -1]))
def test_image_and_outline_lie_where_the_view_says_on_any_grid(plane, degrees, handedness):
    grid = grid_of((48, 40, 30), (handedness, 1.2, 1.6), degrees)
    centre = np.array([4.0, -3.0, 2.0])
    ball = ellipsoid(grid, 10, centre)
    image = grid.image(np.where(ball, 200.0, 50.0))
    view = View.of_whole(grid, plane, centre, 230)
    plain = grey_slice(image, view)
    marked = outlined(plain, grid.image(np.where(ball, int(Label.ENHANCING), 0).astype(np.uint8)), view)
    expected = view.positions(centre[None])[0]

    bright = np.argwhere(np.array(plain)[..., 0] > 127)[:, ::-1]
    assert np.linalg.norm(bright.mean(0) - expected) * view.pixel_mm < 0.5
    changed = np.argwhere((np.array(marked) != np.array(plain)).any(2))[:, ::-1]
    assert np.abs(np.linalg.norm(changed - expected, axis=1) * view.pixel_mm - 10).max() < 1.4


@pytest.mark.parametrize(("side_mm", "bar_mm"), [(80, 20), (200, 50)])
def test_the_scale_bar_is_as_long_as_it_says(side_mm, bar_mm):
    view = View(Plane.AXIAL, np.zeros(3), side_mm, 600)
    picture = grey_slice(sitk.Image((4, 4, 4), sitk.sitkUInt8), view)
    mark_scale(picture, view)
    lit = pixels_of(picture, TEXT_COLOUR)
    bar = lit[lit[:, 1] == lit[:, 1].max()]
    assert np.ptp(bar[:, 0]) * view.pixel_mm == pytest.approx(bar_mm, abs=2 * view.pixel_mm)


@pytest.mark.parametrize("plane", list(Plane))
def test_every_target_has_calipers_on_a_zoomed_slice_of_its_own(two_lesions, plane):
    report = two_lesions.with_choices(plane=plane).report()
    captions = [image.caption for image in report.key_images]
    assert captions == [f"T1ce, {plane}, lesion 1", f"T1ce, {plane}, lesion 2", f"FLAIR, {plane}"]
    for image, lesion in zip(report.key_images[:2], report.measurements.lesions, strict=True):
        assert image.view.pixel_mm < 0.15
        drawn = pixels_of(image.marked, CALIPER_COLOUR)
        for point in image.view.positions(np.vstack([lesion.long, lesion.perpendicular, lesion.long.mean(0)])):
            assert np.linalg.norm(drawn - point, axis=1).min() < 2
        assert not np.ptp(np.array(image.plain), axis=2).any()


@given(st.tuples(*[st.floats(-90, 90)] * 3))
def test_two_views_hold_the_whole_path_and_one_looks_along_it_without_being_mirrored(entry):
    target = (4.0, -3.0, 2.0)
    assume(np.linalg.norm(np.subtract(entry, target)) >= 1)
    *along, across = views = views_of_path(Plan(entry, target))
    for view in along:
        indices = view.grid(view.pixels).indices(np.array([entry, target]))
        assert np.abs(indices[:, 2]).max() < 1e-3
        assert 0 < indices[:, :2].min() < indices[:, :2].max() < view.pixels
    assert np.ptp(across.positions(np.array([entry, target])), axis=0).max() < 1e-3
    for view in views:
        assert np.diag(view.grid(1).direction.T @ plane_axes(view.plane)).min() > 0.5


def test_a_plan_is_drawn_with_its_margin_and_one_that_cannot_be_assessed_is_not(two_lesions):
    target = tumor_focus(two_lesions.labels)
    plan = Plan(tuple(target + np.array([20, 10, 45])), tuple(target))
    report = two_lesions.with_work(plan=plan, margin=Margin()).report()
    for shown, view in zip(plan_pictures(report).pictures, views_of_path(plan), strict=True):
        picture = Image.open(BytesIO(shown.jpeg))
        drawn = pixels_of(picture, PATH_COLOUR)
        for point in view.positions(np.linspace(plan.entry, plan.target, 5)):
            assert np.linalg.norm(drawn - point, axis=1).min() < 3
    from_target_mm = np.linalg.norm(pixels_of(picture, MARGIN_COLOUR) - picture.width / 2, axis=1) * view.pixel_mm
    assert np.median(from_target_mm) == pytest.approx(12 + 10, abs=2)
    assert plan_pictures(two_lesions.with_work(plan=Plan(plan.target, plan.target)).report()) is None


def test_a_result_without_its_images_says_why_its_pictures_are_coarse(two_lesions):
    assert "coarse" in replace(two_lesions, sequences={}).report().html()
    assert "coarse" not in str(two_lesions.report().document.front[-1].blocks[0].caption)
