"""The public BraTS 2017, UPENN-GBM and UCSF-PDGM tables, in the terms of our own inputs."""

import math
from dataclasses import replace
from pathlib import Path

from bratskit.survival.inputs import BRATS_TABLE_FEATURES, BRATS_TABLE_PAIRS, volume_inputs
from training.survival.clinical import ID_NAMES, keyed_rows, patients_of, read_clinical
from training.survival.cohort import Cohort
from training.survival.tables import Row, read_table

Features = dict[str, dict[str, float]]
_BRATS_FILES = {"ed": "flair_edema", "ncr": "t1ce_necrosis", "et": "t1ce_enhancing"}
_NAMES_IN_PYRADIOMICS_1 = {
    "VoxelVolume": "Volume",
    "AxisLength": "Axis",
    "JointAverage": "AverageIntensity",
    "JointEnergy": "Energy",
    "JointEntropy": "Entropy",
}


def _rows(path: Path) -> dict[str, Row]:
    return keyed_rows(read_table(path, ID_NAMES))


def _old_name(name: str) -> str:
    return next((name.replace(new, old) for new, old in _NAMES_IN_PYRADIOMICS_1.items() if new in name), name)


def brats_features(folder: Path) -> Features:
    features: Features = {}
    for sequence, region in BRATS_TABLE_PAIRS:
        for patient, row in _rows(folder / f"brats2017_pyradiomics_{_BRATS_FILES[region]}.csv.gz").items():
            values = {f"{sequence}_{region}_{name}": row.number(_old_name(name)) for name in BRATS_TABLE_FEATURES}
            features.setdefault(patient, {}).update(values)
    return {patient: row for patient, row in features.items() if not all(map(math.isnan, row.values()))}


def brats_volumes_ml(features: dict[str, float]) -> dict[str, float]:
    keys = {"edema": "flair_ed", "necrosis": "t1ce_ncr", "enhancing": "t1ce_et"}
    parts = {key: features[f"{prefix}_original_shape_VoxelVolume"] / 1000 for key, prefix in keys.items()}
    return parts | {"whole": sum(parts.values())}


def brats_cohorts(folder: Path) -> tuple[Cohort, Cohort]:
    """The same patients with radiomic features, and with volumes. Their resection is unknown."""
    patients, features = read_clinical(folder / "brats2017_survival.csv"), brats_features(folder)
    volumes = {patient: volume_inputs(brats_volumes_ml(row)) for patient, row in features.items()}
    return Cohort.join(patients, features), Cohort.join(patients, volumes)


def ucsf_whole_ml(folder: Path) -> dict[str, float]:
    rows = _rows(folder / "ucsf_pyradiomics_t1ce_wt.csv.gz")
    return {patient: row.number("original_shape_VoxelVolume") / 1000 for patient, row in rows.items()}


def pooled_cohort(folder: Path) -> Cohort:
    """UPENN-GBM's pre-operative scans that enhance, and UCSF-PDGM's grade 4 tumors."""
    parts = {}
    for key, label in (("edema", "ED"), ("necrosis", "NC"), ("enhancing", "ET")):
        rows = _rows(folder / f"upenn_captk_T1GD_{label}.csv.gz")
        parts[key] = {patient: row.number(f"T1GD_{label}_Volumetric_Volume") / 1000 for patient, row in rows.items()}
    features: Features = {}
    for patient in parts["enhancing"]:
        volumes = {key: by_patient.get(patient, 0.0) for key, by_patient in parts.items()}
        if patient.endswith("_11"):
            features[patient] = volume_inputs(volumes | {"whole": sum(volumes.values())})
    features |= {patient: volume_inputs({"whole": ml}) for patient, ml in ucsf_whole_ml(folder).items()}
    ucsf = read_table(folder / "ucsf_clinical.csv", ID_NAMES)
    ucsf = replace(ucsf, rows=[row for row in ucsf.rows if row.cells["WHO CNS Grade"] == "4"])
    return Cohort.join(read_clinical(folder / "upenn_clinical.csv") | patients_of(ucsf), features)
