"""Results on the terminal."""

import json
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bratskit.exam.exam import Exam


def number(value: float | None, decimals: int = 1) -> str:
    return "-" if value is None else f"{value:.{decimals}f}"


def print_json(content: Any) -> None:
    print(json.dumps(content, indent=2, allow_nan=False))


def print_table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None)
    for name in header:
        table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*(Text("".join(filter(str.isprintable, cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 400).print(table)


def print_volumes(exam: "Exam") -> None:
    from bratskit.segmentation.naming import volume_names

    names = volume_names(exam.labels)
    volumes = {names[key].lower(): ml for key, ml in exam.volumes_ml.items() if ml is not None}
    listed = ", ".join(f"{name} {number(ml)}" for name, ml in volumes.items())
    heading = "Volumes in mL, at the least" if exam.run.cut_by else "Volumes in mL"
    print(f"{heading}: {listed}" if any(volumes.values()) else "No tumor was found.")


def print_warnings(warnings: Iterable[str], prefix: str = "") -> None:
    for warning in warnings:
        print(f"warning: {prefix}{warning}", file=sys.stderr)


def with_progress[T](items: Iterable[T], total: int, description: str) -> Iterator[T]:
    from rich.console import Console
    from rich.progress import track

    yield from track(items, description, total, console=Console(stderr=True))
