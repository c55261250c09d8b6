import json
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from bratskit import BratsError, Label, measure
from bratskit.analysis.measurements import Context
from bratskit.analysis.midline import Midline
from bratskit.spatial.geometry import Grid
from Testing.support.grids import ellipsoid, grid_of
from Testing.support.studies import command

GRID = grid_of((110, 110, 70))


def mask_with(*shapes, grid=GRID):
    voxels = np.zeros(grid.shape, np.uint8)
    for label, *shape in shapes:
        voxels[ellipsoid(grid, *shape)] = label
    return grid.image(voxels)


@given(
    st.sampled_from([(1, 1, 1), (0.6, 0.6, 3), (-0.9, 1.2, 0.8)]),
    st.sampled_from([(0, 0, 0), (90, 0, 0), (0, 90, 90), (15, -10, 30), (40, 20, 70)]),
    st.floats(0, 180),
)
def test_an_ellipsoid_has_its_own_diameters_on_any_grid(spacing, degrees, turn):
    grid = grid_of((np.full(3, 64) / np.abs(spacing)).astype(int).tolist(), spacing, degrees)
    found = measure(mask_with((4, (22, 13, 16), (0, 0, 0), turn), grid=grid))
    (lesion,) = found.lesions
    assert lesion.diameters_mm == pytest.approx((44, 26), abs=1 + max(spacing) / 2)
    assert found.volumes_ml["enhancing"] == pytest.approx(4 / 3 * np.pi * 22 * 13 * 16 / 1000, rel=0.02)
    assert np.ptp([*lesion.long[:, 2], *lesion.perpendicular[:, 2]]) < 1e-6
    assert np.subtract(*lesion.long) @ np.subtract(*lesion.perpendicular) == pytest.approx(0, abs=1e-3)


def test_other_planes():
    mask = mask_with((4, (20, 10, 15)))
    assert measure(mask, plane="coronal").lesions[0].diameters_mm == pytest.approx((40, 30), abs=1.2)
    assert measure(mask, plane="sagittal").lesions[0].diameters_mm == pytest.approx((30, 20), abs=1.2)


@pytest.mark.parametrize(
    ("radii", "slice_mm", "is_measurable"),
    [
        ((6, 6, 6), 1, True),
        ((15, 4, 15), 1, False),
        ((6, 6, 12), 7, False),
        ((8, 8, 12), 7, True),
        ((15, 15, 2), 5, False),
    ],
)
def test_measurability_depends_on_10_mm_and_on_the_slices(radii, slice_mm, is_measurable):
    found = measure(mask_with((4, radii), grid=grid_of((50, 50, 41), (1, 1, slice_mm))))
    assert (found.lesions[0].is_measurable, found.targets) == (is_measurable, [1] * is_measurable)


def test_a_rim_is_flagged_unless_it_has_a_nodule():
    rim = [(4, (20, 20, 20)), (1, (17, 17, 17))]
    (lesion,) = measure(mask_with(*rim)).lesions
    assert lesion.is_rim_only
    assert lesion.diameters_mm == pytest.approx((40, 40), abs=1.2)
    assert not measure(mask_with(*rim, (4, (7, 7, 7), (13, 0, 0)))).lesions[0].is_rim_only


def test_a_rim_is_a_target_only_by_the_readers_choice():
    rim = mask_with((4, (20, 20, 20)), (1, (17, 17, 17)))
    found = measure(rim)
    assert (found.basis, found.targets, found.drawn, found.sum_of_products_mm2) == ("enhancing", [], [1], 0)
    assert measure(rim, targets=[1]).sum_of_products_mm2 == pytest.approx(1600, rel=0.05)


def test_a_solid_lesion_with_a_dot_of_necrosis_is_no_rim():
    assert measure(mask_with((4, (7, 7, 7)), (1, (1.5, 1.5, 1.5)))).targets == [1]


@pytest.mark.parametrize("body", [Label.EDEMA, Label.NECROSIS])
@pytest.mark.parametrize("specks", [[(0, 0, 0)], [(-15, 0, 0), (15, 5, 0), (0, -12, 0), (0, 12, 0), (9, -8, 0)]])
def test_specks_of_enhancement_leave_a_low_grade_glioma_on_flair(body, specks):
    found = measure(mask_with((body, (25, 20, 20)), *((4, (3, 3, 3), centre) for centre in specks)))
    assert found.basis == "flair"
    assert found.lesions[0].diameters_mm == pytest.approx((50, 40), abs=1.2)


def test_a_stray_voxel_is_no_lesion():
    assert len(measure(mask_with((4, (9, 9, 9)), (4, (0.6, 0.6, 0.6), (30.5, 0.5, 0.5)))).lesions) == 1


def test_a_mixed_tumor_has_two_sums_and_two_targets_of_each_kind(exam):
    nodules = [(4, (r, r, r), (x, 0, 0)) for r, x in ((8, -22), (7, 0), (6, 20))]
    mixed = replace(exam, labels=mask_with((2, (35, 20, 20)), *nodules)).with_choices(basis="both")
    assert mixed.measure().targets == [1, 2, 4]
    assert mixed.measure().sums_mm2 == pytest.approx({"enhancing": 256 + 196, "flair": 2800}, rel=0.1)
    for targets in ([3], [4], [1, 3, 4]):
        assert mixed.with_choices(targets=targets).measure().targets == targets
    with pytest.raises(BratsError, match="up to 2 of each kind"):
        mixed.with_choices(targets=[1, 2, 3])


def test_a_cavity_counts_in_no_volume_and_no_diameter():
    found = measure(mask_with((4, (20, 20, 20)), (Label.CAVITY, (17, 17, 17))))
    assert found.volumes_ml["whole"] == pytest.approx(4 / 3 * np.pi * (20**3 - 17**3) / 1000, rel=0.02)
    assert found.cavity_ml == pytest.approx(4 / 3 * np.pi * 17**3 / 1000, rel=0.02)
    assert not found.lesions[0].is_measurable or found.lesions[0].product_mm2 < 500


def test_core_that_no_enhancement_surrounds_is_not_measured():
    assert measure(mask_with((1, (25, 20, 15)), (4, (7, 7, 7), (18, 0, 0)))).lesions[0].diameters_mm == pytest.approx(
        (14, 14), abs=1.2
    )


def test_a_glioma_that_does_not_enhance_is_measured_on_flair():
    found = measure(mask_with((2, (25, 15, 15)), (1, (9, 9, 9))))
    assert found.basis == "flair"
    assert found.lesions[0].diameters_mm == pytest.approx((50, 30), abs=1.2)


def test_three_targets_are_summed_and_the_user_can_change_them():
    mask = mask_with(*((4, (r, r, r), (x, 0, 0)) for r, x in ((10, -40), (9, -15), (8, 10), (7, 30), (2, 48))))
    assert measure(mask).targets == [1, 2, 3]
    assert measure(mask).sum_of_products_mm2 == pytest.approx(400 + 324 + 256, rel=0.08)
    assert measure(mask, targets=[4]).sum_of_products_mm2 == pytest.approx(196, rel=0.1)
    midline = Midline(np.zeros(3), np.array([1.0, 0, 0]), "the test")
    sides = [lesion["side"] for lesion in measure(mask, Context(midline)).as_json()["lesions"]]
    assert sides == ["right", "right", "left", "left", "left"]
    for targets in ([5], [1, 2, 3, 4]):
        with pytest.raises(BratsError, match="measurable lesions, which are: 1, 2, 3, 4"):
            measure(mask, targets=targets)


def test_the_side_is_the_brains_even_when_the_head_is_turned_and_off_centre(exam):
    motion = np.eye(4)
    motion[:3] = np.column_stack([Rotation.from_euler("z", -20, degrees=True).as_matrix(), (-60, 0, 0)])
    midline = Midline.of_brain(exam.moved(motion).anatomy)
    paramedian = mask_with((4, (4, 4, 4), (6, 45, 0)))
    assert measure(Grid.of(paramedian).moved(motion).place(paramedian), Context(midline)).side == "left"
    assert midline.leftward @ motion[:3, 0] > np.cos(np.radians(3))


def test_no_side_is_guessed_from_the_middle_of_an_image(exam):
    def off_centre(image):
        return sitk.ConstantPad(image, (0, 0, 0), (120, 0, 0))

    wide = replace(exam, labels=off_centre(exam.labels), original=off_centre(exam.original))
    assert wide.measure().side == "left"
    bare = measure(wide.labels).as_json()
    assert (bare["side"], bare["lesions"][0]["side"], bare["midline_from"]) == (None, None, None)


def test_the_command_takes_a_result_or_a_file_and_an_empty_mask(saved_result, clean, tmp_path):
    found = json.loads(command("measure", saved_result, "--json").stdout)
    assert (found["volumes_ml"], found["side"]) == (clean.summary()["volumes_ml"], "left")
    assert found["lesions"][0]["long_diameter_mm"] == pytest.approx(26, abs=3)
    sitk.WriteImage(clean.labels * 0, tmp_path / "empty.nii")
    assert json.loads(command("measure", tmp_path / "empty.nii", "--json").stdout)["lesions"] == []
    assert "target" in command("measure", saved_result).stdout
