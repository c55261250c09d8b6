import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

from bratskit.spatial.mesh import Mesh

seeds = st.integers(0, 10_000)


@given(seeds)
def test_the_distance_to_a_box_is_the_true_one_and_zero_inside(seed):
    random = np.random.default_rng(seed)
    half = random.uniform(3, 15, 3)
    corners = (np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1) * half
    cells = ConvexHull(corners).simplices
    faces_inwards = np.linalg.det(corners[cells]) < 0
    cells[faces_inwards] = cells[faces_inwards, ::-1]
    points = np.linspace(random.uniform(-30, 30, 3), random.uniform(-10, 10, 3), 200)
    expected = np.linalg.norm((np.abs(points) - half).clip(min=0), axis=1)
    assert Mesh(corners, cells, is_closed=True).distances_mm(points) == pytest.approx(expected, abs=0.02)


@given(seeds)
def test_the_distance_to_a_long_fibre(seed):
    points = np.random.default_rng(seed).uniform(-60, 60, (50, 3))
    fibre = Mesh(np.array([[0.0, -50, 0], [0, 50, 0]]), np.array([[0, 1, 1]]), is_closed=False)
    expected = np.linalg.norm(points - points.clip((0, -50, 0), (0, 50, 0)), axis=1)
    assert fibre.distances_mm(points) == pytest.approx(expected)
