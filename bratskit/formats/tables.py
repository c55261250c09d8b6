"""CSV files that a spreadsheet opens safely."""

import csv
import math
from collections.abc import Iterable, Mapping
from pathlib import Path

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(FORMULA_STARTS) else value
    return "" if isinstance(value, float) and math.isnan(value) else value


def write_csv(path: Path, rows: Iterable[Mapping[str, object]], first_columns: Iterable[str] = ()) -> None:
    """Text that would run as a formula gets a leading apostrophe, and NaN is an empty cell."""
    rows = list(rows)
    columns = list(dict.fromkeys(column for row in (first_columns, *rows) for column in row))
    is_ascii = all(value.isascii() for row in rows for value in row.values() if isinstance(value, str))
    # Excel needs the byte-order mark to read anything else as UTF-8.
    encoding = "utf-8" if is_ascii else "utf-8-sig"
    with path.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
        csv.writer(file).writerows([map(_cell, line) for line in (columns, *(map(row.get, columns) for row in rows))])
