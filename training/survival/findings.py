"""The columns of the resection, MGMT and IDH."""

import re
from dataclasses import dataclass
from enum import StrEnum

from bratskit.base.choices import Resection
from bratskit.base.errors import Choice
from bratskit.survival.patient import FINDING_NAMES, FINDINGS, Idh, Mgmt
from training.survival.column_choices import ColumnChoices
from training.survival.headings import columns_like, named_column, only_column
from training.survival.tables import NONE, Row, Table, as_number, plain

IGNORE = Choice("ignore", "leave a column out")
_YES = "1|y|yes|true"
_NO = "0|n|no|false"
_NO_RESULT = re.compile(f"{NONE}|indeterminate|equivocal|inconclusive|nos|nec|nosnec|nd|not(tested|done)|pending")
_HEADINGS = {
    "resection": re.compile("(extentof)?resection(status|extent)?|eor|gtr(over90percent)?"),
    "mgmt": re.compile("mgmt(promoter)?(methylation|methylated)?(status)?"),
    "idh": re.compile("idh(1|12)?(mutation|mutant|mutated)?(status)?"),
}
# How each value is written, in lower case and without punctuation.
_SPELLINGS: dict[str, dict[StrEnum, str]] = {
    "resection": {
        Resection.GROSS_TOTAL: "gtr|(grosstotal|total|complete)(resection)?|y|yes",
        Resection.SUBTOTAL: "str|(subtotal|partial)(resection)?|n|no",
        Resection.BIOPSY: "biopsy(only)?|bx",
    },
    "mgmt": {
        Mgmt.METHYLATED: f"(hyper)?methylated|meth|m|pos(itive)?|{_YES}",
        Mgmt.UNMETHYLATED: f"(un|non|not)methylated|unmeth|u|um|neg(ative)?|{_NO}",
    },
    "idh": {
        Idh.MUTANT: f"(idh[12]?)?(mut(ant|ated|ation)?(nos)?|p?(r|arg)1[37]2[a-z]+)|pos(itive)?|{_YES}",
        Idh.WILDTYPE: f"(idh[12]?)?(wildtype|wt)|neg(ative)?|{_NO}",
    },
}


@dataclass(frozen=True)
class FindingColumn:
    """`name` is the finding's field in `Patient`."""

    name: str
    column: str

    def read(self, row: Row) -> StrEnum:
        """One patient's finding."""
        kind = FINDINGS[self.name]
        cell = row.cells[self.column]
        number = as_number(cell)
        text = plain(cell) if number is None else f"{number:g}"
        if row.is_missing(self.column) or _NO_RESULT.fullmatch(text):
            return kind("unknown")
        # Only under the heading GTR do a one and a zero say how much was resected.
        if self.name == "resection" and plain(self.column).startswith("gtr"):
            text = {"1": "y", "true": "y", "0": "n", "false": "n"}.get(text, text)
        for value, spelling in _SPELLINGS[self.name].items():
            if re.fullmatch(spelling, text):
                return value
        raise row.fault(f"'{cell}' in '{self.column}' is not {' or '.join(_SPELLINGS[self.name])}.", IGNORE)


def find_finding_columns(table: Table, choices: ColumnChoices) -> list[FindingColumn]:
    """Those that the table has."""
    named = {"resection": choices.resection_column, "mgmt": choices.mgmt_column, "idh": choices.idh_column}
    found = []
    for name, typed in named.items():
        candidates = [named_column(table, typed)] if typed else columns_like(table, _HEADINGS[name])
        if column := only_column(table, candidates, FINDING_NAMES[name], name):
            found.append(FindingColumn(name, column))
    return found
