"""Patients with their inputs and outcomes, as arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bratskit.survival.clinical_inputs import Covariates, clinical_inputs, fact_of
from bratskit.survival.estimate_record import LONG_SURVIVAL_DAYS
from bratskit.survival.patient import FINDINGS, Patient
from training.survival.clinical import Record


@dataclass(frozen=True)
class Cohort:
    """Each array has a row for each patient.

    Attributes:
        columns: The names of the inputs in `rows`: the `clinical` ones, then those from the images.
        is_auxiliary: Marks patients of a second hospital, whose table lacks most inputs from the images. They help
            to weigh the clinical inputs, but the survival curve and its calibration do not rest on them.
    """

    names: np.ndarray
    columns: list[str]
    clinical: list[str]
    rows: np.ndarray
    days: np.ndarray
    died: np.ndarray
    is_auxiliary: np.ndarray

    @classmethod
    def join(
        cls, records: Mapping[str, Record], features: Mapping[str, Mapping[str, float]], covariates: Covariates
    ) -> Self:
        """The patients who are in both."""
        keys = sorted(set(records) & set(features))
        clinical = list(clinical_inputs(Patient(), covariates))
        columns = clinical + list(dict.fromkeys(column for key in keys for column in features[key]))
        inputs = [clinical_inputs(records[key].patient, covariates) | dict(features[key]) for key in keys]
        return cls(
            names=np.array([records[key].name for key in keys]),
            columns=columns,
            clinical=clinical,
            rows=np.array([[values.get(column, np.nan) for column in columns] for values in inputs]),
            days=np.array([records[key].days for key in keys]),
            died=np.array([records[key].died for key in keys], bool),
            is_auxiliary=np.zeros(len(keys), bool),
        )

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, which: np.ndarray) -> Self:
        return replace(
            self,
            names=self.names[which],
            rows=self.rows[which],
            days=self.days[which],
            died=self.died[which],
            is_auxiliary=self.is_auxiliary[which],
        )

    @property
    def main(self) -> Self:
        """The patients who are not auxiliary."""
        return self[~self.is_auxiliary]

    @property
    def lived_long(self) -> np.ndarray:
        """Who is known to have lived 300 days or more."""
        return self.days >= LONG_SURVIVAL_DAYS

    @property
    def died_early(self) -> np.ndarray:
        """Who is known not to have. A patient censored before then is neither."""
        return np.logical_and(self.died, ~self.lived_long)

    def values(self, column: str) -> np.ndarray:
        """One input of every patient."""
        return self.rows[:, self.columns.index(column)]

    def inputs(self, columns: list[str]) -> np.ndarray:
        """The rows with these inputs alone."""
        return self.rows[:, [self.columns.index(column) for column in columns]]

    def named_like(self, part: str) -> np.ndarray:
        """Whose name has this in it."""
        return np.array([part in name for name in self.names])

    def before_surgery(self) -> Self:
        """With the resection, MGMT and IDH unknown."""
        is_finding = [fact_of(column) in FINDINGS for column in self.columns]
        return replace(self, rows=np.where(is_finding, np.nan, self.rows))
