"""`evaluate` and `measure` with many cases."""

import csv
import json
import shutil

import pytest
import SimpleITK as sitk

from bratskit.cohort.scoring import masks_by_case
from Testing.support.cohorts import add_copy, erase_edema, run_here


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["a.nii.gz", "b.mha", "notes.txt", "._a.nii.gz"], {"a": ["a.nii.gz"], "b": ["b.mha"]}),
        (["a_seg.nii", "a_t1.nii", "b.seg.nrrd", "b_t1.nii"], {"a": ["a_seg.nii"], "b": ["b.seg.nrrd"]}),
        (["a/a-seg.nii", "a/a-t1c.nii", "b/seg.nii", "c/t1.nii"], {"a": ["a-seg.nii"], "b": ["seg.nii"]}),
        (["a.nii", "b.nii", "c_seg.nii"], {"a": ["a.nii"], "b": ["b.nii"], "c": ["c_seg.nii"]}),
        (["x_seg.nii", "x_flair.nii"], {"x": ["x_seg.nii"]}),
        (["a.nii", "a.nrrd"], {"a": ["a.nii", "a.nrrd"]}),
    ],
)
def test_masks_are_found_by_their_cases_names(tmp_path, files, expected):
    for name in files:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert {name: [mask.name for mask in masks] for name, masks in masks_by_case([tmp_path]).items()} == expected


def test_evaluate_pairs_a_cohort_with_its_truths_by_name(cohort, exam, tmp_path, capfd):
    erase_edema(add_copy(cohort / "case", cohort, "a"))
    add_copy(cohort / "case", cohort, "unlabelled")
    truths = tmp_path / "truths"
    for name in ("a", "case", "never run"):
        (truths / name).mkdir(parents=True)
        sitk.WriteImage(exam.labels, truths / name / f"{name}_seg.nii.gz")
    assert run_here("evaluate", cohort, truths, "--json", "-o", tmp_path / "scores.csv") == 1
    printed = capfd.readouterr()
    assert "error: unlabelled: It has 0 truths" in printed.err
    assert "no prediction: never run" in printed.err

    volumes = exam.volumes_ml
    without_edema = 2 * volumes["core"] / (volumes["core"] + volumes["whole"])
    scores = json.loads(printed.out)
    assert {case["study"]: case["whole"]["dice"] for case in scores["cases"]} == pytest.approx(
        {"a": without_edema, "case": 1}
    )
    assert scores["mean"]["whole"]["n"] == 2
    assert scores["mean"]["whole"]["dice"] == pytest.approx((1 + without_edema) / 2)
    rows = list(csv.DictReader((tmp_path / "scores.csv").read_text().splitlines()))
    assert [(row["study"], row["core_dice"]) for row in rows] == [("a", "1.0"), ("case", "1.0")]

    assert run_here("evaluate", cohort / "a", cohort / "case", truths) == 0
    assert "mean of 2" in capfd.readouterr().out
    assert run_here("evaluate", cohort, truths / "a" / "a_seg.nii.gz") == 1
    assert "is one mask" in capfd.readouterr().err


def test_measure_takes_a_cohort_and_bare_masks_and_goes_on_past_a_bad_one(cohort, exam, tmp_path, capfd):
    erase_edema(add_copy(cohort / "case", cohort, "a"))
    bare = shutil.copy(cohort / "case" / "segmentation.nii.gz", tmp_path / "bare.nii.gz")
    assert run_here("measure", cohort, tmp_path / "missing", bare, "--json", "-o", tmp_path / "sizes.csv") == 1
    printed = capfd.readouterr()
    assert "error: missing: " in printed.err
    cases = json.loads(printed.out)["cases"]
    assert [(case["study"], case["side"]) for case in cases] == [("a", "left"), ("case", "left"), ("bare", None)]
    rows = list(csv.DictReader((tmp_path / "sizes.csv").read_text().splitlines()))
    edema = exam.volumes_ml["edema"]
    assert [float(row["edema_ml"]) for row in rows] == [0, edema, edema]
    assert float(rows[1]["sum_of_products_mm2"]) == exam.measure().sum_of_products_mm2
