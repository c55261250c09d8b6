"""One patient's estimate, with what it rests on."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from bratskit.analysis.lesions import natural_basis
from bratskit.base.choices import Basis, Estimator, Resection
from bratskit.base.errors import BratsError, Choice
from bratskit.radiomics.features import study_features
from bratskit.radiomics.settings import FeatureSettings
from bratskit.segmentation.labels import require_parts
from bratskit.segmentation.volumes import volumes_ml
from bratskit.study.sequences import Sequence
from bratskit.survival import inputs
from bratskit.survival.distribution import Calibration, SurvivalCurves
from bratskit.survival.estimate_record import Curves, Estimate, Influence, Outlook, SurvivalClass
from bratskit.survival.inputs import RESECTION_PREFIX, ImageInputs
from bratskit.survival.model import SurvivalModel, load_model
from bratskit.survival.patient import Idh, Mgmt, Patient

ASSUMPTIONS = ("a newly diagnosed glioblastoma in an adult", "a pre-operative scan", "days counted from surgery")
_ADULT_YEARS = (18, 100)
# An input is far out where it lies beyond the cohort's range by this share of that range.
_FAR_OUT = 0.2
_TOLERATED_SHARE_FAR_OUT = 0.1
_CURVE_DAYS = np.arange(0, 1101, 20)
_INFLUENCES_SHOWN = 5

Images = Mapping[Sequence, sitk.Image]


def estimate_survival(
    mask: sitk.Image,
    age: float,
    resection: Resection | str = Resection.UNKNOWN,
    estimator: str | Path = Estimator.POOLED,
    images: Images | Callable[[], Images] | None = None,
    mgmt: Mgmt | str = Mgmt.UNKNOWN,
    idh: Idh | str = Idh.UNKNOWN,
) -> dict[str, Any]:
    """`estimate_patient` with plain values in and out."""
    facts: dict[str, Any] = {"resection": resection, "mgmt": mgmt, "idh": idh}
    return estimate_patient(mask, Patient(age, **facts), estimator, images).as_json()


def estimate_patient(
    mask: sitk.Image,
    patient: Patient,
    estimator: str | Path = Estimator.POOLED,
    images: Images | Callable[[], Images] | None = None,
) -> Estimate:
    """One patient's survival. The aligned `images` are needed only by a model that uses texture.

    Raises BratsError, saying why, for a patient unlike those that the model was fitted on.
    """
    model = load_model(estimator)
    age = patient.age
    resection = patient.resection
    if age is None:
        raise BratsError("No survival estimate: the patient's age is not known.", Choice("age", "give the age"))
    if not _ADULT_YEARS[0] <= age <= _ADULT_YEARS[1]:
        raise BratsError(f"No survival estimate: the models know adults of 18 to 100 years, and the age is {age:g}.")
    require_parts(sitk.GetArrayViewFromImage(mask), "A survival estimate")
    volumes = volumes_ml(mask)
    if natural_basis(volumes["enhancing"]) is Basis.FLAIR:
        raise BratsError(
            "No survival estimate: the mask has no enhancing tumor, and the models know only tumors that enhance."
        )
    values = inputs.clinical_inputs(age, resection) | inputs.volume_inputs(volumes) | _image_inputs(model, images, mask)
    if unknown := [name for name in model.scorer.inputs if name not in values]:
        raise BratsError(f"The survival model needs {unknown[0]}, which bratskit does not compute with its settings.")
    row = np.array([[values[name] for name in model.scorer.inputs]])
    _refuse_far_out(model, row[0])

    curves, by_age = model.curves(row), model.age_curves(row)
    cohort = SurvivalCurves(model.scale, Calibration(0, 0, 1), np.zeros(1))
    classes = curves.class_probabilities[0]
    uses_resection = any(name.startswith(RESECTION_PREFIX) for name in model.scorer.inputs)
    outlook = _outlook(curves)
    low, high = curves.interval_days
    shares_alive = [each.alive_at(_CURVE_DAYS)[0].round(3).tolist() for each in (curves, by_age, cohort)]
    return Estimate(
        probability_long=outlook.probability_long,
        days=outlook.days,
        interval_days=(round(low[0]), round(high[0])),
        three_class_probabilities=dict(zip(SurvivalClass, classes.round(3).tolist(), strict=True)),
        age_alone=_outlook(by_age),
        influences=[Influence(**item) for item in _influences(model, row)],
        patient=patient,
        assumptions=[
            *ASSUMPTIONS,
            f"resection: {resection}" if uses_resection else "this model takes no account of resection",
        ],
        model=model.card.get("name", "your own"),
        accuracy=model.card.get("accuracy_in_words", "This model's accuracy has not been measured."),
        curves=Curves(_CURVE_DAYS.tolist(), *shares_alive),
    )


def _image_inputs(
    model: SurvivalModel, images: Images | Callable[[], Images] | None, mask: sitk.Image
) -> dict[str, float]:
    if model.image_inputs is ImageInputs.NONE:
        return {}
    if images is None:
        raise BratsError("This survival model uses texture, and needs the study's images.")
    aligned = images() if callable(images) else images
    if model.image_inputs is ImageInputs.BRATS_TABLE:
        return inputs.brats_table_inputs(aligned, mask)
    return study_features(aligned, mask, FeatureSettings(**model.feature_settings))


def _refuse_far_out(model: SurvivalModel, row: np.ndarray) -> None:
    scaling = model.scorer.scaling
    margin = _FAR_OUT * (scaling.high - scaling.low)
    is_far = (row < scaling.low - margin) | (row > scaling.high + margin)
    if is_far.sum() > _TOLERATED_SHARE_FAR_OUT * len(row):
        names = [name for name, far in zip(model.scorer.inputs, is_far, strict=True) if far]
        raise BratsError(
            f"No survival estimate: {', '.join(names[:3])} lie(s) far outside the range of the model's cohort."
        )


def _outlook(curves: SurvivalCurves) -> Outlook:
    return Outlook(round(float(curves.probability_long[0]), 3), round(curves.quantile_days(0.5)[0]))


def _influences(model: SurvivalModel, row: np.ndarray) -> list[dict[str, Any]]:
    """How far each input moves the probability from what it would be with the cohort's typical value."""
    groups = ["resection" if name.startswith(RESECTION_PREFIX) else name for name in model.scorer.inputs]
    names = list(dict.fromkeys(groups))
    typical = np.where(np.array(groups) == "resection", 0, model.scorer.scaling.typical)
    altered = np.where(np.equal.outer(names, groups), typical, row)
    changes = (model.curves(row).probability_long - model.curves(altered).probability_long).round(3)
    largest = np.argsort(-np.abs(changes), kind="stable")[:_INFLUENCES_SHOWN]
    return [{"input": names[index], "probability_change": float(changes[index])} for index in largest if changes[index]]
