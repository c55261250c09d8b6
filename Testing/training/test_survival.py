import csv
import json
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

import bratskit
from bratskit import BratsError
from bratskit.base.choices import Estimator
from bratskit.survival.inputs import brats_table_inputs
from bratskit.survival.model import load_model
from Testing.support.data import DATA, REAL_CASE, needs_data
from Testing.support.studies import command, write_study
from training.cases import patient_of
from training.survival import own_cohort, public_cohorts
from training.survival.clinical import Patient, read_clinical
from training.survival.cohort import Cohort
from training.survival.fitting import fit_model
from training.survival.recipes import BEST, PAPER
from training.survival.scoring import cross_validate, predict, score

TABLES = DATA / "survival"


def made_up_cohort(n, noise_features=0, censored=0.0, seed=0):
    random = np.random.default_rng(seed)
    ages, sizes = random.uniform(30, 85, n), random.normal(size=n)
    days = np.exp(5.9 - 0.02 * (ages - 60) - 0.5 * sizes + random.normal(0, 0.5, n))
    seen_until = np.where(random.random(n) < censored, random.uniform(0, 700, n), np.inf)
    patients = {
        f"{i:04d}": Patient(ages[i], min(days[i], seen_until[i]), days[i] <= seen_until[i], "unknown") for i in range(n)
    }
    features = {
        f"{i:04d}": {"size": sizes[i]} | {f"noise{k}": random.normal() for k in range(noise_features)} for i in range(n)
    }
    return Cohort.join(patients, features)


def test_shuffled_outcomes_fall_to_chance_though_there_are_many_features_to_select_from():
    cohort = made_up_cohort(150, noise_features=300)
    assert score(cross_validate(PAPER, cohort, 1)[0], cohort)["auc"][0] > 0.65
    areas = []
    for seed in range(3):
        order = np.random.default_rng(seed).permutation(len(cohort))
        shuffled = replace(cohort, days=cohort.days[order], died=cohort.died[order])
        areas.append(score(cross_validate(PAPER, shuffled, 1)[0], shuffled)["auc"][0])
    assert np.mean(areas) == pytest.approx(0.5, abs=0.08)


def test_heavy_censoring_leaves_the_probabilities_and_the_interval_honest():
    model, fresh = fit_model(BEST, made_up_cohort(800, censored=0.7)), made_up_cohort(2000, seed=1)
    scores = score(predict(model, fresh), fresh)
    assert scores["interval_coverage"][0] == pytest.approx(0.8, abs=0.04)
    assert scores["auc_over_age"][1] > 0.05
    assert np.ptp(scores["calibration_predicted_observed"], axis=1).max() <= 0.07


@needs_data
def test_our_features_are_those_of_the_brats_table_on_the_same_images():
    mask = bratskit.load_mask(next(REAL_CASE.glob("*seg*")))
    ours = brats_table_inputs(bratskit.prepare(bratskit.load_study(REAL_CASE)).images(), mask)
    assert ours == pytest.approx(public_cohorts.brats_features(TABLES)["brats17_tcia_201_1"], rel=1e-4)


@needs_data
def test_our_volumes_are_those_of_the_tables_for_patients_with_both():
    table = {
        patient_of(name): public_cohorts.brats_volumes_ml(row)
        for name, row in public_cohorts.brats_features(TABLES).items()
    }
    table["ucsf-pdgm-0004"] = {"whole": public_cohorts.ucsf_whole_ml(TABLES)["ucsf-pdgm-004"]}
    packs = [path for path in DATA.glob("*/*.npz") if patient_of(path.stem) in table]
    assert len(packs) >= 29
    for path in packs:
        ours, theirs = (
            bratskit.volumes_ml(sitk.GetImageFromArray(np.load(path)["labels"])),
            table[patient_of(path.stem)],
        )
        assert {key: ours[key] for key in theirs} == pytest.approx(theirs, rel=1e-3), path.stem


@needs_data
def test_refitting_gives_the_shipped_pooled_model():
    cohort, shipped = public_cohorts.pooled_cohort(TABLES), load_model(Estimator.POOLED)
    refitted = predict(fit_model(BEST, cohort), cohort)["probability"]
    assert np.abs(refitted - predict(shipped, cohort)["probability"]).mean() < 0.01


@pytest.mark.parametrize("recipe", ["best", "paper"])
def test_a_model_fitted_on_a_users_tables_runs_in_the_product(study_folder, saved_result, tmp_path, recipe):
    command(
        "features", study_folder, "--segmentation", saved_result, "--normalize", "-o", tmp_path / "f.csv", check=True
    )
    with (tmp_path / "f.csv").open() as file:
        header, real = csv.reader(file)
    random = np.random.default_rng(0)
    with (tmp_path / "f.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [header, *([f"p{i}", *np.array(real[1:], float) * random.uniform(0.8, 1.2, 432)] for i in range(70))]
        )
    (tmp_path / "c.csv").write_text(
        "ID,Age,Days\n" + "".join(f"P{i},{20 + i},{900 - 11 * i + random.integers(99)}\n" for i in range(70))
    )
    arguments = ["--features", tmp_path / "f.csv", "--clinical", tmp_path / "c.csv", "--recipe", recipe, "--repeats", 1]
    done = command("survival", *arguments, "-o", tmp_path / "out", module="training")
    assert (done.returncode, done.stderr) == (0, "")
    assert sorted(path.suffix for path in (tmp_path / "out").iterdir()) == [".json", ".md", ".png"]
    done = command(
        "survival",
        study_folder,
        "--segmentation",
        saved_result,
        "--age",
        25,
        "--estimator",
        tmp_path / "out" / "survival.json",
        "--json",
    )
    assert json.loads(done.stdout)["category"] == "long"


def test_a_brats_folder_gives_its_cases_features(case, images, tmp_path):
    write_study(images | {"seg": case.truth}, tmp_path / "HGG" / "Brats18_X_1")
    (tmp_path / "survival_data.csv").write_text("BraTS18ID,Age,Survival,ResectionStatus\nBrats18_X_1,60.1,289,GTR\n")
    features, _ = own_cohort.folder_features(tmp_path, read_clinical(own_cohort.clinical_table_in(tmp_path)))
    assert np.expm1(own_cohort.as_volumes(features["brats18_x_1"])["edema_volume"]) == pytest.approx(
        bratskit.volumes_ml(case.truth)["edema"]
    )


@pytest.mark.parametrize(
    "text",
    [
        "ID,Age,Survival_days,Status,Resection\nA,61.5,1303,1,GTR\nB,48,200,0,\n",
        "\ufeffOur cohort;;\r\n\r\nPatient ID;AGE (years);OS;Vital status;EOR\r\n"
        " a ;61,5;1 303;Dead;gtr\r\n;;;;\r\nb;48;200;alive;n/a\r\n",
        "id\tage\tdays\tcensored\tresection\nA\t61.50\t1303.0\tFALSE\tGTR\nB\t48\t200\tTRUE\tunknown\nC\t\t5\tTRUE\t\n",
        "Brats20ID,Age,Survival_days,Extent_of_Resection\nA,61.5,1303,GTR\nB,48,ALIVE (200 days later),NA\n",
    ],
)
def test_clinical_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "c.csv").write_bytes(text.encode())
    assert read_clinical(tmp_path / "c.csv") == {
        "a": Patient(61.5, 1303, True, "gtr"),
        "b": Patient(48, 200, False, "unknown"),
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('ID,Age,Days\nA,60,"1,303"\n', "line 2: '1,303'.*thousands or a decimal"),
        ("ID,Age,Days\nA,60,5\na,61,6\n", "line 3.*also on line 2"),
        ("ID,Age,Days,Status\nA,60,5,2\n", "not 1, 0"),
        ("ID,Age,Days\nA,61,5,300\n", "more cells than the header"),
        ("ID,Age,Months\nA,60,5\n", "Survival_days"),
        ("ID,Age,Days\nMüller,60,5\n", "CSV UTF-8"),
    ],
)
def test_ambiguous_clinical_tables_name_the_cause(tmp_path, text, cause):
    (tmp_path / "c.csv").write_bytes(text.encode("cp1252"))
    with pytest.raises(BratsError, match=cause):
        read_clinical(tmp_path / "c.csv")
