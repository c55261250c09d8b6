"""A cohort from a user's feature table, or from a BraTS folder."""

import math
import re
from pathlib import Path
from typing import Any

from rich.progress import track

from bratskit.base.errors import BratsError
from bratskit.base.files import read_json
from bratskit.formats.feature_table import settings_path
from bratskit.preprocessing.prepare import prepare
from bratskit.radiomics.features import study_features
from bratskit.radiomics.settings import REGIONS, FeatureSettings
from bratskit.study.sequences import Sequence
from bratskit.survival.inputs import volume_inputs
from training.cases import find_cases
from training.survival.clinical import ID_NAMES, Patient, keyed_rows
from training.survival.public_cohorts import Features
from training.survival.tables import read_table

_FEATURE_COLUMN = re.compile(rf"({'|'.join(Sequence)})_({'|'.join(REGIONS)})_.+")
# Intensities differ between scanners, so a model of them needs them scaled.
_FOLDER_SETTINGS: dict[str, Any] = {"normalize": True}


def table_features(path: Path) -> tuple[Features, dict[str, Any]]:
    """The features in a table of `bratskit features`, and the settings that give the same for a new patient."""
    table = read_table(path, ID_NAMES)
    matches = [match for column in table.columns if (match := _FEATURE_COLUMN.fullmatch(column))]
    if not matches:
        raise BratsError(f"{path} has no columns named as `bratskit features` names them.")
    features = {name: {match[0]: row.number(match[0]) for match in matches} for name, row in keyed_rows(table).items()}
    recorded = read_json(settings_path(path)) if settings_path(path).exists() else {}
    settings = {key: recorded[key] for key in ("bin_width", "bin_count", "normalize") if recorded.get(key)}
    return features, settings | {
        "sequences": sorted({m[1] for m in matches}),
        "regions": sorted({m[2] for m in matches}),
    }


def folder_features(folder: Path, patients: dict[str, Patient]) -> tuple[Features, dict[str, Any]]:
    features = {}
    for case in track(
        [case for case in find_cases(folder) if case.name.casefold() in patients], "Features", transient=True
    ):
        images = prepare(case.study(), trust_roles=True).images()
        features[case.name.casefold()] = study_features(images, case.truth(), FeatureSettings(**_FOLDER_SETTINGS))
    return features, _FOLDER_SETTINGS


def clinical_table_in(folder: Path) -> Path:
    found = sorted(folder.glob("*[sS]urvival*.csv"))
    if len(found) != 1:
        raise BratsError(f"{folder} holds {len(found)} survival tables. Name the one to use with --clinical.")
    return found[0]


def as_volumes(features: dict[str, float]) -> dict[str, float]:
    """The inputs of the `best` recipe."""

    def ml(region: str) -> float:
        values = [value for name, value in features.items() if name.endswith(f"_{region}_original_shape_VoxelVolume")]
        if not values:
            raise BratsError("The recipe 'best' needs the VoxelVolume of the regions wt, tc and et.")
        return 0.0 if math.isnan(values[0]) else values[0] / 1000

    whole, core, enhancing = map(ml, ("wt", "tc", "et"))
    return volume_inputs({"whole": whole, "enhancing": enhancing, "necrosis": core - enhancing, "edema": whole - core})
