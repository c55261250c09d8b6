"""Baid et al.'s own evaluation: one random split into training, validation and test patients."""

import numpy as np

from bratskit.survival.estimate_record import LONG_SURVIVAL_DAYS
from training.survival.cohort import Cohort
from training.survival.fitting import fit_model
from training.survival.recipes import PAPER
from training.survival.scoring import predict

_SHARES = {"training": 0.515, "validation": 0.147, "test": 0.338}


def score_paper_split(cohort: Cohort) -> dict[str, dict[str, float]]:
    """Accuracy, and relative error: the squared error in days over that of always giving the mean."""
    order = np.random.default_rng(0).permutation(len(cohort))
    parts = np.split(order, np.rint(np.cumsum(list(_SHARES.values()))[:-1] * len(cohort)).astype(int))
    model, scores = fit_model(PAPER, cohort[parts[0]]), {}
    for name, part in zip(_SHARES, parts, strict=True):
        patients = cohort[part[cohort.died[part]]]
        found = predict(model, patients)
        scores[name] = {
            "n": len(patients),
            "accuracy": round(
                float(np.mean((found["probability"] >= 0.5) == (patients.days >= LONG_SURVIVAL_DAYS))), 3
            ),
            "relative_error": round(float(np.mean((found["days"] - patients.days) ** 2) / patients.days.var()), 3),
        }
    return scores
