"""Seeded splits that keep each patient's scans on one side."""

import numpy as np

from bratskit.base.errors import BratsError
from training.cases import Case


def split_cases(
    cases: list[Case], seed: int, validation_share: float, fold: tuple[int, int] | None = None
) -> tuple[list[Case], list[Case]]:
    """Cases to fit on and cases to hold out. `fold` is (k, n): the k-th of n, counted from 1."""
    patients = np.random.default_rng(seed).permutation(sorted({case.patient for case in cases})).tolist()
    held_out = set(patients[fold[0] - 1 :: fold[1]] if fold else patients[: round(len(patients) * validation_share)])
    if len(held_out) == len(patients):
        raise BratsError("The split leaves no patient to fit on.")
    return [c for c in cases if c.patient not in held_out], [c for c in cases if c.patient in held_out]
