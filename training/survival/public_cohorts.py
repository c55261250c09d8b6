"""The public BraTS 2017, UPENN-GBM and UCSF-PDGM tables, in the terms of our own inputs."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from bratskit.survival.clinical_inputs import AGE
from bratskit.survival.image_inputs import BRATS_TABLE_FEATURES, BRATS_TABLE_PAIRS, volume_inputs
from bratskit.survival.shapes import NO_SHAPE, named_shape
from training.survival.clinical import Record, read_clinical
from training.survival.cohort import Cohort
from training.survival.column_choices import ColumnChoices
from training.survival.headings import id_column, is_id_heading
from training.survival.own_features import Features
from training.survival.tables import Row, read_table

_BRATS_FILES = {"ed": "flair_edema", "ncr": "t1ce_necrosis", "et": "t1ce_enhancing"}
_BRATS_PARTS = {"necrosis": "t1ce_ncr", "edema": "flair_ed", "enhancing": "t1ce_et"}
_NAMES_IN_PYRADIOMICS_1 = {
    "VoxelVolume": "Volume",
    "AxisLength": "Axis",
    "JointAverage": "AverageIntensity",
    "JointEnergy": "Energy",
    "JointEntropy": "Entropy",
}
# Our surface over pyradiomics's mesh: the median for edema and enhancing tumor, in 29 patients who have both.
_SURFACE_OF_MESH = 0.89
_UPENN_PARTS = {"necrosis": "NC", "edema": "ED", "enhancing": "ET"}
_UPENN_SHAPE = ("EllipseDiameter_Axis-0", "EllipseDiameter_Axis-1", "EllipseDiameter_Axis-2", "Perimeter", "Roundness")
# Within all three of these, 55 of BraTS's 85 patients from Penn match one of UPENN-GBM, and 2 of the 65 others.
_SAME_AGE_YEARS = 1
_SAME_SURVIVAL_DAYS = 30
_SAME_LOG_VOLUME = 0.3
_VOLUMES = ["whole_volume", "enhancing_volume", "necrosis_volume", "edema_volume"]
# How BraTS names the patients of the University of Pennsylvania.
PENN_IN_BRATS = "CBICA"


def _rows(path: Path) -> dict[str, Row]:
    table = read_table(path, is_id_heading)
    return table.keyed_rows(id_column(table))


def _records(path: Path) -> dict[str, Record]:
    return read_clinical(path, ColumnChoices(covariates=[])).records


def _old_name(name: str) -> str:
    return next((name.replace(new, old) for new, old in _NAMES_IN_PYRADIOMICS_1.items() if new in name), name)


def brats_features(folder: Path) -> Features:
    """The radiomic features of the BraTS 2017 patients who have any."""
    features: Features = {}
    for sequence, region in BRATS_TABLE_PAIRS:
        for patient, row in _rows(folder / f"brats2017_pyradiomics_{_BRATS_FILES[region]}.csv.gz").items():
            values = {f"{sequence}_{region}_{name}": row.number(_old_name(name)) for name in BRATS_TABLE_FEATURES}
            features.setdefault(patient, {}).update(values)
    return {patient: row for patient, row in features.items() if not all(map(math.isnan, row.values()))}


def brats_shapes(features: dict[str, float]) -> dict[str, float]:
    """A patient's exact volumes, and the nearest to our shapes that the BraTS table gives.

    That table describes all of a part, where we describe its largest piece.
    """
    volumes_ml = {}
    shapes: dict[str, float] = {}
    for part, prefix in _BRATS_PARTS.items():
        volume = features[f"{prefix}_original_shape_VoxelVolume"]
        axes = [features[f"{prefix}_original_shape_{name}AxisLength"] for name in ("Least", "Minor", "Major")]
        surface = _SURFACE_OF_MESH * features[f"{prefix}_original_shape_SurfaceArea"]
        ball_diameter = math.cbrt(6 * volume / math.pi)
        diameters = [axis * ball_diameter / math.cbrt(math.prod(axes)) for axis in axes]
        shapes |= named_shape(part, (*diameters, surface, math.pi * ball_diameter**2 / surface))
        volumes_ml[part] = volume / 1000
    return volume_inputs(volumes_ml | {"whole": sum(volumes_ml.values())}) | shapes


def brats_cohort(folder: Path, features: Features) -> Cohort:
    """BraTS 2017 with these inputs. Its table has no resection, MGMT or IDH."""
    return Cohort.join(_records(folder / "brats2017_survival.csv"), features, {})


def upenn_shapes(folder: Path) -> Features:
    """The volumes and shapes of UPENN-GBM's scans before surgery, whose names end in 11, that enhance."""
    tables = {part: _rows(folder / f"upenn_captk_T1GD_{code}.csv.gz") for part, code in _UPENN_PARTS.items()}
    features = {}
    for patient in [name for name in tables["enhancing"] if name.endswith("_11")]:
        volumes_ml = dict.fromkeys(_UPENN_PARTS, 0.0)
        shapes: dict[str, float] = {}
        for part, code in _UPENN_PARTS.items():
            measures: tuple[float, ...] = NO_SHAPE
            if row := tables[part].get(patient):
                volumes_ml[part] = row.number(f"T1GD_{code}_Volumetric_Volume") / 1000
                measures = tuple(row.number(f"T1GD_{code}_Morphologic_{name}") for name in _UPENN_SHAPE)
            shapes |= named_shape(part, measures)
        features[patient] = volume_inputs(volumes_ml | {"whole": sum(volumes_ml.values())}) | shapes
    return features


def ucsf_volumes(folder: Path) -> Features:
    """UCSF-PDGM's table describes the whole tumor alone."""
    unknown_parts: dict[str, float | None] = dict.fromkeys(_UPENN_PARTS)
    return {
        patient: volume_inputs(unknown_parts | {"whole": row.number("original_shape_VoxelVolume") / 1000})
        for patient, row in _rows(folder / "ucsf_pyradiomics_t1ce_wt.csv.gz").items()
    }


def pooled_cohort(folder: Path) -> Cohort:
    """UPENN-GBM, with UCSF-PDGM's grade 4 tumors as auxiliary patients."""
    grades = {name: row.cells["WHO CNS Grade"] for name, row in _rows(folder / "ucsf_clinical.csv").items()}
    ucsf = {name: record for name, record in _records(folder / "ucsf_clinical.csv").items() if grades[name] == "4"}
    records = _records(folder / "upenn_clinical.csv") | ucsf
    cohort = Cohort.join(records, upenn_shapes(folder) | ucsf_volumes(folder), {})
    return replace(cohort, is_auxiliary=cohort.named_like("UCSF"))


def may_be_in_brats(pooled: Cohort, brats: Cohort) -> np.ndarray:
    """Who may be one of BraTS's patients from Penn under another name: alike in volumes, and in age or survival."""
    penn = brats[brats.named_like(PENN_IN_BRATS)]
    volume_gaps = np.abs(pooled.inputs(_VOLUMES)[:, None] - penn.inputs(_VOLUMES))
    same_volumes = (volume_gaps <= _SAME_LOG_VOLUME).all(2)
    same_age = np.abs(pooled.values(AGE)[:, None] - penn.values(AGE)) <= _SAME_AGE_YEARS
    same_survival = np.abs(pooled.days[:, None] - penn.days) <= _SAME_SURVIVAL_DAYS
    return np.asarray((same_volumes & (same_age | same_survival)).any(1))
