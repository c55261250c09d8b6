"""Reading CSV files and Excel workbooks as people and spreadsheets save them."""

import csv
import gzip
import math
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import openpyxl

from bratskit.base.errors import BratsError, Choice, Option
from bratskit.formats.tables import FORMULA_STARTS

_MISSING = {
    *("", "-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "?"),
    *("na", "n/a", "n.a.", "#n/a", "nan", "-nan", "null", "unknown", "missing", "not available", "not applicable"),
}
# "None" is an empty number, but a true level of a column such as "Chemotherapy".
NONE = "none"
_COULD_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '\N{RIGHT SINGLE QUOTATION MARK}](?=\d{3}(?!\d))")
_DELIMITERS = ",;\t|"

# The cells of a file's rows, each row with the number of its first line.
_Lines = list[tuple[int, list[str]]]


def plain(heading: str) -> str:
    """A heading in lower case, without spaces or punctuation."""
    return re.sub(r"[\W_]", "", heading.lower())


def patient_key(name: str) -> str:
    """What a patient is matched by. A spreadsheet turns the name 007 into the number 7."""
    return str(int(name)) if name.isdecimal() else name.casefold()


def as_number(text: str) -> float | None:
    """The finite number that a cell holds, if any. A comma is a decimal mark."""
    digits = _SPACED_THOUSANDS.sub("", text).replace("\N{MINUS SIGN}", "-").replace(",", ".")
    try:
        value = float(digits)
    except ValueError:
        return None
    # Python would read the name 1_2 as twelve.
    return value if math.isfinite(value) and "_" not in digits else None


@dataclass(frozen=True)
class Row:
    """One row's cells, by their column's heading."""

    path: Path
    line: int
    cells: dict[str, str]

    def fault(self, text: str, *choices: Choice) -> BratsError:
        """An error that names this row's line."""
        return BratsError(f"{self.path}, line {self.line}: {text}", *choices)

    def is_missing(self, column: str) -> bool:
        """Whether the cell is empty, or says that it is."""
        return self.cells[column].lower() in _MISSING

    def number(self, column: str, *choices: Choice, may_be_thousands: bool = False) -> float:
        """NaN for an empty cell. The `choices` would settle a cell that is no number."""
        text = self.cells[column]
        if self.is_missing(column) or text.lower() == NONE:
            return math.nan
        if may_be_thousands and _COULD_BE_THOUSANDS.fullmatch(text):
            raise self.fault(f"'{text}' in '{column}' may be thousands or a decimal. Save it as a plain whole number.")
        value = as_number(text)
        if value is None:
            raise self.fault(f"'{text}' in '{column}' is not a plain number.", *choices)
        return value


@dataclass(frozen=True)
class Table:
    """The rows under a header."""

    path: Path
    columns: list[str]
    rows: list[Row]

    def values(self, column: str) -> list[str]:
        """A column's cells, less the empty ones."""
        return [row.cells[column] for row in self.rows if not row.is_missing(column)]

    def keyed_rows(self, column: str) -> dict[str, Row]:
        """The rows by the `patient_key` of this column's cell, which must not repeat."""
        rows: dict[str, Row] = {}
        for row in self.rows:
            name = patient_key(row.cells[column])
            if name in rows:
                raise row.fault(f"this patient is also on line {rows[name].line}. Keep one row for each.")
            if name:
                rows[name] = row
        return rows


def read_table(path: Path, is_key: Callable[[str], bool], sheet: str | None = None) -> Table:
    """The rows under the first line with a heading that `is_key`: that of the column that names the patients."""
    if not path.is_file():
        raise BratsError(f"{path} is not a file.")
    is_workbook = path.suffix.lower() in (".xlsx", ".xlsm")
    lines = _workbook_lines(path, is_key, sheet) if is_workbook else _csv_lines(path, is_key)
    if not lines:
        raise BratsError(
            f"{path} has no header row with a column that names the patients, such as 'ID'.",
            Choice("id_column", "name that column in a clinical table"),
        )
    return _table(path, lines)


def _tidy(cell: str) -> str:
    visible = "".join(letter for letter in cell if unicodedata.category(letter) != "Cf") if not cell.isascii() else cell
    text = " ".join(unicodedata.normalize("NFKC", visible).split())
    return text[1:] if text.startswith("'") and text[1:].startswith(FORMULA_STARTS) else text


def _is_header(cells: list[str], is_key: Callable[[str], bool]) -> bool:
    headings = [heading for heading in map(_tidy, cells) if heading]
    return len(headings) > 1 and any(map(is_key, headings))


def _csv_lines(path: Path, is_key: Callable[[str], bool]) -> _Lines:
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            lines = file.readlines()
        for start in range(len(lines)):
            for delimiter in _DELIMITERS:
                # A heading may be wrapped onto a second line.
                cells = next(csv.reader(lines[start : start + 2], delimiter=delimiter, skipinitialspace=True))
                if _is_header(cells, is_key):
                    return list(_csv_rows(path, lines, start, delimiter))
    except (UnicodeDecodeError, EOFError, csv.Error) as error:
        raise BratsError(f"{path} is not CSV in UTF-8. Save it as 'CSV UTF-8' or as .xlsx.") from error
    return []


def _csv_rows(path: Path, lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    # An unclosed quote swallows the rows after it, and so this last one too, which shows it even on the last line.
    last_row = delimiter * lines[start].count(delimiter)
    reader = csv.reader([*lines[start:], last_row], delimiter=delimiter, skipinitialspace=True)
    line = start + 1
    width = 0
    for cells in reader:
        width = width or len(cells)
        inner_lines = [inner for cell in cells for inner in cell.split("\n")[1:]]
        runs_to_the_end = reader.line_num > len(lines) - start and line <= len(lines)
        if runs_to_the_end or any(inner.count(delimiter) >= width - 1 for inner in inner_lines):
            raise BratsError(f"{path}, line {line}: a quote is not closed, and would swallow the rows after it.")
        yield line, cells
        line = start + reader.line_num + 1


def _workbook_lines(path: Path, is_key: Callable[[str], bool], sheet: str | None) -> _Lines:
    try:
        # It warns of styles and validation rules that it does not keep.
        with warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(path, data_only=True)
    except Exception as error:  # Its zip and XML readers share no base class.
        raise BratsError(f"{path} is not an Excel workbook that opens without a password.") from error
    found: dict[str, _Lines] = {}
    for page in workbook.worksheets:
        rows = [[_cell_text(value) for value in row] for row in page.iter_rows(values_only=True)]
        start = next((index for index, cells in enumerate(rows) if _is_header(cells, is_key)), None)
        if start is not None:
            found[page.title] = list(enumerate(rows[start:], start + 1))
    if sheet in found:
        return found[sheet]
    if found and (sheet or len(found) > 1):
        problem = f"no sheet '{sheet}' with patients" if sheet else f"{len(found)} sheets with patients"
        raise BratsError(f"{path} has {problem}.", Choice("sheet", "choose one", tuple(map(Option, found))))
    return next(iter(found.values()), [])


def _cell_text(value: object) -> str:
    text = "" if value is None else str(value)
    if isinstance(value, float) and _COULD_BE_THOUSANDS.fullmatch(text):
        # A workbook's number is not ambiguous, so it must not look it.
        return f"{text}0"
    return text


def _table(path: Path, lines: _Lines) -> Table:
    (_, header), *body = lines
    headings = [_tidy(cell) for cell in header]
    columns = [heading for heading in headings if heading]
    if doubled := [column for column in columns if columns.count(column) > 1]:
        raise BratsError(f"{path} has two columns named '{doubled[0]}'. Rename one.")
    rows = []
    for line, raw in body:
        cells = [_tidy(cell) for cell in raw]
        row = Row(path, line, dict.fromkeys(columns, "") | dict(zip(headings, cells, strict=False)))
        if any(cells[len(headings) :]):
            raise row.fault("it has more cells than the header. Put quotes around values that hold the separator.")
        if any(cells) and cells != headings:
            rows.append(row)
    if not rows:
        raise BratsError(f"{path} has a header, but no patients under it.")
    return Table(path, columns, rows)
