from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from bratskit.base.files import staged_folder, write_json
from bratskit.formats.tables import write_csv


def settings_path(table: Path) -> Path:
    return table.with_suffix(".settings.json")


def save_feature_table(path: Path, rows: Iterable[Mapping[str, object]], settings: Mapping[str, Any]) -> None:
    """The table, and beside it the settings that its numbers depend on."""
    with staged_folder(path.parent) as folder:
        write_csv(folder / path.name, rows)
        write_json(folder / settings_path(path).name, settings)
