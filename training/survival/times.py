"""The column of survival times, and its unit."""

import math
import re
from dataclasses import dataclass

from bratskit.base.errors import BratsError, Choice, Option
from training.survival.column_choices import ColumnChoices, TimeUnit
from training.survival.headings import column_choice, columns_like, named_column, only_column, words_of
from training.survival.tables import Row, Table, as_number, plain

_UNIT = "(in)?(days?|d|weeks?|wks?|months?|mos?|years?|yrs?)"
_TIME = re.compile(
    f"({_UNIT})?(os|(overall)?survival|surv|timetodeath|todeath)(time)?(fromsurgery|fromdiagnosis)?({_UNIT})?(updated)?"
)
# These hold the survival only in a table that has none of the above.
_ANY_TIME = re.compile(f"(time|duration|futime|followup(time)?)({_UNIT})?|days|weeks|months")
# UPENN-GBM and TCGA give the living a time in a column of its own.
_LAST_CONTACT = re.compile("survivalcensor|daystolast(followup|contact)")
_UNIT_WORDS = {
    TimeUnit.DAYS: {"d"},
    TimeUnit.WEEKS: {"wk", "wks"},
    TimeUnit.MONTHS: {"mo", "mos"},
    TimeUnit.YEARS: {"yr", "yrs"},
}
# As months this would be 50 years.
_SURELY_DAYS = 600
_MAX_DAYS = 60 * 365.25
_STILL_ALIVE = re.compile(r"alive \((\d+) days later\)", re.IGNORECASE)
UNIT_CHOICE = Choice("time_unit", "give the unit", tuple(Option(unit) for unit in TimeUnit))


@dataclass(frozen=True)
class Time:
    """`days` is NaN where the table has none. `is_last_contact` says that the time itself shows a living patient."""

    days: float
    is_last_contact: bool = False


@dataclass(frozen=True)
class TimeColumn:
    """Where a table has its times."""

    column: str
    unit: TimeUnit
    last_contact: str | None

    def read(self, row: Row) -> Time:
        """One patient's time."""
        # BraTS 2020 writes one of its patients so.
        if still_alive := _STILL_ALIVE.fullmatch(row.cells[self.column]):
            return Time(float(still_alive[1]), is_last_contact=True)
        days = self._days(row, self.column, self.unit)
        if math.isnan(days) and self.last_contact:
            return Time(self._days(row, self.last_contact, TimeUnit.DAYS), is_last_contact=True)
        return Time(days)

    @staticmethod
    def _days(row: Row, column: str, unit: TimeUnit) -> float:
        days = row.number(column, may_be_thousands=unit is TimeUnit.DAYS) * unit.days
        if days < 0 or days > _MAX_DAYS:
            raise row.fault(f"a survival of {row.cells[column]} {unit} in '{column}' is impossible.")
        return days


def find_time_column(table: Table, choices: ColumnChoices) -> TimeColumn:
    """The user's column and unit, or else those that the table leaves in no doubt."""
    column = named_column(table, choices.time_column) if choices.time_column else _likely_column(table)
    last_contacts = [name for name in columns_like(table, _LAST_CONTACT) if name != column and _has_times(table, name)]
    return TimeColumn(column, choices.time_unit or _unit(table, column), next(iter(last_contacts), None))


def _likely_column(table: Table) -> str:
    for pattern in (_TIME, _ANY_TIME):
        candidates = [column for column in columns_like(table, pattern) if _has_times(table, column)]
        if column := only_column(table, candidates, "time", "Survival_days"):
            return column
    raise BratsError(
        f"{table.path} has no column of survival times, such as 'Survival_days'.", column_choice("time", "name it")
    )


def _has_times(table: Table, column: str) -> bool:
    """Some tables head the status `OS`, and the time `OS.time`."""
    return any(as_number(value) not in (None, 0, 1) for value in table.values(column))


def _unit(table: Table, column: str) -> TimeUnit:
    words = words_of(column)
    named = [unit for unit in TimeUnit if unit.removesuffix("s") in plain(column) or words & _UNIT_WORDS[unit]]
    if len(named) == 1:
        return named[0]
    longest = max((as_number(value) or 0 for value in table.values(column)), default=0)
    if longest > _SURELY_DAYS:
        return TimeUnit.DAYS
    raise BratsError(
        f"{table.path} does not say whether '{column}', which runs to {longest:g}, is in days or months.", UNIT_CHOICE
    )
