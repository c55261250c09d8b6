import datetime
import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import bratskit
from bratskit import BratsError, Label, compare
from bratskit.spatial.geometry import Grid
from bratskit.study.synthetic import synthetic_case
from Testing.support.grids import ellipsoid
from Testing.support.scanner import rescan
from Testing.support.studies import command, refusal


@pytest.fixture
def exam(head):
    """A reviewed exam with a round enhancing lesion, and the head placed anew each time."""
    grid = Grid.of(head.labels)
    random = np.random.default_rng(0)

    def make(radius, *others, date=None):
        voxels = np.zeros(grid.shape, np.uint8)
        for label, size, centre in [(4, radius, (18, -10, 5))] * bool(radius) + list(others):
            voxels[ellipsoid(grid, [size] * 3, centre)] = label
        motion = np.eye(4)
        motion[:3] = np.column_stack(
            [Rotation.from_rotvec(random.uniform(-0.15, 0.15, 3)).as_matrix(), random.uniform(-30, 30, 3)]
        )
        day = date and datetime.date.fromisoformat(date)
        return replace(head, labels=grid.image(voxels), date=day).marked_reviewed().moved(motion)

    return make


@pytest.mark.parametrize(
    ("radius", "category"), [(15, "progression"), (12.5, "stable"), (7, "partial response"), (0, "complete response")]
)
def test_thresholds_against_the_baseline(exam, radius, category):
    found = compare(exam(12), exam(radius))
    assert found["rano"] == {"by_diameters": category, "by_volume": category}
    assert found["from_baseline"]["volume_ml"]["percent"] == pytest.approx(100 * ((radius / 12) ** 3 - 1), abs=4)
    assert not found["new_lesions"]


def test_progression_is_judged_against_the_nadir(exam):
    assert compare(exam(16), exam(10))["rano"]["by_diameters"] == "partial response"
    assert compare(exam(16), exam(10), nadir=exam(7))["rano"]["by_diameters"] == "progression"


@pytest.mark.parametrize(("radius", "category"), [(7, "progression"), (3, "stable")])
def test_a_new_lesion_is_progression_once_it_is_measurable(exam, radius, category):
    found = compare(exam(12), exam(12, (4, radius, (-22, 20, 0))))
    assert ([lesion["side"] for lesion in found["new_lesions"]], found["rano"]["by_diameters"]) == (["right"], category)


def test_a_cavity_is_no_tumor_and_thresholds_wait_for_a_review(exam):
    resected = exam(0, (Label.CAVITY, 12, (18, -10, 5)))
    assert compare(exam(12), resected)["volume_change"]["whole"]["after"] == 0
    assert compare(exam(12), resected.with_work(reviewed_mask=None))["rano"] is None


def test_the_wrong_order_is_refused(exam):
    with pytest.raises(BratsError, match="baseline was scanned after the followup"):
        compare(exam(12, date="20240601"), exam(12, date="20240101"))
    assert "order was not checked" in compare(exam(12), exam(12))["notes"][0]


def test_the_command_accepts_the_same_head_rescanned_and_refuses_another(segmenter, saved_result, tmp_path):
    grown = synthetic_case(scale=0.7, tumor_radius_mm=14).study.images
    bratskit.save_result(segmenter.segment(bratskit.Study(rescan(grown, 1)[0])), tmp_path / "later")
    found = json.loads(command("compare", saved_result, tmp_path / "later", "--json").stdout)
    assert found["volume_change"]["core"]["percent"] == pytest.approx(106, abs=25)
    assert not found["new_lesions"]
    bratskit.save_result(segmenter.segment(synthetic_case(4, 0.75, 11, (-0.4, 0.3, 0)).study), tmp_path / "other")
    assert "same head" in refusal(command("compare", saved_result, tmp_path / "other"))
