from dataclasses import replace

import numpy as np

from bratskit.segmentation.postprocessing import clean_labels
from Testing.support.grids import ellipsoid, grid_of


def test_small_components_and_voxels_outside_the_brain_are_removed_counted_and_located(clean):
    grid = grid_of((41, 41, 41))
    probabilities, brain = np.zeros((3, *grid.shape), np.float32), np.ones(grid.shape, bool)
    probabilities[1, :4, :5, :7] = 0.9
    brain[:, :, 5:7] = False
    probabilities[2, 29:32, 19:22, 10] = 0.9
    labels, removed = clean_labels(probabilities, brain, grid)
    assert np.bincount(labels.ravel())[1:].tolist() == [0, 100]
    assert removed.outside_brain_ml == 0.04
    assert [(c.volume_ml, c.enhancing_ml, c.centre_lps_mm) for c in removed.components] == [
        (0.009, 0.009, (-10, 0, 10))
    ]
    assert "0.009 mL, is at RAS (10, 0, 10)" in replace(clean, removed=removed).warnings[-1]


def test_a_5_mm_ring_stays_where_edema_of_that_size_goes():
    grid = grid_of((41, 21, 21))
    probabilities = np.zeros((3, *grid.shape), np.float32)
    ring, centre, edema = (ellipsoid(grid, radius, (x, 0, 0)) for radius, x in ((2.5, -10), (1.2, -10), (2.5, 10)))
    probabilities[:, ring] = [[0.05], [0], [0.9]]
    probabilities[:, centre] = [[0.9], [0], [0.05]]
    probabilities[1, edema] = 0.9
    labels, _ = clean_labels(probabilities, np.ones(grid.shape, bool), grid)
    assert np.array_equal(labels > 0, ring)
