"""What a user may say about a clinical table. Free of heavy imports, for the argument parser."""

from dataclasses import dataclass
from enum import StrEnum


class TimeUnit(StrEnum):
    """The unit of a column of survival times."""

    DAYS = "days"
    WEEKS = "weeks"
    MONTHS = "months"
    YEARS = "years"

    @property
    def days(self) -> float:
        """The unit's length."""
        return {"days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}[self]


@dataclass(frozen=True)
class ColumnChoices:
    """Whatever is left unset is read from the table, or asked for where the table leaves a doubt.

    Attributes:
        dead_value: The status that means death. The column's one other value then means alive.
        all_died: The table has no status, since no patient is censored.
        covariates: Exactly these further columns, in place of all that look like facts known at diagnosis.
        ignore: Columns to take as absent.
    """

    id_column: str | None = None
    age_column: str | None = None
    time_column: str | None = None
    time_unit: TimeUnit | None = None
    status_column: str | None = None
    dead_value: str | None = None
    all_died: bool = False
    resection_column: str | None = None
    mgmt_column: str | None = None
    idh_column: str | None = None
    covariates: list[str] | None = None
    ignore: list[str] | None = None
    sheet: str | None = None
