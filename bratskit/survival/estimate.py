"""One patient's estimate, with what it rests on."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from bratskit.base.choices import Estimator, Resection
from bratskit.base.errors import BratsError
from bratskit.segmentation.volumes import volumes_ml
from bratskit.survival import eligibility
from bratskit.survival.clinical_inputs import AGE, checked_covariates, clinical_inputs, fact_of, version_1_inputs
from bratskit.survival.distribution import SurvivalCurves
from bratskit.survival.estimate_record import TUMOR, Curves, Estimate, Influence, Outlook, SurvivalClass
from bratskit.survival.image_inputs import ImageSource, image_inputs, volume_inputs
from bratskit.survival.model import SurvivalModel, load_model
from bratskit.survival.patient import FINDING_NAMES, Idh, Mgmt, Patient

_GLIOBLASTOMA = "a newly diagnosed glioblastoma in an adult"
_CURVE_DAYS = np.arange(0, 1101, 20)
_DIGITS = 3
_JUST_UNDER_A_HALF = 0.499


def estimate_survival(
    mask: sitk.Image,
    age: float,
    resection: Resection | str = Resection.UNKNOWN,
    estimator: str | Path = Estimator.POOLED,
    images: ImageSource = None,
    *,
    mgmt: Mgmt | str = Mgmt.UNKNOWN,
    idh: Idh | str = Idh.UNKNOWN,
    covariates: Mapping[str, str | float] | None = None,
) -> dict[str, Any]:
    """One patient's survival from a bare mask, as plain data. `Exam.survival` gives the same as a record.

    Args:
        mask: The labels of a scan before surgery, on any grid.
        age: In years.
        resection: `gtr`, `str`, `biopsy` or `unknown`.
        estimator: `pooled`, `paper`, or the file of your own model.
        images: The aligned sequences, or a function that gives them. Only a model that uses texture needs them.
        mgmt: `methylated`, `unmethylated` or `unknown`.
        idh: `wildtype`, `mutant` or `unknown`.
        covariates: Further columns that your own model was fitted on, such as `{"Sex": "F"}`.

    Returns:
        The keys that docs/survival.md lists. `probability_long` is the chance of 300 days or more.

    Raises:
        BratsError: Saying why, for a patient unlike those that the model was fitted on.

    Example:
        >>> estimate = bratskit.estimate_survival(exam.labels, age=61, resection="gtr", mgmt="methylated")
        >>> estimate["probability_long"] > estimate["age_alone"]["probability_long"]
        True
    """
    findings: dict[str, Any] = {"resection": resection, "mgmt": mgmt, "idh": idh}
    patient = Patient(age, covariates=covariates or {}, **findings)
    return estimate_patient(mask, patient, estimator, images).as_json()


def estimate_patient(
    mask: sitk.Image, patient: Patient, estimator: str | Path = Estimator.POOLED, images: ImageSource = None
) -> Estimate:
    """The estimate as a record. The arguments and refusals are those of `estimate_survival`."""
    model = load_model(estimator)
    weighed = {name.casefold() for name in model.covariates}
    ignored_covariates = [name for name in patient.covariates if name.strip().casefold() not in weighed]
    patient = replace(patient, covariates=checked_covariates(patient.covariates, model.covariates))
    eligibility.check_age(patient.age)
    eligibility.check_findings(model, patient)
    eligibility.check_tumor(model, mask)
    tumor = volume_inputs(volumes_ml(mask)) | image_inputs(model.image_inputs, model.feature_settings, mask, images)
    row = _row(model, tumor, patient)
    eligibility.check_range(model, row[0])

    curves = model.curves(row)
    by_age = model.age_curves(row)
    outlook = _outlook(curves)
    low, high = curves.interval_days
    return Estimate(
        probability_long=outlook.probability_long,
        days=outlook.days,
        interval_days=(math.floor(low[0]), math.ceil(high[0])),
        three_class_probabilities=_class_probabilities(curves),
        age_alone=_outlook(by_age),
        influences=_influences(model, tumor, patient),
        patient=patient,
        assumptions=_assumptions(model, patient, row[0], ignored_covariates),
        model=model.card.get("name", "your own"),
        accuracy=model.card.get("accuracy_in_words", "This model's accuracy has not been measured."),
        curves=Curves(_CURVE_DAYS.tolist(), _alive(curves), _alive(by_age), _alive(model.cohort_curve())),
    )


def _row(model: SurvivalModel, tumor: dict[str, float], patient: Patient) -> np.ndarray:
    values = tumor | version_1_inputs(patient) | clinical_inputs(patient, model.covariates)
    if missing := [name for name in model.scorer.inputs if name not in values]:
        raise BratsError(f"The survival model needs {missing[0]}, which bratskit does not compute with its settings.")
    return np.array([[values[name] for name in model.scorer.inputs]])


def _alive(curves: SurvivalCurves) -> list[float]:
    # The cohort's curve begins at its first death, but everyone is alive on day 0.
    return [1.0, *curves.alive_at(_CURVE_DAYS[1:])[0].round(_DIGITS).tolist()]


def _outlook(curves: SurvivalCurves) -> Outlook:
    """Rounded so that neither the chance nor the median crosses the limit between the categories alone."""
    chance = round(float(curves.probability_long[0]), _DIGITS)
    outlook = Outlook(chance, math.floor(curves.quantile_days(0.5)[0]))
    if outlook.category is SurvivalClass.SHORT:
        return replace(outlook, probability_long=min(chance, _JUST_UNDER_A_HALF))
    return outlook


def _class_probabilities(curves: SurvivalCurves) -> dict[SurvivalClass, float]:
    past_short = _outlook(curves).probability_long
    past_mid = min(round(float(curves.class_probabilities[0, -1]), _DIGITS), past_short)
    return {
        SurvivalClass.SHORT: round(1 - past_short, _DIGITS),
        SurvivalClass.MID: round(past_short - past_mid, _DIGITS),
        SurvivalClass.LONG: past_mid,
    }


def _influences(model: SurvivalModel, tumor: dict[str, float], patient: Patient) -> list[Influence]:
    """The steps from age alone to the estimate: the tumor, then each known fact in turn. So they add up to it."""
    known = Patient(patient.age)
    stages = [(TUMOR, known)]
    for name, finding in patient.findings.items():
        change: dict[str, Any] = {name: finding}
        known = replace(known, **change)
        stages.append((name, known))
    for name, value in patient.covariates.items():
        known = replace(known, covariates={**known.covariates, name: value})
        stages.append((name, known))

    before = _outlook(model.age_curves(_row(model, tumor, patient))).probability_long
    influences = []
    for name, stage in stages:
        after = _outlook(model.curves(_row(model, tumor, stage))).probability_long
        if after != before:
            influences.append(Influence(name, round(after - before, _DIGITS)))
        before = after
    return influences


def _assumptions(model: SurvivalModel, patient: Patient, row: np.ndarray, ignored_covariates: list[str]) -> list[str]:
    assumptions = [model.card.get("assumes", _GLIOBLASTOMA), "a pre-operative scan", "days counted from surgery"]
    used = {fact_of(name) for name in model.scorer.inputs}
    unused = [FINDING_NAMES[name] for name in patient.findings if name not in used] + ignored_covariates
    if unused:
        assumptions.append(f"this model takes no account of {' or '.join(unused)}")
    unknown = [FINDING_NAMES[name] for name in patient.findings if name in used - patient.known_findings.keys()]
    unknown += [name for name in model.covariates if name not in patient.covariates]
    if unknown:
        assumptions.append(f"the cohort's average for what is not known ({', '.join(unknown)})")
    if patient.idh is Idh.MUTANT and "assumes" not in model.card:
        assumptions.append("grade 4, though an IDH-mutant tumor is now classed as an astrocytoma and few were seen")
    scaling = model.scorer.scaling
    for name, value, low, high in zip(model.scorer.inputs, row, scaling.low, scaling.high, strict=True):
        if name in (AGE, *model.covariates) and (value < low or value > high):
            assumptions.append(f"{name} {np.clip(value, low, high):g}, the nearest in the model's cohort")
    last_day = model.scale.days[-1]
    if np.isclose(model.curves(row[None]).interval_days[1][0], last_day):
        assumptions.append(f"no time past {last_day:.0f} days, where the cohort's curve ends, though some live longer")
    return assumptions
