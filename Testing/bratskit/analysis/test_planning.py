import numpy as np
import pytest

from bratskit import Region
from bratskit.analysis import planning
from bratskit.spatial.geometry import Grid, labels_on
from Testing.support.grids import ellipsoid, grid_of, patient_points
from Testing.support.studies import array


@pytest.fixture(
    params=[grid_of((90, 90, 90)), grid_of((120, 120, 45), (0.75, -0.75, 2), (20, 10, 35))], ids=["plain", "oblique"]
)
def grid(request):
    return request.param


@pytest.fixture
def mask(grid):
    return grid.image(np.uint8(2 * ellipsoid(grid, (20, 20, 20)) + 2 * ellipsoid(grid, (10, 10, 10))))


def test_a_margin_has_its_width_and_ends_at_the_brain(grid, mask):
    brain = grid.image(patient_points(grid)[..., 0] < 12)
    margin = planning.margin_around(mask, Region.CORE, 8, brain)
    points = patient_points(Grid.of(margin))[array(margin) > 0]
    assert np.linalg.norm(points, axis=1).max() == pytest.approx(18, abs=0.6)
    assert points[:, 0].max() == pytest.approx(12, abs=0.6)


def margin_of(grid, inside, margin_mm):
    everywhere = grid.image(np.ones(grid.shape, np.uint8))
    return planning.margin_around(grid.image(np.uint8(inside)), Region.CORE, margin_mm, everywhere)


def volume_mm3(image):
    return array(image).sum() * Grid.of(image).voxel_ml * 1000


@pytest.mark.parametrize(
    ("spacing", "degrees", "radius", "most"),
    [
        ((1, 1, 1), (0, 0, 0), 8, 1.02),
        ((1, 1, 1), (0, 0, 0), 15, 1.02),
        ((0.9, 0.9, 5.5), (0, 0, 0), 15, 1.08),
        ((5.5, -0.9, 0.9), (20, 10, 35), 15, 1.08),
        ((5.5, -0.9, 0.9), (20, 10, 35), 8, 1.15),
    ],
)
def test_a_margin_around_a_ball_has_the_volume_of_the_larger_ball(spacing, degrees, radius, most):
    """A thick slice counts as a slab, whose corners stick out of the ball: the margin errs on the wide side."""
    grid = grid_of(np.rint(60 / np.abs(spacing)).astype(int).tolist(), spacing, degrees, (0.3, 0.2, 1.4))
    margin = margin_of(grid, ellipsoid(grid, (radius,) * 3), 5)
    assert 0.98 < volume_mm3(margin) / (4 / 3 * np.pi * (radius + 5) ** 3) < most


@pytest.mark.parametrize("margin_mm", [0, 2, 5, 10])
@pytest.mark.parametrize("slice_mm", [1, 2, 3, 5.5])
def test_a_margin_is_as_wide_above_a_block_as_beside_it(slice_mm, margin_mm):
    grid = grid_of((50, 50, 28), (1, 1, slice_mm))
    inside = np.zeros(grid.shape, bool)
    inside[12:16, 15:35, 15:35] = True
    sides = np.array([20, 20, 4 * slice_mm])
    margin = margin_of(grid, inside, margin_mm)

    fine = Grid.of(margin)
    extent = np.ptp(patient_points(fine)[array(margin) > 0], axis=0) + fine.spacing
    assert (extent - sides) / 2 == pytest.approx([margin_mm] * 3, abs=0.6)
    # The block, a slab on each face, a quarter cylinder on each edge and an eighth of a ball on each corner.
    faces = 2 * (sides * np.roll(sides, 1)).sum()
    exact = sides.prod() + faces * margin_mm + np.pi * margin_mm**2 * sides.sum() + 4 / 3 * np.pi * margin_mm**3
    assert volume_mm3(margin) == pytest.approx(exact, rel=0.1)


def test_on_its_own_thick_slices_a_margin_gains_a_slice_above_and_below():
    grid = grid_of((40, 40, 9), (1, 1, 5.5))
    inside = np.zeros(grid.shape, bool)
    inside[4, 15:25, 15:25] = True
    on_slices = array(labels_on(margin_of(grid, inside, 5), grid))
    assert np.flatnonzero(on_slices.any(axis=(1, 2))).tolist() == [3, 4, 5]


def test_the_scalp_encloses_dark_bone(grid):
    head = (
        900 * ellipsoid(grid, (35, 35, 35)) - 900 * ellipsoid(grid, (28, 28, 28)) + 600 * ellipsoid(grid, (22, 22, 22))
    )
    scalp = planning.scalp_of(grid.image(np.int16(head)))
    assert array(scalp).sum() * 8 == pytest.approx(4 / 3 * np.pi * 35**3, rel=0.08)
