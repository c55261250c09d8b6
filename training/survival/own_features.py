"""A researcher's radiomic features, from their table or from a BraTS folder."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.progress import track

from bratskit.base.errors import BratsError, Choice, Option
from bratskit.base.files import read_json
from bratskit.formats.feature_table import settings_path
from bratskit.preprocessing.prepare import prepare
from bratskit.radiomics.features import study_features
from bratskit.radiomics.settings import REGIONS, FeatureSettings
from bratskit.study.sequences import Sequence
from bratskit.survival.image_inputs import volume_inputs
from training.cases import find_cases
from training.survival.headings import id_column, is_id_heading
from training.survival.tables import patient_key, read_table

FEATURE_COLUMN = re.compile(rf"({'|'.join(Sequence)})_({'|'.join(REGIONS)})_.+")
# Intensities differ between scanners, so a model of them needs them scaled.
_FOLDER_SETTINGS: dict[str, Any] = {"normalize": True}
_RECORDED_SETTINGS = ("bin_width", "bin_count", "normalize", "params")

# Each study's values, by its `patient_key`.
Features = dict[str, dict[str, float]]


@dataclass(frozen=True)
class OwnFeatures:
    """`settings` give the same features for a new patient. They are assumed where a table came without its own."""

    by_study: Features
    settings: dict[str, Any]
    are_settings_assumed: bool = False


def table_features(path: Path) -> OwnFeatures:
    """The features in a table of `bratskit features`. A study with none, whose run failed, is left out."""
    table = read_table(path, is_id_heading)
    matches = [match for column in table.columns if (match := FEATURE_COLUMN.fullmatch(column))]
    if not matches:
        raise BratsError(f"{path} has no columns named as `bratskit features` names them.")
    by_study = {}
    for name, row in table.keyed_rows(id_column(table)).items():
        values = {match[0]: row.number(match[0]) for match in matches}
        if not all(map(math.isnan, values.values())):
            by_study[name] = values
    is_recorded = settings_path(path).exists()
    recorded = read_json(settings_path(path)) if is_recorded else {}
    settings = {key: recorded[key] for key in _RECORDED_SETTINGS if recorded.get(key)}
    settings["sequences"] = sorted({match[1] for match in matches})
    settings["regions"] = sorted({match[2] for match in matches})
    return OwnFeatures(by_study, settings, are_settings_assumed=not is_recorded)


def folder_features(folder: Path, wanted: Collection[str]) -> OwnFeatures:
    """The features of a folder's labelled cases, of those whose `patient_key` is `wanted`."""
    cases = [case for case in find_cases(folder) if patient_key(case.name) in wanted]
    by_study = {}
    for case in track(cases, "Features", transient=True):
        images = prepare(case.study(), trust_roles=True).images()
        by_study[patient_key(case.name)] = study_features(images, case.truth(), FeatureSettings(**_FOLDER_SETTINGS))
    return OwnFeatures(by_study, _FOLDER_SETTINGS)


def clinical_table_in(folder: Path) -> Path:
    """The survival table that comes with a BraTS download."""
    found = sorted(path for suffix in ("csv", "xlsx") for path in folder.glob(f"*[sS]urvival*.{suffix}"))
    if len(found) != 1:
        choice = Choice("clinical", "name the table", tuple(Option(str(path)) for path in found))
        raise BratsError(f"{folder} holds {len(found)} survival tables.", choice)
    return found[0]


def region_ml(features: dict[str, float], region: str) -> float | None:
    """A region's volume, or None if the features do not include it. An absent region's cell is empty."""
    for name, value in features.items():
        if name.endswith(f"_{region}_original_shape_VoxelVolume"):
            return 0.0 if math.isnan(value) else value / 1000
    return None


def as_volumes(features: dict[str, float]) -> dict[str, float]:
    """The inputs of the recipe `volumes`."""
    whole = region_ml(features, "wt")
    core = region_ml(features, "tc")
    enhancing = region_ml(features, "et")
    if whole is None or core is None or enhancing is None:
        raise BratsError("The recipe 'volumes' needs the VoxelVolume of the regions wt, tc and et.")
    parts = {"enhancing": enhancing, "necrosis": max(core - enhancing, 0), "edema": max(whole - core, 0)}
    return volume_inputs({"whole": whole} | parts)
