import numpy as np
import pytest
import SimpleITK as sitk

from bratskit.preprocessing.skull_stripping import _cube, _cube_grid
from bratskit.spatial.geometry import resample
from Testing.support.grids import grid_of


@pytest.mark.parametrize("kind", [np.uint16, np.float64])
def test_the_networks_cube_is_the_head_resampled(kind):
    grid = grid_of((40, 30, 9), (0.7, 0.9, 5), (10, -5, 20))
    head = grid.image(np.random.default_rng(0).integers(0, 1000, grid.shape).astype(kind))
    for part, inner in ((grid, np.s_[:]), (grid.cropped(np.s_[1:8, 3:25, 10:38]), np.s_[1:-1, 1:-1, 1:-1])):
        expected = sitk.GetArrayFromImage(resample(head, _cube_grid(part, 16), pixel_type=sitk.sitkFloat32))
        np.testing.assert_allclose(_cube(head, part, 16)[inner], expected[inner], atol=0.01)
