"""Age, survival and resection from a clinical table."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from bratskit.base.choices import Resection
from bratskit.base.errors import BratsError
from training.survival.tables import Row, Table, plain, read_table

# Column names, in lower case and without punctuation, the preferred first.
ID_NAMES = (
    *("study", "id", "patientid", "subjectid", "caseid", "patient", "subject", "case"),
    *("brats20id", "brats19id", "brats18id", "brats17id"),
)
_AGE_NAMES = ("age", "ageyears", "ageatscanyears", "ageatmri", "ageatdiagnosis")
_DAYS_NAMES = ("days", "survivaldays", "survival", "os", "osdays", "overallsurvival", "survivalfromsurgerydaysupdated")
_CENSORED_DAYS_NAMES = ("survivalcensor",)
_STATUS_NAMES = ("event", "dead", "died", "deceased", "death", "1dead0alive", "status", "vitalstatus", "survivalstatus")
_ALIVE_NAMES = ("censored", "alive")
_RESECTION_NAMES = ("resection", "extentofresection", "resectionstatus", "eor", "gtrover90percent")
_DEAD = {"dead", "deceased", "died"}
_LIVING = {"alive", "living", "censored", "losttofollowup", "deceaseduncertaindateofdeath"}
_RESECTIONS = {kind.value: kind for kind in Resection} | {"y": Resection.GROSS_TOTAL, "n": Resection.SUBTOTAL}
_STILL_ALIVE = re.compile(r"alive \((\d+) days later\)", re.IGNORECASE)
_MAX_AGE_YEARS = 120


@dataclass(frozen=True)
class Patient:
    """`days` is the time to death if `died`, and otherwise to the last contact."""

    age: float
    days: float
    died: bool
    resection: Resection


def read_clinical(path: Path) -> dict[str, Patient]:
    return patients_of(read_table(path, ID_NAMES))


def keyed_rows(table: Table) -> dict[str, Row]:
    """The rows by the patient's name in lower case."""
    key = table.column(ID_NAMES) or ""
    rows: dict[str, Row] = {}
    for row in table.rows:
        name = row.cells[key].casefold()
        if name in rows:
            raise row.fault(f"this patient is also on line {rows[name].line}. Keep one row for each.")
        if name:
            rows[name] = row
    return rows


def patients_of(table: Table) -> dict[str, Patient]:
    """Those with an age and a time. Without a status column, everyone is taken to have died."""
    age_column, days_column = table.column(_AGE_NAMES), table.column(_DAYS_NAMES)
    if not age_column or not days_column:
        raise BratsError(f"{table.path} needs a column 'Age', in years, and a column 'Survival_days'.")
    patients = {}
    for name, row in keyed_rows(table).items():
        age, (days, died) = row.number(age_column), _outcome(table, row, days_column)
        if age <= 0 or age > _MAX_AGE_YEARS or days < 0:
            raise row.fault("its age in years or its survival in days is impossible.")
        if not math.isnan(age + days):
            patients[name] = Patient(age, days, died, _resection(table, row))
    return patients


def _outcome(table: Table, row: Row, days_column: str) -> tuple[float, bool]:
    if still_alive := _STILL_ALIVE.fullmatch(row.cells[days_column]):
        return float(still_alive[1]), False
    if row.is_missing(days_column) and (last_contact := table.column(_CENSORED_DAYS_NAMES)):
        return row.number(last_contact, may_be_thousands=True), False
    days = row.number(days_column, may_be_thousands=True)
    column = table.column(_STATUS_NAMES + _ALIVE_NAMES)
    if not column or math.isnan(days):
        return days, True
    status = plain(row.cells[column])
    if status in _DEAD | _LIVING:
        return days, status in _DEAD
    if not re.fullmatch(r"[01]([.,]0+)?|true|false|yes|no|y|n", row.cells[column].lower()):
        raise row.fault(f"'{row.cells[column]}' in '{column}' is not 1, 0, 'dead' or 'alive'.")
    return days, row.cells[column].lower().startswith(("1", "t", "y")) != (plain(column) in _ALIVE_NAMES)


def _resection(table: Table, row: Row) -> Resection:
    column = table.column(_RESECTION_NAMES)
    if not column or row.is_missing(column):
        return Resection.UNKNOWN
    if (value := row.cells[column].lower()) not in _RESECTIONS:
        raise row.fault(f"'{row.cells[column]}' in '{column}' is not GTR, STR or biopsy.")
    return _RESECTIONS[value]
