import csv
import json
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from sklearn.metrics import recall_score, roc_auc_score

import bratskit
from bratskit import BratsError
from bratskit.survival.image_inputs import ImageInputs, image_inputs
from bratskit.survival.model import save_model
from bratskit.survival.patient import Patient
from Testing.bratskit.survival.tumors import ring_tumor
from Testing.support.data import REPOSITORY
from Testing.support.studies import command, refusal, write_study
from training.survival import own_features, own_model
from training.survival.clinical import ClinicalTable, Record, read_clinical
from training.survival.cohort import Cohort
from training.survival.cox import cox_weights
from training.survival.own_features import OwnFeatures
from training.survival.recipe_names import RecipeName
from training.survival.recipes import PAPER, SHRUNKEN
from training.survival.scoring import score
from training.survival.validation import Contenders, cross_validate


def made_up_cohort(n, noise_features=0, censored=0.0, seed=0):
    """Log-normal survival, which falls with age and with size."""
    random = np.random.default_rng(seed)
    ages = random.uniform(30, 85, n)
    sizes = random.normal(size=n)
    days = np.exp(5.9 - 0.02 * (ages - 60) - 0.5 * sizes + random.normal(0, 0.5, n))
    seen_until = np.where(random.random(n) < censored, random.uniform(0, 700, n), np.inf)
    records = {}
    features = {}
    for i in range(n):
        name = str(i)
        records[name] = Record(name, Patient(ages[i]), min(days[i], seen_until[i]), days[i] <= seen_until[i])
        features[name] = {"size": sizes[i]} | {f"noise{k}": random.normal() for k in range(noise_features)}
    return Cohort.join(records, features, {})


def cross_validated_auc(recipe, cohort):
    quick = replace(recipe, shrinkages=recipe.shrinkages[-2:-1], networks=1)
    return score(cross_validate(quick, cohort, 1).as_recorded, cohort).figures["auc"].value


@pytest.mark.parametrize("recipe", [PAPER, SHRUNKEN], ids=["paper", "shrunken"])
def test_shuffled_outcomes_fall_to_chance_though_there_are_many_features(recipe):
    cohort = made_up_cohort(150, noise_features=150)
    assert cross_validated_auc(recipe, cohort) > 0.62
    areas = []
    for seed in range(2):
        order = np.random.default_rng(seed).permutation(len(cohort))
        areas.append(cross_validated_auc(recipe, replace(cohort, days=cohort.days[order], died=cohort.died[order])))
    assert np.mean(areas) == pytest.approx(0.5, abs=0.09)


@pytest.fixture(scope="module")
def fitted_under_censoring():
    return Contenders.fit(SHRUNKEN, made_up_cohort(800, censored=0.7))


def test_heavy_censoring_leaves_the_probabilities_and_the_interval_honest(fitted_under_censoring):
    fresh = made_up_cohort(1200, seed=1)
    scores = score(fitted_under_censoring.predict(fresh), fresh)
    assert scores.figures["interval_coverage"].value == pytest.approx(0.8, abs=0.04)
    assert scores.figures["auc_over_age"].low > 0.05
    assert np.ptp(scores.calibration, axis=1).max() <= 0.08


def test_the_scores_are_those_of_their_definitions(fitted_under_censoring):
    fresh = made_up_cohort(120, censored=0.5, seed=2)
    predictions = fitted_under_censoring.predict(fresh)
    figures = {name: figure.value for name, figure in score(predictions, fresh).figures.items()}
    chances = predictions.chance[0]
    known = fresh.died | (fresh.days >= 300)
    is_short = fresh.days[known] < 300
    pairs = [(i, j) for i in np.flatnonzero(fresh.died) for j in np.flatnonzero(fresh.days > fresh.days[i])]
    expected = {
        "auc": roc_auc_score(is_short, -chances[known]),
        "cox_auc": roc_auc_score(is_short, -predictions.cox_score[0, known]),
        "sensitivity": recall_score(is_short, chances[known] < 0.5),
        "specificity": recall_score(~is_short, chances[known] >= 0.5),
        "c_index": np.mean([chances[i] < chances[j] for i, j in pairs]),
    }
    assert {name: figures[name] for name in expected} == pytest.approx(expected, abs=0.001)
    assert figures["cox_auc"] > figures["age_auc"]


def test_the_cox_model_recovers_known_hazard_ratios_across_two_hospitals():
    random = np.random.default_rng(0)
    cohort = made_up_cohort(1500)
    is_auxiliary = random.random(len(cohort)) < 0.5
    rows = random.normal(size=(len(cohort), 2))
    rows[is_auxiliary, 0] += 1
    days = random.exponential(np.where(is_auxiliary, 2000, 400) * np.exp(-rows @ [0.7, -0.4]))
    seen_until = random.uniform(0, 1500, len(cohort))
    cohort = replace(cohort, days=np.minimum(days, seen_until), died=days <= seen_until, is_auxiliary=is_auxiliary)
    assert cox_weights(rows, cohort, ridge=0) == pytest.approx([0.7, -0.4], abs=0.08)


def volume_tables(covariates_of, covariates, days_of=lambda days: days, enhancing_mm3=9000):
    cohort = made_up_cohort(60)
    records = {}
    features = {}
    for name, age, days in zip(cohort.names, cohort.values("age"), cohort.days, strict=True):
        patient = Patient(age, "gtr" if days > 250 else "str", covariates=covariates_of(days))
        records[name] = Record(name, patient, days_of(days), True)
        volumes = {"wt": 30_000 + 700 * int(name), "tc": 10_000 + 100 * int(name), "et": enhancing_mm3}
        features[name] = {f"t1ce_{region}_original_shape_VoxelVolume": mm3 for region, mm3 in volumes.items()}
    return ClinicalTable(records, covariates, {}, []), OwnFeatures(features, {})


def test_an_outcome_under_an_innocent_heading_is_refused():
    tables = volume_tables(lambda days: {"Score": days / 30}, {"Score": []})
    with pytest.raises(BratsError, match="'Score' nearly repeats the survival time"):
        own_model.own_cohort(*tables, RecipeName.BEST)


def test_names_that_a_spreadsheet_turned_into_numbers_match_and_the_unmatched_are_shown(tmp_path):
    features = [f"{number:03},{1000 * number}" for number in range(1, 41)]
    (tmp_path / "f.csv").write_text("\n".join(["study,t1ce_wt_original_shape_VoxelVolume", *features]))
    outcomes = [f"{number},{40 + number},{15 * number}" for number in range(1, 42)]
    (tmp_path / "c.csv").write_text("\n".join(["ID,Age,Survival_days", *outcomes]))
    tables = read_clinical(tmp_path / "c.csv"), own_features.table_features(tmp_path / "f.csv")
    cohort = own_model.own_cohort(*tables, RecipeName.BEST)
    assert len(cohort) == 40
    unmatched = "Left out 1 row(s) whose name is not in the feature table, on line(s) 42."
    assert unmatched in own_model.account(*tables, cohort)


def test_months_under_a_heading_of_days_are_refused():
    tables = volume_tables(lambda days: {}, {}, days_of=lambda days: days / 30)
    with pytest.raises(BratsError, match="another unit"):
        own_model.own_cohort(*tables, RecipeName.BEST)


def test_a_model_answers_for_the_kinds_of_patient_that_its_cohort_had(tmp_path):
    tables = volume_tables(lambda days: {}, {}, enhancing_mm3=np.nan)
    cohort = own_model.own_cohort(*tables, RecipeName.VOLUMES)
    save_model(own_model.fit_own(cohort, *tables, RecipeName.VOLUMES, 1).model, tmp_path / "model.json")
    tumor = ring_tumor()
    tumor[tumor == 4] = 1
    chances = [bratskit.estimate_survival(tumor, 60, kind, tmp_path / "model.json") for kind in ("gtr", "str")]
    assert chances[0]["probability_long"] > chances[1]["probability_long"] + 0.2
    with pytest.raises(BratsError, match="no patient whose resection was biopsy"):
        bratskit.estimate_survival(tumor, 60, "biopsy", tmp_path / "model.json")


def write_own_tables(folder, study_folder, saved_result):
    """90 variations on one study. Women live longer, and so do those with high values of the features."""
    table = folder / "features.csv"
    command("features", study_folder, "--segmentation", saved_result, "--normalize", "-o", table, check=True)
    with table.open() as file:
        header, real = csv.reader(file)
    random = np.random.default_rng(0)
    workbook = openpyxl.Workbook()
    workbook.active.append(["Patient ID", "Name", "Age", "OS", "Censor", "Sex", "MGMT"])
    with table.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        for i in range(90):
            texture = random.normal()
            writer.writerow([f"p{i}", *np.array(real[1:], float) * random.normal(1 + 0.1 * texture, 0.03, 432)])
            months = 10 * np.exp(0.6 * texture + 0.8 * (i % 2 - 0.5) + random.normal(0, 0.2))
            mgmt = random.choice(["methylated", "unmethylated", ""])
            workbook.active.append([f"P{i}", f"Doe{i}", 40 + i % 41, months, int(i % 9 > 0), "MF"[i % 2], str(mgmt)])
    workbook.save(folder / "clinical.xlsx")


@pytest.fixture(scope="module")
def manual_run(study_folder, saved_result, tmp_path_factory):
    """The folder in which the manual's commands ran, and what each printed."""
    folder = tmp_path_factory.mktemp("survival")
    write_own_tables(folder, study_folder, saved_result)
    shutil.copytree(study_folder, folder / "study")
    shutil.copytree(saved_result, folder / "result")
    (block,) = re.findall(r"```sh\n(.*?)```", (REPOSITORY / "docs" / "survival.md").read_text("utf-8"), re.DOTALL)
    printed = []
    for line in block.replace("\\\n", "").splitlines():
        arguments = shlex.split(line.removeprefix("python -m "))
        done = subprocess.run([sys.executable, "-m", *arguments], cwd=folder, capture_output=True, encoding="utf-8")
        assert (done.returncode, done.stderr) == (0, ""), line
        printed.append(done.stdout)
    return folder, printed


def test_the_manuals_commands_account_for_each_column_and_use_the_radiomics(manual_run):
    folder, (fitting, estimate) = manual_run
    assert "Column 'OS': survival, in months." in fitting
    assert "Column 'Name': left out" in fitting
    assert "80 died and 10 are censored" in fitting
    stored = (folder / "model" / "survival.json").read_text()
    assert "Doe" not in stored
    assert {"Sex=f", "mgmt=methylated", "t1ce_et_original_glcm_Contrast"} <= set(json.loads(stored)["scorer"]["inputs"])
    assert "Patient: 60 years, MGMT methylated, Sex f" in estimate
    assert "In 90 patients of its own cohort" in estimate


def test_out_of_fold_predictions_part_the_risk_groups(manual_run):
    model = manual_run[0] / "model"
    with (model / "survival-predictions.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {row["study"] for row in rows} == {f"P{i}" for i in range(90)}
    medians = [
        np.median([float(row["survival_days"]) for row in rows if row["risk_group"] == risk])
        for risk in ("high", "middle", "low")
    ]
    assert 1.3 * medians[0] < medians[1] < medians[2] / 1.3
    assert (model / "survival-kaplan-meier.png").read_bytes().startswith(b"\x89PNG")


def test_a_covariate_counts_in_the_product_as_it_did_in_the_cohort(manual_run, clean):
    def chance(**covariates):
        model = manual_run[0] / "model" / "survival.json"
        images = clean.prepared.images()
        return bratskit.estimate_survival(clean.labels, 60, "unknown", model, images, covariates=covariates)

    assert chance(sex="Female")["probability_long"] > chance()["probability_long"] + 0.1
    assert chance(Sex="M")["influences"][-1]["probability_change"] < -0.1
    with pytest.raises(BratsError, match="one of f, m, not 'woman'"):
        chance(Sex="woman")
    with pytest.raises(BratsError, match="no covariate 'Gender'"):
        chance(Gender="F")


def test_a_second_run_does_not_replace_the_model_unasked(manual_run):
    folder = manual_run[0]
    tables = ["--features", folder / "features.csv", "--clinical", folder / "clinical.xlsx"]
    assert "--overwrite" in refusal(command("survival", *tables, "-o", folder / "model", module="training"))
    assert "--time-unit" in refusal(command("survival", *tables, "-o", folder / "other", module="training"))
    assert not (folder / "other").exists()


def test_a_model_of_the_papers_recipe_runs_in_the_product(manual_run, clean, tmp_path):
    folder = manual_run[0]
    tables = ["--features", folder / "features.csv", "--clinical", folder / "clinical.xlsx"]
    options = ["--time-unit", "months", "--dead-value", 1, "--recipe", "paper", "--repeats", 1]
    done = command("survival", *tables, *options, "-o", tmp_path, module="training")
    assert (done.returncode, done.stderr) == (0, "")
    assert "Column 'Sex': left out, since the recipe takes only the age." in done.stdout
    images = clean.prepared.images()
    estimate = bratskit.estimate_survival(clean.labels, 60, "unknown", tmp_path / "survival.json", images)
    # The study is the middle one of its cohort, whose median is 10 months.
    assert 200 < estimate["days"] < 450


def test_a_table_made_with_a_parameter_file_gives_a_new_patient_the_same_features(
    study_folder, saved_result, clean, tmp_path
):
    pytest.importorskip("radiomics")
    (tmp_path / "params.yaml").write_text("setting: {binWidth: 7}\nfeatureClass: {firstorder: [Entropy]}\n")
    options = ["--segmentation", saved_result, "--params", tmp_path / "params.yaml", "-o", tmp_path / "f.csv"]
    command("features", study_folder, *options, check=True)
    (tmp_path / "params.yaml").unlink()
    table = own_features.table_features(tmp_path / "f.csv")
    (row,) = table.by_study.values()
    again = image_inputs(ImageInputs.FEATURES, table.settings, clean.labels, clean.prepared.images())
    assert again == pytest.approx(row, rel=1e-3)


def test_a_brats_folder_gives_its_cases_features(case, images, tmp_path):
    write_study(images | {"seg": case.truth}, tmp_path / "HGG" / "Brats18_X_1")
    (tmp_path / "survival_data.csv").write_text("BraTS18ID,Age,Survival,ResectionStatus\nBrats18_X_1,60.1,889,GTR\n")
    clinical = read_clinical(own_features.clinical_table_in(tmp_path))
    features = own_features.folder_features(tmp_path, clinical.records).by_study["brats18_x_1"]
    edema_ml = np.expm1(own_features.as_volumes(features)["edema_volume"])
    assert edema_ml == pytest.approx(bratskit.volumes_ml(case.truth)["edema"])
