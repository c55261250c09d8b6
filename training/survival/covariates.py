"""Which of a table's other columns are facts about a patient at diagnosis, and so may be a model's inputs."""

import math
import re
from collections import Counter
from dataclasses import dataclass

from bratskit.survival.clinical_inputs import level_of
from training.survival.findings import IGNORE
from training.survival.headings import quoted, words_of
from training.survival.own_features import FEATURE_COLUMN
from training.survival.tables import Row, Table, as_number, plain

# What became known only later would give the answer away.
_OUTCOME_WORDS = {
    *("os", "pfs", "dfs", "dss", "pfi", "efs", "ttp", "fu", "time", "days", "weeks", "months", "duration"),
    *("dead", "died", "alive", "living", "event", "outcome", "cens", "cnsr", "vital", "last", "cycles"),
}
_OUTCOME_STEMS = re.compile("surviv|death|deceas|censor|progress|recurr|relaps|follow|response|^psp|^status$")
_IDENTIFYING_WORDS = {
    *("id", "mrn", "name", "surname", "firstname", "lastname", "initials", "accession", "uid", "ssn", "nhs"),
    *("patient", "subject", "case", "study", "record", "row", "no", "nr", "unnamed"),
    *("dob", "birth", "address", "zip", "postcode", "phone", "email"),
}
_NOTE_WORDS = {"note", "notes", "comment", "comments", "remark", "remarks"}
_DATE = re.compile(r"\d{1,4}[-./]\d{1,2}[-./]\d{1,4}\b.*")
_MAX_LEVELS = 10
# Fewer patients teach a model nothing, and a rare text may identify one.
_LEAST_PATIENTS_OF_A_LEVEL = 3


@dataclass(frozen=True)
class Covariate:
    """A column of categories with their `levels`, or of numbers where it has none."""

    column: str
    levels: list[str]

    def read(self, row: Row) -> str | float | None:
        """None where the cell is empty."""
        if row.is_missing(self.column):
            return None
        if self.levels:
            return level_of(row.cells[self.column])
        number = row.number(self.column, IGNORE)
        return None if math.isnan(number) else number

    @property
    def meaning(self) -> str:
        """Its use in words."""
        if not self.levels:
            return "covariate, a number"
        return f"covariate with the levels {quoted(self.levels)}"


def reason_to_distrust(table: Table, column: str) -> str | None:
    """Why a column is no covariate unless the user says so."""
    words = words_of(column)
    if words & _OUTCOME_WORDS or _OUTCOME_STEMS.search(plain(column)):
        return "it may tell the outcome"
    if "date" in words or any(_DATE.fullmatch(value) for value in table.values(column)):
        return "it holds dates"
    if words & _IDENTIFYING_WORDS or _numbers_the_rows(table, column):
        return "it may identify the patients"
    if words & _NOTE_WORDS:
        return "it holds notes"
    return None


def reason_it_is_unusable(table: Table, column: str) -> str | None:
    """Why a column cannot be a covariate at all."""
    if FEATURE_COLUMN.fullmatch(column):
        return "it is a radiomic feature"
    distinct = {level_of(value) for value in table.values(column)}
    if len(distinct) < 2:
        return "it does not vary"
    if _holds_numbers(table, column):
        return None
    if not 2 <= len(_levels(table, column)) <= _MAX_LEVELS:
        return f"its text is not 2 to {_MAX_LEVELS} categories of at least {_LEAST_PATIENTS_OF_A_LEVEL} patients"
    return None


def covariate_of(table: Table, column: str) -> Covariate:
    """A usable column as a covariate."""
    return Covariate(column, [] if _holds_numbers(table, column) else _levels(table, column))


def _holds_numbers(table: Table, column: str) -> bool:
    """By most of its cells, so that a stray '>70' is reported and does not turn the numbers into categories."""
    values = table.values(column)
    return sum(as_number(value) is not None for value in values) > len(values) / 2


def _levels(table: Table, column: str) -> list[str]:
    counts = Counter(level_of(value) for value in table.values(column))
    return sorted(level for level, count in counts.items() if count >= _LEAST_PATIENTS_OF_A_LEVEL)


def _numbers_the_rows(table: Table, column: str) -> bool:
    numbers = [as_number(value) for value in table.values(column)]
    return len(numbers) > _MAX_LEVELS and any(numbers == list(range(first, first + len(numbers))) for first in (0, 1))
