import json

import numpy as np
import pytest
import SimpleITK as sitk

from bratskit import Region
from bratskit.analysis import planning
from bratskit.analysis.focus import tumor_focus
from bratskit.spatial.geometry import Grid, flip_ras_lps
from Testing.support.grids import ellipsoid, grid_of, patient_points
from Testing.support.studies import array, command, refusal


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


def test_a_trajectorys_depths_and_clearances(grid, mask):
    avoid = {
        name: planning.mask_obstacle(grid.image(ellipsoid(grid, (5, 5, 5), centre)))
        for name, centre in (("far", (12, 0, 30)), ("hit", (0, 0, 30)))
    }
    plan = planning.trajectory(mask, np.array([0, 0, 70.0]), np.zeros(3), 1.5, avoid)
    assert (plan["length_mm"], [run["label"] for run in plan["crosses"]]) == (70, ["edema", "enhancing"])
    assert [plan["depth_to_tumor_mm"], plan["crosses"][1]["from_mm"]] == pytest.approx([50, 60], abs=1.1)
    assert [c["clearance_mm"] for c in plan["clearances"]] == pytest.approx(
        [5.5, -1.5], abs=max(grid.spacing) / 2 + 0.1
    )
    assert planning.trajectory(mask, np.array([30, 0, 70.0]), np.array([30, 0, 0.0]))["depth_to_tumor_mm"] is None


def test_the_scalp_encloses_dark_bone(grid):
    head = (
        900 * ellipsoid(grid, (35, 35, 35)) - 900 * ellipsoid(grid, (28, 28, 28)) + 600 * ellipsoid(grid, (22, 22, 22))
    )
    scalp = planning.scalp_of(grid.image(np.int16(head)))
    assert array(scalp).sum() * 8 == pytest.approx(4 / 3 * np.pi * 35**3, rel=0.08)


def test_the_command(saved_result, clean, tmp_path):
    target = flip_ras_lps(tumor_focus(clean.labels))
    arguments = ["plan", saved_result, "--entry", *(target + np.array([0, 0, 40])), "--target", *target]
    plan = json.loads(command(*arguments, "--json", "--margin", 5, "-o", tmp_path / "margin.nii.gz").stdout)
    assert (plan["crosses"][-1]["label"], plan["note"]) == ("necrosis", planning.NOT_ASSESSED)
    assert plan["margin_ml"] == pytest.approx(array(sitk.ReadImage(tmp_path / "margin.nii.gz")).sum() / 1000, abs=0.05)
    assert "HITS margin" in command(*arguments, "--avoid", tmp_path / "margin.nii.gz").stdout
    assert "--entry and --target" in refusal(command(*arguments[:6]))
