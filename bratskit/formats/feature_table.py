"""Tables of radiomic features."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from bratskit.base.files import staged_file, write_json
from bratskit.formats.tables import write_csv


def settings_path(table: Path) -> Path:
    """Where a table's settings lie."""
    return table.with_suffix(".settings.json")


def save_feature_table(path: Path, rows: Iterable[Mapping[str, object]], settings: Mapping[str, Any]) -> None:
    """The table, and beside it the settings that its numbers depend on."""
    # Each file is replaced in one step, since a cohort's jobs may write theirs at the same moment.
    with staged_file(path) as table, staged_file(settings_path(path)) as record:
        write_csv(table, rows)
        write_json(record, settings)
