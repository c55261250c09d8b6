"""A patient's age, findings and covariates as a model's inputs, in fitting and in use alike.

A category has one input for each of its levels, named `name=level`. What is unknown is NaN, which a model
replaces by its cohort's mean: so a missing test says nothing about the patient, or about their hospital.
"""

import math
from collections.abc import Iterable, Mapping

from bratskit.base.errors import BratsError
from bratskit.survival.patient import FINDINGS, Patient

AGE = "age"
UNKNOWN = "unknown"
_SHORT_LEVELS = {"female": "f", "male": "m", "yes": "y", "no": "n"}

# Each covariate's levels, or none for a number.
Covariates = Mapping[str, list[str]]


def level_of(text: object) -> str:
    """One spelling for the ways in which people write a level."""
    level = " ".join(str(text).casefold().split())
    return _SHORT_LEVELS.get(level, level)


def fact_of(input_name: str) -> str:
    """The finding or covariate that an input stands for. Version 1 models say `resection_gtr`."""
    return "resection" if input_name.startswith("resection_") else input_name.rpartition("=")[0] or input_name


def clinical_inputs(patient: Patient, covariates: Covariates) -> dict[str, float]:
    """Every clinical input that a model with these covariates may ask for."""
    inputs = {AGE: math.nan if patient.age is None else patient.age}
    for name, finding in patient.findings.items():
        inputs |= _indicators(name, [level for level in FINDINGS[name] if level != UNKNOWN], finding)
    for name, levels in covariates.items():
        value = patient.covariates.get(name)
        if levels:
            inputs |= _indicators(name, levels, level_of(UNKNOWN if value is None else value))
        else:
            inputs[name] = math.nan if value is None else float(value)
    return inputs


def version_1_inputs(patient: Patient) -> dict[str, float]:
    """Version 1 models take an unknown resection as three zeros, and have a flag for one cohort's missing parts."""
    resection = {f"resection_{kind}": float(kind is patient.resection) for kind in FINDINGS["resection"]}
    return resection | {"parts_unknown": 0.0}


def checked_covariates(given: Mapping[str, str | float], covariates: Covariates) -> dict[str, str | float]:
    """Those of a patient's covariates that a model has, in its own spelling.

    The others may be meant for another model. But a mistyped name or level must not pass as unknown.
    """
    by_name = {typed.strip().casefold(): value for typed, value in given.items()}
    known_names = {name.casefold() for name in covariates}
    strangers = [typed for typed in given if typed.strip().casefold() not in known_names]
    if strangers and known_names - by_name.keys():
        raise BratsError(f"The survival model has no covariate '{strangers[0]}'. It has {', '.join(covariates)}.")
    checked = {}
    for name, levels in covariates.items():
        value = by_name.get(name.casefold(), UNKNOWN)
        if level_of(value) not in ("", UNKNOWN):
            checked[name] = _checked_value(name, value, levels)
    return checked


def _checked_value(name: str, value: str | float, levels: list[str]) -> str | float:
    if levels:
        if level_of(value) not in levels:
            raise BratsError(f"The survival model knows {name} as one of {', '.join(levels)}, not '{value}'.")
        return level_of(value)
    try:
        number = float(str(value).replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise BratsError(f"The survival model needs {name} as a number, not '{value}'.")
    return number


def _indicators(name: str, levels: Iterable[str], value: str) -> dict[str, float]:
    indicators = {f"{name}={level}": float(level == value) for level in levels}
    return indicators if any(indicators.values()) else dict.fromkeys(indicators, math.nan)
