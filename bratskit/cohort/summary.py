"""A cohort's table, its feature table and its page."""

import os
import re
from collections import Counter
from pathlib import Path
from urllib.parse import quote

import jinja2

from bratskit.analysis.quality import DOUBTFUL_BELOW
from bratskit.base.choices import DISCLAIMER
from bratskit.base.errors import BratsError
from bratskit.base.files import staged_file
from bratskit.cohort.entries import THUMBNAIL, Entry, read_entries
from bratskit.cohort.row import Row, Status, worst_first
from bratskit.formats.feature_table import save_feature_table, settings_path
from bratskit.formats.tables import write_csv
from bratskit.radiomics.features import settings_record
from bratskit.radiomics.settings import FeatureSettings
from bratskit.segmentation.labels import Label
from bratskit.storage import layout

TABLE = "cohort.csv"
FEATURES = "features.csv"
PAGE = "index.html"
FILES = (TABLE, FEATURES, settings_path(Path(FEATURES)).name, PAGE)
_COLUMNS = tuple(Row("", Status.OK).cells())
_COUNTED_AS = {Status.CHECK: "to check", Status.WARNINGS: "with warnings"}


def write_summary(folder: Path) -> list[Row]:
    """Write the tables and the page from every study's entry, and return the rows, worst first.

    Jobs that share the folder need no lock, which a cluster's disks may lack and a killed job would keep. Each reads
    the entries again after it has written, and starts over if they have changed. So the last to write has them all.
    """
    entries = read_entries(folder)
    while True:
        _write(folder, entries)
        written = entries
        entries = read_entries(folder)
        if entries == written:
            return worst_first(entry.row for entry in entries)


def check_not_annotated(folder: Path) -> None:
    """Refuse to write the table again if the user has added columns to it."""
    if not (folder / TABLE).is_file():
        return
    header = (folder / TABLE).read_text("utf-8-sig", "replace").partition("\n")[0]
    # A spreadsheet may have saved it with quotes and another separator.
    columns = [column.strip('" ') for column in re.split(r"[,;\t]", header)]
    if added := [column for column in columns if column and column not in _COLUMNS]:
        raise BratsError(
            f"{folder / TABLE} has a column of your own, '{added[0]}', which would be lost. Rename the file."
        )


def counted(rows: list[Row]) -> str:
    """As in "12 studies: 1 failed, 2 to check, 9 ok"."""
    counts = Counter(row.status for row in rows)
    listed = ", ".join(f"{counts[status]} {_COUNTED_AS.get(status, status)}" for status in Status if counts[status])
    return f"{len(rows)} {'study' if len(rows) == 1 else 'studies'}: {listed}" if rows else "No study yet"


def _write(folder: Path, entries: list[Entry]) -> None:
    rows = [entry.row for entry in entries]
    with staged_file(folder / TABLE) as staged:
        write_csv(staged, [row.cells() for row in rows], _COLUMNS)
    features = [{"study": entry.row.study, **entry.features} for entry in entries if entry.features]
    save_feature_table(folder / FEATURES, features, settings_record(FeatureSettings()))
    with staged_file(folder / PAGE) as staged:
        staged.write_text(_page(rows), "utf-8", "backslashreplace")


def _page(rows: list[Row]) -> str:
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    environment.filters["link"] = lambda name: f"./{quote(os.fsencode(name))}"
    return environment.get_template(PAGE).render(
        rows=worst_first(rows),
        counted=counted(rows),
        labels=(Label.NECROSIS, Label.EDEMA, Label.ENHANCING, Label.UNSPECIFIED),
        report=layout.REPORT,
        thumbnail=THUMBNAIL,
        doubtful_below=DOUBTFUL_BELOW,
        disclaimer=DISCLAIMER,
    )
