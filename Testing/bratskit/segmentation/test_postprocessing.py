from dataclasses import replace

import numpy as np
import pytest

from bratskit.segmentation.labels import Label, likeliest_labels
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


@pytest.mark.parametrize(
    ("chances", "radius", "has_tumor", "stays"),
    [
        ((0, 0.8, 0), 5, True, False),
        ((0, 0.99, 0), 5, True, True),
        ((0, 0, 0.92), 5, True, True),
        ((0, 0, 0.8), 5, True, False),
        ((0, 0.8, 0), 9.5, True, True),
        ((0, 0.8, 0), 5, False, True),
    ],
    ids=["faint", "sure", "enhancing", "faintly enhancing", "over 3 mL", "the only finding"],
)
def test_only_a_small_faint_spot_beside_a_larger_tumor_goes(chances, radius, has_tumor, stays):
    grid = grid_of((61, 25, 25))
    probabilities = np.zeros((3, *grid.shape), np.float32)
    spot = ellipsoid(grid, radius, (15, 0, 0))
    probabilities[:, spot] = np.array(chances)[:, None]
    probabilities[1, ellipsoid(grid, 10, (-15, 0, 0))] = 0.99 * has_tumor
    labels, removed = clean_labels(probabilities, np.ones(grid.shape, bool), grid)
    assert (labels[spot].all(), len(removed.components)) == (stays, 0 if stays else 1)


@pytest.mark.parametrize(
    ("chances", "radius", "mass_radius", "label"),
    [
        ((0.1, 0.3, 0.6), 2, 10, Label.EDEMA),
        ((0.6, 0.3, 0.1), 2, 10, Label.EDEMA),
        ((0.35, 0.05, 0.6), 2, 10, Label.NECROSIS),
        ((0.02, 0.03, 0.95), 2, 10, Label.ENHANCING),
        ((0.1, 0.3, 0.6), 4, 10, Label.ENHANCING),
        ((0.1, 0.3, 0.6), 2, 5, Label.ENHANCING),
    ],
    ids=["faint enhancement", "faint core", "sure of the core", "sure", "over 0.1 mL", "in a small lesion"],
)
def test_a_faint_speck_within_a_mass_gets_the_next_best_part(chances, radius, mass_radius, label):
    grid = grid_of((25, 25, 25))
    probabilities = np.zeros((3, *grid.shape), np.float32)
    probabilities[1, ellipsoid(grid, mass_radius, (0, 0, 0))] = 0.99
    speck = ellipsoid(grid, radius, (0, 0, 0))
    probabilities[:, speck] = np.array(chances)[:, None]
    labels, removed = clean_labels(probabilities, np.ones(grid.shape, bool), grid)
    assert set(labels[speck]) == {label}
    assert np.array_equal(likeliest_labels(probabilities), labels)
    assert not removed.components
