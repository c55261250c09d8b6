"""Reading CSV tables as people and spreadsheets save them."""

import csv
import gzip
import io
import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from bratskit.base.errors import BratsError
from bratskit.formats.tables import FORMULA_STARTS

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?", "unknown", "not available", "not applicable"}
_COULD_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '](?=\d{3}(?!\d))")
_DELIMITERS = ",;\t|"


def plain(heading: str) -> str:
    return re.sub(r"[^a-z0-9]", "", heading.lower())


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: dict[str, str]

    def fault(self, text: str) -> BratsError:
        return BratsError(f"{self.path}, line {self.line}: {text}")

    def is_missing(self, column: str | None) -> bool:
        return self.cells.get(column or "", "").lower() in _MISSING

    def number(self, column: str, may_be_thousands: bool = False) -> float:
        """NaN for an empty cell. A comma is a decimal mark."""
        if self.is_missing(column):
            return math.nan
        text = _SPACED_THOUSANDS.sub("", self.cells[column]).replace("\N{MINUS SIGN}", "-")
        if may_be_thousands and _COULD_BE_THOUSANDS.fullmatch(text):
            raise self.fault(f"'{text}' in '{column}' may be thousands or a decimal. Save it as a plain whole number.")
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            value = math.inf
        if math.isinf(value):
            raise self.fault(f"'{self.cells[column]}' in '{column}' is not a plain number.")
        return value


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[str]
    rows: list[Row]

    def column(self, names: Iterable[str]) -> str | None:
        """The column with the first of these names that the table has, in any spelling."""
        return next((column for name in names for column in self.columns if plain(column) == name), None)


def _tidy(cell: str) -> str:
    cell = unicodedata.normalize("NFKC", cell).strip()
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS) else cell


def read_table(path: Path, key_names: tuple[str, ...]) -> Table:
    """The rows under the first line that has a column with one of `key_names`."""
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            lines = io.StringIO(file.read()).readlines()
        for start, line in enumerate(lines):
            for delimiter in _DELIMITERS:
                columns = [
                    _tidy(cell) for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                ]
                if sum(map(bool, columns)) > 1 and any(plain(column) in key_names for column in columns):
                    return _table(path, columns, lines, start, delimiter)
    except (UnicodeDecodeError, csv.Error) as error:
        raise BratsError(f"{path} is not CSV in UTF-8. Save it from the spreadsheet as 'CSV UTF-8'.") from error
    raise BratsError(f"{path} has no header row with a column that names the patients, such as 'ID'.")


def _table(path: Path, columns: list[str], lines: list[str], start: int, delimiter: str) -> Table:
    if doubled := [column for column in columns if column and columns.count(column) > 1]:
        raise BratsError(f"{path} has two columns named '{doubled[0]}'. Rename one.")
    reader, rows = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True), []
    for raw in reader:
        cells = [_tidy(cell) for cell in raw]
        row = Row(path, start + 1 + reader.line_num, dict(zip(columns, [*cells, *[""] * len(columns)], strict=False)))
        if any(cells[len(columns) :]):
            raise row.fault("it has more cells than the header. Put quotes around values that hold the separator.")
        if any(cells) and cells != columns:
            rows.append(row)
    return Table(path, columns, rows)
