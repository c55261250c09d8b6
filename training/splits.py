"""Seeded splits that keep each patient's scans on one side."""

from collections.abc import Iterable

import numpy as np

from bratskit.base.errors import BratsError
from training.cases import Case, patient_of


def unseen_cases(cases: list[Case], seen_cases: Iterable[str]) -> list[Case]:
    """The cases of patients who are not among those named."""
    seen_patients = set(map(patient_of, seen_cases))
    return [case for case in cases if case.patient not in seen_patients]


def split_cases(
    cases: list[Case],
    seed: int,
    validation_share: float,
    fold: tuple[int, int] | None = None,
    seen_cases: Iterable[str] = (),
) -> tuple[list[Case], list[Case]]:
    """Cases to fit on and cases to hold out.

    `fold` is (k, n): the k-th of n, counted from 1. A patient whom the starting weights have seen is never held out.
    Any share above zero holds out at least one patient, if that leaves another to fit on.
    """
    unseen = sorted({case.patient for case in unseen_cases(cases, seen_cases)})
    patients = np.random.default_rng(seed).permutation(unseen).tolist()
    if fold:
        held_out = set(patients[fold[0] - 1 :: fold[1]])
    else:
        least = 1 if validation_share and len({case.patient for case in cases}) > 1 else 0
        held_out = set(patients[: max(least, round(len(patients) * validation_share))])
    fitted_on = [case for case in cases if case.patient not in held_out]
    if not fitted_on:
        raise BratsError("The split leaves no patient to fit on.")
    return fitted_on, [case for case in cases if case.patient in held_out]
