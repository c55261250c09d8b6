"""Our own growing and shrinking, held against scipy's."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

from bratskit.spatial.morphology import grown, grown_by_cube, shrunk, shrunk_by_cube


@given(arrays(bool, array_shapes(min_dims=3, max_dims=3, max_side=9)), st.integers(1, 3))
def test_growing_and_shrinking_agree_with_scipy(mask, steps):
    assert np.array_equal(grown(mask, steps), ndimage.binary_dilation(mask, iterations=steps))
    assert np.array_equal(shrunk(mask, steps), ndimage.binary_erosion(mask, iterations=steps, border_value=1))
    assert np.array_equal(grown_by_cube(mask, steps), ndimage.maximum_filter(mask, 2 * steps + 1))
    assert np.array_equal(shrunk_by_cube(mask, steps), ndimage.minimum_filter(mask, 2 * steps + 1))
