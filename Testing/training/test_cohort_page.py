"""The commands of docs/cohort.md, in their order, on three synthetic studies."""

import csv
import json
import re

import numpy as np
import SimpleITK as sitk

import bratskit
from bratskit.formats.tables import write_csv
from bratskit.segmentation.weights import load_weights
from bratskit.study.synthetic import synthetic_case
from Testing.support.cohorts import run_line
from Testing.support.data import REPOSITORY
from Testing.support.studies import write_study

PAGE = (REPOSITORY / "docs" / "cohort.md").read_text("utf-8")
NAMES = ["P001", "P002", "P003"]


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_studies(folder):
    (folder / "truths").mkdir()
    for seed, name in enumerate(NAMES):
        case = synthetic_case(seed, 0.55, 12, (0.35, 0.1 * seed, 0.1))
        write_study(case.study.images, folder / "studies" / name)
        sitk.WriteImage(case.truth, folder / "truths" / f"{name}_seg.nii.gz")


def add_made_up_patients(folder):
    """Variations on the first study's features, and a clinical table that begins as the page's does."""
    rows = table(folder / "normalized.csv")
    assert [row["study"] for row in rows] == NAMES
    clinical = re.search(r"```text\n(ID,.*?)```", PAGE, re.DOTALL)[1].splitlines()
    random = np.random.default_rng(0)
    features = {column: float(value) for column, value in rows[0].items() if column != "study"}
    for number in range(4, 44):
        varied = {column: value * random.normal(1, 0.1) for column, value in features.items()}
        rows.append({"study": f"P{number:03}"} | varied)
        clinical.append(f"P{number:03},{35 + number},{random.integers(30, 700)},dead,{'FM'[number % 2]},")
    write_csv(folder / "normalized.csv", rows)
    (folder / "clinical.csv").write_text("\n".join(clinical))


def test_the_page_leads_from_studies_to_a_checked_table_a_network_and_a_survival_model(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    write_studies(tmp_path)
    printed = ""
    for block in re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL):
        for line in block.splitlines():
            if "training survival" in line:
                add_made_up_patients(tmp_path)
            printed += "".join(run_line(line.replace("--minutes 30", "--minutes 0.03"), capfd))

    rows = table(tmp_path / "cohort" / "cohort.csv")
    assert [row["status"] == "reviewed" for row in rows] == [True, True, False]
    assert all(f"`{column}`" in PAGE for column in rows[0])
    assert [row["plane"] for row in table(tmp_path / "sizes.csv")] == ["coronal"] * 3
    assert all(float(row["whole_dice"]) > 0.7 for row in table(tmp_path / "scores.csv"))

    assert "nobody has reviewed or corrected their masks: P003" in printed
    (held_out,) = json.loads((tmp_path / "tuned" / "run.json").read_text())["held_out"]
    assert [row["case"] for row in table(tmp_path / "tuned-scores" / "cases.csv")] == [held_out]
    tuned = load_weights(tmp_path / "tuned" / "weights.safetensors")
    assert list(bratskit.load_result("cohort/P003").run.weights_sha256.values()) == [tuned.sha256]

    assert "Column 'Sex': covariate" in printed
    assert len(table(tmp_path / "model" / "survival-predictions.csv")) == 42
    assert json.loads((tmp_path / "cohort" / "P001" / "survival.json").read_text())["model"] == "your own (best)"
