"""Patients with their inputs and outcomes, as arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from bratskit.base.errors import BratsError
from bratskit.survival.inputs import RESECTION_PREFIX, clinical_inputs
from training.survival.clinical import Patient

MIN_DEATHS = 30


@dataclass(frozen=True)
class Cohort:
    names: np.ndarray
    columns: list[str]
    rows: np.ndarray
    days: np.ndarray
    died: np.ndarray

    @classmethod
    def join(cls, patients: Mapping[str, Patient], features: Mapping[str, Mapping[str, float]]) -> "Cohort":
        names = sorted(set(patients) & set(features))
        chosen = [patients[name] for name in names]
        if (deaths := sum(patient.died for patient in chosen)) < MIN_DEATHS:
            raise BratsError(
                f"{len(names)} patient(s) have both features and an outcome, {deaths} of whom died; "
                f"at least {MIN_DEATHS} "
                "deaths are needed. Check that both tables name the patients alike."
            )
        rows = [
            clinical_inputs(p.age, p.resection) | dict(features[name]) for name, p in zip(names, chosen, strict=True)
        ]
        columns = list(dict.fromkeys(column for row in rows for column in row))
        values = np.array([[row.get(column, np.nan) for column in columns] for row in rows])
        return cls(
            np.array(names), columns, values, np.array([p.days for p in chosen]), np.array([p.died for p in chosen])
        )

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, which: np.ndarray) -> "Cohort":
        return Cohort(self.names[which], self.columns, self.rows[which], self.days[which], self.died[which])

    def inputs(self, columns: list[str]) -> np.ndarray:
        return self.rows[:, [self.columns.index(column) for column in columns]]

    def named_like(self, part: str) -> np.ndarray:
        return np.char.find(self.names, part) >= 0

    def before_surgery(self) -> "Cohort":
        """With the resection unknown."""
        return replace(self, rows=np.where(np.char.startswith(self.columns, RESECTION_PREFIX), 0, self.rows))

    def before_and_after_surgery(self) -> "Cohort":
        twice = self[np.tile(np.arange(len(self)), 2)]
        return replace(twice, rows=np.vstack([self.before_surgery().rows, self.rows]))
