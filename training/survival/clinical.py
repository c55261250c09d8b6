"""A clinical table as patients with their outcomes, and an account of how each column was used."""

import math
import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bratskit.base.errors import BratsError
from bratskit.survival.clinical_inputs import AGE
from bratskit.survival.patient import FINDING_NAMES, FINDINGS, Patient
from training.survival import headings
from training.survival.column_choices import ColumnChoices
from training.survival.covariates import Covariate, covariate_of, reason_it_is_unusable, reason_to_distrust
from training.survival.findings import FindingColumn, find_finding_columns
from training.survival.status import StatusColumn, find_status_column
from training.survival.tables import Row, Table, patient_key, plain, read_table
from training.survival.times import TimeColumn, find_time_column

_AGE = re.compile("(patient)?age(at(scan|mri|diagnosis|dx|surgery))?(in)?(years?|yrs?|y)?")
_MAX_AGE_YEARS = 120


@dataclass(frozen=True)
class Record:
    """One patient's outcome. `days` is the time to death if `died`, and otherwise to the last contact."""

    name: str
    patient: Patient
    days: float
    died: bool
    line: int = 0


@dataclass(frozen=True)
class ClinicalTable:
    """What a table says.

    Attributes:
        records: By `patient_key`.
        covariates: Each one's levels, or none for a number.
        uses: For each column, how it was used or why it was not.
        incomplete_lines: Those of the rows that were left out for want of a name, an age or a time.
    """

    records: dict[str, Record]
    covariates: dict[str, list[str]]
    uses: dict[str, str]
    incomplete_lines: list[int]


@dataclass(frozen=True)
class _Layout:
    key: str
    age: str
    time: TimeColumn
    status: StatusColumn | None
    findings: list[FindingColumn]
    covariates: list[Covariate]


def read_clinical(path: Path, choices: ColumnChoices | None = None, age_only: bool = False) -> ClinicalTable:
    """Read a CSV file or a workbook. With `age_only`, no finding or covariate is read.

    Raises:
        BratsError: Where a doubt about a column would change the result, with the choices that settle it.
    """
    choices = choices or ColumnChoices()

    def is_key(heading: str) -> bool:
        return plain(heading) == plain(choices.id_column) if choices.id_column else headings.is_id_heading(heading)

    whole = read_table(path, is_key, choices.sheet)
    ignored = [headings.named_column(whole, typed) for typed in choices.ignore or []]
    table = replace(whole, columns=[column for column in whole.columns if column not in ignored])
    layout = _layout(table, choices, age_only)
    records = {}
    for name, row in table.keyed_rows(layout.key).items():
        if record := _record(layout, row):
            records[name] = record
    _check_the_living_are_kept(table, layout, records)

    uses = _uses(layout, list(records.values()))
    for column in table.columns:
        if column not in uses:
            reason = "the recipe takes only the age" if age_only else _reason_left_out(table, column, choices)
            uses[column] = f"left out, since {reason}"
    return ClinicalTable(
        records=records,
        covariates={covariate.column: covariate.levels for covariate in layout.covariates},
        uses={column: uses.get(column, "left out, as asked") for column in whole.columns},
        incomplete_lines=[row.line for row in table.rows if patient_key(row.cells[layout.key]) not in records],
    )


def _layout(table: Table, choices: ColumnChoices, age_only: bool) -> _Layout:
    key = headings.named_column(table, choices.id_column) if choices.id_column else headings.id_column(table)
    age = _age_column(table, choices)
    time = find_time_column(table, choices)
    findings = [] if age_only else find_finding_columns(table, choices)
    named = [headings.named_column(table, typed) for typed in choices.covariates or []]
    taken = [key, age, time.column, *filter(None, [time.last_contact]), *(finding.column for finding in findings)]
    status = find_status_column(table, choices, taken + named)
    if status:
        taken.append(status.column)
    if doubled := [column for column in taken if taken.count(column) > 1]:
        raise BratsError(f"{table.path}: '{doubled[0]}' cannot have two roles.")
    covariates = []
    for column in [] if age_only else [column for column in table.columns if column not in taken]:
        reason = _reason_left_out(table, column, choices)
        if not reason:
            covariates.append(covariate_of(table, column))
        elif column in named:
            raise BratsError(f"{table.path}: '{column}' cannot be a covariate, since {reason}.")
    return _Layout(key, age, time, status, findings, covariates)


def _age_column(table: Table, choices: ColumnChoices) -> str:
    if choices.age_column:
        return headings.named_column(table, choices.age_column)
    column = headings.only_column(table, headings.columns_like(table, _AGE), "age", "Age")
    if not column:
        raise BratsError(f"{table.path} has no column 'Age', in years.", headings.column_choice("age", "name it"))
    return column


def _reason_left_out(table: Table, column: str, choices: ColumnChoices) -> str | None:
    """For a column that has no role. None makes it a covariate."""
    if plain(column) in (AGE, *FINDINGS) or _AGE.fullmatch(plain(column)):
        return "another column has its role"
    if choices.covariates is None:
        return reason_to_distrust(table, column) or reason_it_is_unusable(table, column)
    if column not in [headings.named_column(table, typed) for typed in choices.covariates]:
        return "it is not among the covariates asked for"
    return reason_it_is_unusable(table, column)


def _record(layout: _Layout, row: Row) -> Record | None:
    age = row.number(layout.age)
    if age <= 0 or age > _MAX_AGE_YEARS:
        raise row.fault(f"an age of {row.cells[layout.age]} years in '{layout.age}' is impossible.")
    time = layout.time.read(row)
    if math.isnan(age) or math.isnan(time.days):
        return None
    died = not time.is_last_contact
    if died and layout.status:
        stated = layout.status.read(row)
        if stated is None:
            raise row.fault(f"'{layout.status.column}' does not say whether this patient died.")
        died = stated
    findings: dict[str, Any] = {finding.name: finding.read(row) for finding in layout.findings}
    values = {covariate.column: covariate.read(row) for covariate in layout.covariates}
    covariates = {column: value for column, value in values.items() if value is not None}
    return Record(row.cells[layout.key], Patient(age, covariates=covariates, **findings), time.days, died, row.line)


def _check_the_living_are_kept(table: Table, layout: _Layout, records: dict[str, Record]) -> None:
    """A column of days to death is empty for the living, and without them every estimate would be too short."""
    status = layout.status
    if status and all(record.died for record in records.values()):
        for row in table.rows:
            if status.read(row) is False and row.is_missing(layout.time.column):
                raise row.fault(
                    f"no living patient has a time in '{layout.time.column}'. Give them the time to their last contact."
                )


def _uses(layout: _Layout, records: list[Record]) -> dict[str, str]:
    uses = {
        layout.key: "the patient's name in both tables",
        layout.age: "age, in years",
        layout.time.column: f"survival, in {layout.time.unit}",
    }
    if layout.time.last_contact:
        uses[layout.time.last_contact] = "days to the last contact, for those with no survival"
    if layout.status:
        uses[layout.status.column] = f"status: {layout.status.meaning}"
    else:
        uses[layout.time.column] += "; with no status column, each time ends in a death"
    for finding in layout.findings:
        counts = Counter(record.patient.findings[finding.name] for record in records)
        counted = ", ".join(f"{count} {value}" for value, count in sorted(counts.items()))
        uses[finding.column] = f"{FINDING_NAMES[finding.name]}: {counted}"
    return uses | {covariate.column: covariate.meaning for covariate in layout.covariates}
