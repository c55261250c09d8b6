import json

import numpy as np
import pytest
import SimpleITK as sitk

from bratskit import BratsError, estimate_survival
from bratskit.base.choices import Estimator
from bratskit.survival.model import load_model, shipped_path
from Testing.support.dicom_writer import write_exam
from Testing.support.grids import ellipsoid, grid_of
from Testing.support.studies import command, refusal


@pytest.mark.parametrize("estimator", list(Estimator))
def test_the_parts_of_an_estimate_agree_and_age_matters(clean, estimator):
    young, old = (
        estimate_survival(clean.labels, age, estimator=estimator, images=clean.prepared.images()) for age in (40, 82)
    )
    assert young["probability_long"] > old["probability_long"]
    for estimate in (young, old):
        assert (estimate["category"] == "long") == (estimate["probability_long"] >= 0.5) == (estimate["days"] >= 300)
        assert estimate["interval_days"][0] < estimate["days"] < estimate["interval_days"][1]
        assert sum(estimate["three_class_probabilities"].values()) == pytest.approx(1, abs=0.002)
        assert np.interp(300, estimate["curves"]["days"], estimate["curves"]["patient"]) == pytest.approx(
            estimate["probability_long"], abs=0.002
        )
    assert {item["input"]: item["probability_change"] for item in old["influences"]}["age"] < 0


def test_a_fuller_resection_gives_a_better_estimate(clean):
    chances = [estimate_survival(clean.labels, 65, kind)["probability_long"] for kind in ("gtr", "str", "biopsy")]
    assert chances == sorted(set(chances), reverse=True)


def test_a_patient_unlike_the_cohorts_gets_no_estimate_and_the_reason(clean):
    grid = grid_of((100, 100, 100), (2, 2, 2))
    for mask, age, cause in (
        (clean.labels, 12, "adults"),
        (sitk.ChangeLabel(clean.labels, {4: 1}), 60, "no enhancing tumor"),
        ((clean.labels > 0) * 5, 60, "no T1ce"),
        (grid.image(ellipsoid(grid, (70, 70, 70)) * np.uint8(4)), 60, "enhancing_volume lie"),
    ):
        with pytest.raises(BratsError, match=cause):
            estimate_survival(mask, age)


def test_the_default_is_the_model_that_scores_better_on_brats():
    pooled, paper = (next(iter(load_model(estimator).card["scores"].values())) for estimator in Estimator)
    assert pooled["n"] == paper["n"]
    assert pooled["auc"][0] > paper["auc"][0]


def test_a_damaged_model_is_refused(tmp_path):
    stored = json.loads(shipped_path(Estimator.POOLED).read_text())
    stored["scorer"]["networks"][0][0][0].pop()
    (tmp_path / "model.json").write_text(json.dumps(stored))
    with pytest.raises(BratsError, match="not a survival model"):
        load_model(tmp_path / "model.json")


def test_the_command_takes_the_age_from_dicom_or_asks_for_it(study_folder, saved_result, images, clean, tmp_path):
    estimate = json.loads(
        command("survival", study_folder, "--segmentation", saved_result, "--age", 59, "--json").stdout
    )
    assert estimate == estimate_survival(clean.labels, 59)
    assert "--age" in refusal(command("survival", study_folder, "--segmentation", saved_result))
    write_exam(images, tmp_path)
    text = command("survival", tmp_path, "--device", "cpu").stdout
    assert all(
        words in text
        for words in (f"{estimate['probability_long']:.0%}", "pre-operative", "days counted from surgery", "Age alone")
    )
