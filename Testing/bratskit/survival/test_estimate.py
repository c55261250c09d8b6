import datetime
import json
import subprocess
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import SimpleITK as sitk

from bratskit import BratsError, estimate_survival
from bratskit.analysis.treatment import Treatment
from bratskit.base.choices import Estimator, Resection
from bratskit.survival.estimate import estimate_patient
from bratskit.survival.estimate_record import Estimate, Influence
from bratskit.survival.model import load_model, shipped_path
from bratskit.survival.patient import Idh, Mgmt, Patient
from bratskit.survival.plot import survival_svg
from bratskit.survival.shapes import shape_inputs
from bratskit.survival.wording import describe_estimate
from Testing.bratskit.survival.tumors import ring_tumor
from Testing.support.data import REPOSITORY
from Testing.support.dicom_writer import write_exam
from Testing.support.grids import ellipsoid, grid_of
from Testing.support.studies import command, refusal

VERSION_1 = Path(__file__).with_name("version_1_model.json")
TUMOR = ring_tumor()


def chance(mask=TUMOR, age=65, **facts):
    return estimate_survival(mask, age, **facts)["probability_long"]


def assert_agrees(estimate):
    classes = estimate["three_class_probabilities"]
    is_long = estimate["category"] == "long"
    assert is_long == (estimate["probability_long"] >= 0.5) == (estimate["days"] >= 300)
    assert is_long == (estimate["three_class"] != "short")
    assert (estimate["three_class"] == "long") == (estimate["days"] >= 450)
    assert classes["mid"] + classes["long"] == pytest.approx(estimate["probability_long"])
    assert sum(classes.values()) == pytest.approx(1)
    assert estimate["interval_days"][0] < estimate["days"] < estimate["interval_days"][1]
    on_curve = np.interp(300, estimate["curves"]["days"], estimate["curves"]["patient"])
    assert on_curve == pytest.approx(estimate["probability_long"], abs=0.0011)
    moved = sum(influence["probability_change"] for influence in estimate["influences"])
    assert estimate["age_alone"]["probability_long"] + moved == pytest.approx(estimate["probability_long"])


@pytest.mark.parametrize("estimator", [Estimator.POOLED, VERSION_1])
def test_all_outputs_agree_at_every_age_and_each_class_occurs(estimator):
    estimates = [estimate_survival(TUMOR, age, "str", estimator, mgmt="unmethylated") for age in range(24, 90, 3)]
    for estimate in estimates:
        assert_agrees(estimate)
    assert {estimate["three_class"] for estimate in estimates} == {"short", "mid", "long"}


def test_rounding_does_not_part_the_chance_from_the_days_at_the_limit():
    younger = 40
    older = 89
    for _ in range(16):
        age = (younger + older) / 2
        estimate = estimate_survival(TUMOR, age)
        assert_agrees(estimate)
        if estimate["category"] == "long":
            younger = age
        else:
            older = age
    assert estimate["days"] in (299, 300)


def test_the_papers_model_agrees_with_itself_and_says_what_it_ignores(clean):
    young, old = (estimate_survival(clean.labels, age, "gtr", "paper", clean.prepared.images()) for age in (40, 82))
    assert young["probability_long"] > old["probability_long"]
    assert_agrees(old)
    assert "this model takes no account of resection or MGMT or IDH" in old["assumptions"]


def test_each_finding_moves_the_chance_the_known_way_and_unknown_lies_between():
    for name, best_first in (
        ("resection", ["gtr", "unknown", "str", "biopsy"]),
        ("mgmt", ["methylated", "unknown", "unmethylated"]),
        ("idh", ["mutant", "unknown", "wildtype"]),
    ):
        chances = [chance(**{name: finding}) for finding in best_first]
        assert chances == sorted(set(chances), reverse=True)


def test_an_influence_is_what_knowing_that_finding_added():
    influences = estimate_survival(TUMOR, 65, "biopsy", mgmt="methylated")["influences"]
    assert [influence["input"] for influence in influences] == ["tumor", "resection", "mgmt"]
    assert influences[1]["probability_change"] == pytest.approx(chance(resection="biopsy") - chance())


def test_the_ends_of_the_curve_claim_no_more_than_the_cohort_shows():
    assert estimate_survival(TUMOR, 88, "biopsy")["curves"]["patient"][0] == 1
    young = estimate_survival(TUMOR, 25, "gtr", mgmt="methylated")
    assert "where the cohort's curve ends" in young["assumptions"][-1]
    assert "curve ends" not in estimate_survival(TUMOR, 80)["assumptions"][-1]


def test_a_ball_has_its_own_diameter_and_surface():
    grid = grid_of((90, 90, 40), (0.5, 0.5, 1.2))
    shapes = shape_inputs(grid.image(ellipsoid(grid, (20, 20, 20)) * np.uint8(4)))
    assert shapes["enhancing_long_diameter"] == pytest.approx(40, rel=0.03)
    assert shapes["enhancing_surface"] == pytest.approx(4 * np.pi * 20**2, rel=0.05)
    assert shapes["necrosis_surface"] == 0


@pytest.mark.parametrize(
    ("spacing", "degrees"), [((0.5, 0.5, 1.2), (0, 0, 0)), ((0.9, 0.9, 5), (15, 0, 8)), ((-1, 1, 1), (90, 0, 0))]
)
def test_the_chance_hardly_depends_on_the_masks_grid(spacing, degrees):
    assert chance(ring_tumor(spacing=spacing, degrees=degrees)) == pytest.approx(chance(), abs=0.02)


def scattered_specks():
    """Nearly 2 mL of enhancement in all, as a network may see in a low-grade glioma."""
    labels = np.full((50, 50, 50), 2, np.uint8)
    for z, y, x in product((5, 30), repeat=3):
        labels[z : z + 6, y : y + 6, x : x + 6] = 4
    return sitk.GetImageFromArray(labels)


@pytest.mark.parametrize(
    ("mask", "age", "cause"),
    [
        (TUMOR, 12, "adults"),
        (TUMOR, None, "age is not known"),
        (TUMOR * 0, 60, "no tumor"),
        (sitk.ChangeLabel(TUMOR, {4: 1}), 60, "no enhancing tumor"),
        (ring_tumor(radius_mm=4), 60, "measurable size"),
        (scattered_specks(), 60, "measurable size"),
        ((TUMOR > 0) * 5, 60, "no T1ce"),
        (sitk.ChangeLabel(TUMOR, {2: 0}), 60, "no edema"),
        (sitk.ChangeLabel(TUMOR, {1: 6}), 60, "cavity"),
        (ring_tumor(radius_mm=60, spacing=(3, 3, 3)), 60, "far outside"),
    ],
)
def test_a_patient_unlike_the_cohorts_gets_no_estimate_and_the_reason(mask, age, cause):
    with pytest.raises(BratsError, match=cause):
        estimate_survival(mask, age)


def test_a_scan_after_a_marked_surgery_gets_no_estimate_though_no_cavity_was_drawn(exam):
    operated = exam.with_work(treatment=Treatment(surgeries=(datetime.date(2020, 1, 7),)))
    assert replace(operated, date=datetime.date(2020, 1, 6)).survival(Patient(60)) == exam.survival(Patient(60))
    with pytest.raises(BratsError, match="follows a surgery"):
        replace(operated, date=datetime.date(2020, 1, 9)).survival(Patient(60))


def test_a_mistyped_or_unused_fact_does_not_pass_in_silence():
    with pytest.raises(BratsError, match="methylated, unmethylated, not 'meth'"):
        chance(mgmt="meth")
    assert "this model takes no account of Sex" in estimate_survival(TUMOR, 60, covariates={"Sex": "F"})["assumptions"]


def test_a_version_1_model_gives_the_chances_that_0_1_0_gave():
    patients = ((61, "unknown"), (61, "gtr"), (78, "biopsy"))
    assert [chance(age=age, resection=kind, estimator=VERSION_1) for age, kind in patients] == [0.588, 0.635, 0.202]


def test_an_estimate_survives_json_with_the_documented_keys():
    estimate = estimate_patient(TUMOR, Patient(61, Resection.SUBTOTAL, Mgmt.METHYLATED, Idh.WILDTYPE))
    stored = json.loads(json.dumps(estimate.as_json()))
    assert Estimate.from_json(stored) == estimate
    assert stored.keys() >= {
        *("category", "probability_long", "three_class", "three_class_probabilities", "days", "interval_days"),
        *("interval_coverage", "age_alone", "influences", "assumptions", "accuracy"),
    }


def test_the_words_lead_with_the_chance_and_the_plot_marks_it():
    estimate = estimate_patient(TUMOR, Patient(61, "gtr", "methylated"))
    words = describe_estimate(estimate)
    percent = f"{estimate.probability_long:.0%}"
    assert next(iter(words.items())) == ("Chance of living 300 days or more", percent)
    assert words["Patient"] == "61 years, gross total resection, MGMT methylated"
    assert "not known (IDH)" in words["Assumes"]
    assert all(term in words["Accuracy"] for term in ("sensitivity", "specificity", "age alone"))
    assert percent in ElementTree.fromstring(survival_svg(estimate)).itertext()


def test_the_words_give_months_and_say_which_way_each_fact_counts():
    estimate = estimate_patient(TUMOR, Patient(61, "str"))
    influences = [Influence("tumor", 0.004), Influence("resection", -0.071)]
    words = describe_estimate(replace(estimate, days=429, interval_days=(103, 1206), influences=influences), False)
    assert words["Median survival"] == "14 months (429 days); 80% of such patients live 3 to 40 months"
    assert (
        words["What moves that estimate"]
        == "the tumor raises it by 0.4 percentage points; subtotal resection lowers it by 7.1"
    )
    assert set(describe_estimate(estimate)) - set(words) == {"BraTS classes", "Category of the median"}


@pytest.mark.parametrize("estimator", list(Estimator))
def test_a_card_lists_every_input_and_none_tells_the_hospital(estimator):
    inputs = load_model(estimator).scorer.inputs
    card = shipped_path(estimator).with_suffix(".md").read_text("utf-8")
    assert all(f"`{name}`" in card for name in inputs)
    assert not any("unknown" in name for name in inputs)


@pytest.mark.parametrize("estimator", list(Estimator))
def test_every_estimate_quotes_its_cards_cross_validation_and_claims_no_other_hospital(estimator):
    facts = load_model(estimator).card
    words = facts["accuracy_in_words"]
    scores = next(iter(facts["tables"][0]["columns"].values()))
    figures = {name: value for name, (value, _low, _high) in scores["figures"].items()}
    assert facts["tables"][0]["title"] == "Cross-validated"
    assert words.startswith(f"In {scores['n']} patients of ")
    assert f"AUC was {figures['auc']:.2f}" in words
    assert f"{figures['age_auc']:.2f} for age alone" in words
    assert f"{figures['sensitivity']:.0%} of those who died" in words
    assert f"{figures['specificity']:.0%} of those who lived" in words
    assert "not fitted on" not in words
    card = shipped_path(estimator).with_suffix(".md").read_text("utf-8")
    assert words in card
    assert all(f"| {figures[name]:.3f} (" in card for name in ("c_index", "age_c_index", "cox_auc", "cox_c_index"))


def test_the_patient_and_the_wording_load_no_heavy_library():
    code = "import sys, bratskit.survival.wording, bratskit.survival.plot; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=REPOSITORY).returncode == 0


def test_a_damaged_model_is_refused(tmp_path):
    stored = json.loads(shipped_path(Estimator.POOLED).read_text())
    stored["scorer"]["networks"][0][0][0].pop()
    (tmp_path / "model.json").write_text(json.dumps(stored))
    with pytest.raises(BratsError, match="not a survival model"):
        load_model(tmp_path / "model.json")


def test_the_command_takes_the_age_from_dicom_or_asks_for_it(study_folder, saved_result, images, clean, tmp_path):
    estimate = json.loads(
        command(
            "survival", study_folder, "--segmentation", saved_result, "--age", 59, "--mgmt", "Methylated", "--json"
        ).stdout
    )
    assert estimate == estimate_survival(clean.labels, 59, mgmt="methylated")
    assert "--age" in refusal(command("survival", study_folder, "--segmentation", saved_result))
    write_exam(images, tmp_path)
    text = command("survival", tmp_path, "--device", "cpu", "--mgmt", "methylated").stdout
    assert all(
        words in text
        for words in (f"{estimate['probability_long']:.0%}", "pre-operative", "days counted from surgery", "age alone")
    )
