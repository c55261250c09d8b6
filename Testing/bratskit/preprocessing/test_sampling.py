"""Our own interpolation and rotations, held against scipy's."""

import numpy as np
import pytest
from hypothesis import given
from scipy import ndimage
from scipy.spatial.transform import Rotation

from bratskit.preprocessing.patches import AT_REST, turns
from bratskit.preprocessing.registration import as_pose, as_transform
from bratskit.preprocessing.sampling import Volume, interpolated
from bratskit.spatial.geometry import Grid
from Testing.support.grids import grids


@pytest.mark.parametrize("shape", [(5, 6, 7), (1, 4, 2), (3, 1, 1)])
@pytest.mark.parametrize("kind", [np.float32, np.uint16])
def test_interpolation_agrees_with_scipy_and_ends_at_the_outer_voxels_faces(shape, kind):
    random = np.random.default_rng(0)
    voxels = random.uniform(0, 1000, shape).astype(kind)
    size = np.array(shape)[:, None]
    indices = random.uniform(-1, size, (3, 500)).astype(np.float32)
    expected = ndimage.map_coordinates(voxels, indices, np.float32, order=1, mode="nearest")
    expected[((indices < -0.5) | (indices > size - 0.5)).any(0)] = np.nan
    assert interpolated(voxels, indices) == pytest.approx(expected, abs=0.01, nan_ok=True)


@pytest.mark.parametrize("shape", [(9, 14, 11), (1, 4, 2)])
def test_blurring_agrees_with_scipy(shape):
    voxels = np.random.default_rng(0).random(shape, np.float32)
    volume = Volume(voxels, Grid(shape[::-1], np.diag([1.0, 2, 8, 1])))
    expected = ndimage.gaussian_filter(voxels, (0, 1.15, 2.3), mode="nearest", truncate=2.5)
    assert volume.blurred(2.3).voxels == pytest.approx(expected, abs=1e-5)


def test_turns_agree_with_scipy_and_with_itk():
    vectors = np.vstack([np.zeros(3), np.random.default_rng(0).normal(size=(20, 3))])
    centre = np.array([10.0, -20, 30])
    poses = turns(vectors, centre)
    assert poses[:, :3, :3] == pytest.approx(Rotation.from_rotvec(vectors).as_matrix())
    for pose in poses:
        transform = as_transform(pose, np.ones(3))
        assert transform.TransformPoint(centre.tolist()) == pytest.approx(centre)
        assert as_pose(transform) == pytest.approx(pose)


@given(grids())
def test_a_shrunk_volume_stays_in_its_place(grid):
    slope = np.array([1.0, -2, 3])
    indices = np.indices(grid.shape).reshape(3, -1).T[:, ::-1]
    ramp = Volume((grid.points(indices) @ slope).reshape(grid.shape), grid)
    shrunk = ramp.shrunk(2 * grid.spacing.max())
    corners = shrunk.grid.corners()
    assert shrunk.at(corners.T, AT_REST[None])[0] == pytest.approx(corners @ slope, abs=0.01)
