"""How far an estimate moves between a case's reference mask and the network's."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bratskit.base.errors import BratsError
from bratskit.segmentation.segmenter import Segmenter
from bratskit.survival.estimate import estimate_patient
from bratskit.survival.patient import Patient
from training.cases import Case, patient_of

_PATIENT = Patient(age=60)


@dataclass(frozen=True)
class MaskShift:
    """The change in the chance of 300 days or more, in the `n` cases that got an estimate from both masks."""

    n: int
    median: float
    largest: float
    mean_rise: float
    changed: int
    refused: int
    fitted_on: int


def mask_shifts(models: Mapping[Path, Iterable[str]], cases: list[Case]) -> dict[Path, MaskShift]:
    """For each model's file, which comes with the names of the patients that it was fitted on."""
    segmenter = Segmenter(trust_roles=True)
    chances: dict[Path, list[list[float]]] = {model: [] for model in models}
    for case in cases:
        result = segmenter.segment(case.study())
        masks = (case.truth(), result.labels)
        images = result.prepared.images()
        for model, pairs in chances.items():
            try:
                pairs.append([estimate_patient(mask, _PATIENT, model, images).probability_long for mask in masks])
            except BratsError:
                continue
    return {model: _summary(pairs, cases, models[model]) for model, pairs in chances.items() if pairs}


def _summary(pairs: list[list[float]], cases: list[Case], fitted_names: Iterable[str]) -> MaskShift:
    by_reference, by_network = np.transpose(pairs)
    moves = np.abs(by_reference - by_network)
    fitted_patients = {patient_of(name) for name in fitted_names}
    return MaskShift(
        n=len(pairs),
        median=float(np.median(moves)),
        largest=float(moves.max()),
        mean_rise=float(np.mean(by_network - by_reference)),
        changed=int(np.sum((by_reference >= 0.5) != (by_network >= 0.5))),
        refused=len(cases) - len(pairs),
        fitted_on=sum(case.patient in fitted_patients for case in cases),
    )
