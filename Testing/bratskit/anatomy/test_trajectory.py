import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given

from bratskit import BratsError, Label
from bratskit.anatomy.biopsy import suggest_biopsy
from bratskit.anatomy.brain_map import Tissue
from bratskit.anatomy.distances import MaskObstacle, PointSet
from bratskit.anatomy.trajectory import Assessment, assess_trajectory
from bratskit.spatial.geometry import Grid
from Testing.support.grids import grids, patient_points
from Testing.support.studies import array
from Testing.support.template_head import FRONTAL_TUMOR, lps, tumor_labels


def ball(patient, centre, radius):
    grid = Grid.of(patient.labels)
    return grid.image(grid.distances_mm(centre) <= radius)


@pytest.fixture
def assess(brain_map, patient):
    def run(entry, target=FRONTAL_TUMOR, **options):
        return assess_trajectory(brain_map, patient.labels, lps(*entry), lps(*target), **options)

    return run


@given(grids())
def test_the_nearest_point_is_that_of_a_search_of_them_all(grid):
    random = np.random.default_rng(0)
    inside = random.random(grid.shape) < 0.02
    inside[2, 2, 2] = True
    obstacle = MaskObstacle(grid.image(inside))
    points = patient_points(grid).mean((0, 1, 2)) + random.normal(20, 8, (300, 3))
    assert PointSet(points).nearest(obstacle)[0] == pytest.approx(obstacle(points).min(), abs=0.05)
    assert not obstacle(patient_points(grid)[inside]).any()


def test_depths_and_the_clearance_of_the_users_structures(assess, patient):
    places = {"far": (-48, 40, 18), "hit": (-48, 28, 18)}
    avoid = {name: MaskObstacle(ball(patient, lps(*place), 5)) for name, place in places.items()}
    path = assess((-70, 28, 18), radius_mm=1.5, avoid=avoid)
    assert [run.label for run in path.crossings] == [Label.EDEMA, Label.ENHANCING, Label.NECROSIS]
    assert [run.from_mm for run in path.crossings] == pytest.approx([24, 28, 33], abs=0.7)
    assert [clearance.clearance_mm for clearance in path.clearances[:2]] == pytest.approx([5.5, -1.5], abs=0.6)
    assert path.depth_to_tumor_mm == path.crossings[0].from_mm
    assert Assessment.from_json(json.loads(json.dumps(path.as_json()))) == path


@pytest.mark.parametrize(
    ("entry", "target", "structure"),
    [
        ((-33, 28, 66), FRONTAL_TUMOR, "vessels"),
        ((-12, 5, 75), (-8, 2, 8), "ventricles"),
        ((-46, -22, 72), (-30, -18, 40), "motor cortex"),
        ((60, 28, 30), FRONTAL_TUMOR, "midline"),
    ],
)
def test_what_lies_in_the_way_is_hit_without_being_drawn(assess, entry, target, structure):
    assert structure in [hit.structure for hit in assess(entry, target).hits]


@pytest.mark.parametrize(
    ("entry", "target", "words"),
    [
        ((60, 28, 30), FRONTAL_TUMOR, "other hemisphere, the right"),
        ((-70, 70, 110), FRONTAL_TUMOR, "in the air"),
        ((-30, 28, 30), FRONTAL_TUMOR, "inside the brain"),
        ((-30, 40, -35), FRONTAL_TUMOR, "skull base"),
        ((-3, 28, 70), (-6, 28, 30), "sagittal sinus"),
        ((-30, -70, 60), (-28, -62, -40), "tentorium"),
        ((-75, 60, 60), (-80, 70, 60), "misses the brain"),
    ],
)
def test_a_bad_route_gets_its_remark(assess, entry, target, words):
    assert words in " ".join(assess(entry, target).describe())


def test_a_good_route_gets_none(assess):
    path = assess((-32, 70, 22))
    assert (path.remarks, path.hits) == ((), [])
    assert "enters the brain by the left frontal pole (atlas)" in path.describe()[0]
    assert "atlases of healthy people" in path.note
    assert "This T1ce shows few" in path.note


@pytest.mark.parametrize("entry", [FRONTAL_TUMOR, (np.nan, 0, 0), (900, 0, 0)])
def test_an_impossible_path_is_refused(assess, entry):
    with pytest.raises(BratsError, match="1 to 500 mm apart"):
        assess(entry)


@pytest.mark.parametrize("place", [FRONTAL_TUMOR, (30, -60, 35), (-28, -62, -38)])
def test_a_biopsy_aims_at_the_rim_by_three_clear_ways_on_the_tumors_side(brain_map, place):
    labels = tumor_labels((place, 12))
    biopsy = suggest_biopsy(brain_map, labels)
    assert np.linalg.norm(biopsy.target.point - lps(*place)) == pytest.approx(9.5, abs=1.2)
    assert len(json.loads(json.dumps(biopsy.as_json()))["entries"]) == 3
    for entry in biopsy.entries:
        path = entry.trajectory
        assert not [hit for hit in path.hits if hit.source != "atlas"]
        assert np.sign(path.entry[0]) == -np.sign(place[0])
        assert (path.entry[2] < -25) == (place[2] < -25)
        assert brain_map.outside(np.array([path.entry]))[0] < 2.5
        direction = np.subtract(path.entry, path.target) / path.length_mm
        window = path.target + np.linspace(-5, 5, 200)[:, None] * direction
        in_rim = Grid.of(labels).values_at(array(labels), window) == Label.ENHANCING
        assert entry.window_mm == pytest.approx(10 * in_rim.mean(), abs=0.4)


def test_the_temporal_pole_is_reached_from_the_temple_and_not_along_the_lobe(brain_map):
    biopsy = suggest_biopsy(brain_map, tumor_labels(((44, 10, -34), 5)))
    assert len(biopsy.entries) == 3
    path = biopsy.trajectory(1)
    assert path.length_mm < 30
    assert (path.entry_side, path.entry_gyrus.lobe, path.remarks) == ("right", "temporal", ())


def test_a_biopsy_goes_round_the_users_structure_and_starts_on_the_skin(brain_map, patient):
    first = suggest_biopsy(brain_map, patient.labels).entries[0].trajectory
    avoid = {"tract": MaskObstacle(ball(patient, np.array(first.entry), 6))}
    scalp = ball(patient, lps(0, -10, 5), 88)
    second = suggest_biopsy(replace(brain_map, scalp=scalp), patient.labels, avoid=avoid).entries[0].trajectory
    assert second.clearances[0].clearance_mm > 0
    assert np.linalg.norm(second.entry - lps(0, -10, 5)) == pytest.approx(88, abs=1)
    assert not brain_map.holds(Tissue.BRAIN, np.array([second.entry]))[0]


def test_a_biopsy_says_what_its_window_meets_past_the_target(brain_map, patient):
    grid = Grid.of(patient.labels)
    from_tumor_mm = grid.distances_mm(lps(*FRONTAL_TUMOR))
    labels = grid.image(np.uint8(from_tumor_mm < 3.2) * Label.ENHANCING.value)
    # A bowl that opens upwards, so that every way in points at its bottom.
    is_below = patient_points(grid)[..., 2] < FRONTAL_TUMOR[2]
    bowl = MaskObstacle(grid.image((from_tumor_mm > 4) & (from_tumor_mm < 8) & is_below))
    entry = suggest_biopsy(brain_map, labels, avoid={"artery": bowl}).entries[0]
    assert "artery" not in [hit.structure for hit in entry.trajectory.hits]
    assert "Past the target, the window HITS “artery”." in entry.reasons


def test_without_enhancement_a_biopsy_aims_at_the_middle_and_says_so(brain_map, patient):
    biopsy = suggest_biopsy(brain_map, (patient.labels > 0) * Label.EDEMA.value)
    assert np.linalg.norm(biopsy.target.point - lps(*FRONTAL_TUMOR)) < 5
    assert "no enhancing tumor" in biopsy.describe()[0]
    with pytest.raises(BratsError, match="too little"):
        suggest_biopsy(brain_map, patient.labels * 0)
