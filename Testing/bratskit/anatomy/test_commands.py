import json
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

import bratskit
from bratskit.analysis.focus import tumor_focus
from bratskit.spatial.geometry import flip_ras_lps
from Testing.support.data import REAL_CASE, needs_data
from Testing.support.studies import array, command, refusal


def test_plan_assesses_a_path_and_writes_a_margin(saved_result, clean, tmp_path):
    target = flip_ras_lps(tumor_focus(clean.labels))
    arguments = ["plan", saved_result, "--entry", *(target + np.array([0, 0, 40])), "--target", *target]
    plan = json.loads(command(*arguments, "--json", "--margin", 5, "-o", tmp_path / "margin.nii.gz").stdout)
    assert plan["crosses"][-1]["label"] == "necrosis"
    assert {"vessels", "midline"} <= {clearance["structure"] for clearance in plan["clearances"]}
    assert plan["margin_ml"] == pytest.approx(array(sitk.ReadImage(tmp_path / "margin.nii.gz")).sum() / 1000, abs=0.05)
    assert "HITS “margin”" in command(*arguments, "--avoid", tmp_path / "margin.nii.gz").stdout
    assert "--entry and --target" in refusal(command(*arguments[:6]))


def test_a_suggested_entry_is_saved_as_the_plan(result_folder):
    found = json.loads(command("plan", result_folder, "--biopsy", 2, "--radius", 1.25, "--save", "--json").stdout)
    plan = bratskit.load_result(result_folder).work.plan
    assert flip_ras_lps(plan.entry) == pytest.approx(found["biopsy"]["entries"][1]["entry_ras_mm"], abs=0.01)
    assert (plan.radius_mm, found["crosses"][-1]["label"]) == (1.25, "enhancing")


@needs_data
def test_a_real_case_has_the_same_location_from_its_2_mm_image_as_from_its_sequences(tmp_path):
    exam = bratskit.Exam.from_study(REAL_CASE, bratskit.load_mask(next(REAL_CASE.glob("*_seg.nii*"))))
    full = exam.locate().as_json()
    bratskit.save_result(replace(exam, sequences={}, brain=None), tmp_path)
    small = json.loads(command("locate", tmp_path, "--json").stdout)
    for found in (full, small):
        assert (found["side"], found["lobe"], found["lesions"][0]["lobe"]) == ("left", "frontal", "frontal")
    assert small["distances_mm"] == pytest.approx(full["distances_mm"], abs=5)
