"""What a cohort's folder keeps of each study, so that its tables are written without opening any image.

Each study has a file of its own, which only the job that works on that study writes. Slicer's process reads them too.
"""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path

from bratskit.base.errors import BratsError
from bratskit.base.files import read_json, staged_file, write_json
from bratskit.base.records import from_plain, to_plain
from bratskit.cohort.row import Row, Status, worst_first
from bratskit.storage import layout
from bratskit.study.study import Location

# Marks a folder as a cohort's, and holds the entries of the studies that failed.
RECORD = ".bratskit-cohort"
ENTRY = f"{layout.RECORD}/cohort.json"
THUMBNAIL = f"{layout.RECORD}/thumbnail.jpg"
_EDITABLE = (layout.MASK, layout.NIFTI_COPY, layout.SUMMARY, layout.READER, layout.READER_ARRAYS, layout.REVIEW)


@dataclass(frozen=True)
class Entry:
    """A study's part in the tables.

    Attributes:
        state: The `state_of` its result when the row was made.
        source: The signature of the study's files when they were read, if a cohort's run read them.
        features: By their columns' names; None for an empty cell.
    """

    row: Row
    state: str = ""
    source: str | None = None
    features: dict[str, float | None] = field(default_factory=dict)


def is_cohort(folder: Path) -> bool:
    """Whether a cohort has been run into this folder."""
    return (folder / RECORD).is_dir()


def result_names(folder: Path) -> list[str]:
    """The names of the results that lie directly in a folder."""
    return sorted(path.name for path in folder.iterdir() if layout.is_result_folder(path))


def failure_names(folder: Path) -> list[str]:
    """Those of the studies that failed before they had a result."""
    return [path.name.removesuffix(".json") for path in (folder / RECORD).glob("*.json")]


def results_or_itself(location: Path) -> list[Path]:
    """A cohort's folder stands for all of its results."""
    if not is_cohort(location):
        return [location]
    if not (names := result_names(location)):
        raise BratsError(f"The cohort in {location} has no results yet.")
    return [location / name for name in names]


def state_of(result: Path) -> str:
    """A hash of all that a reader can change in a result. Unlike the files' dates, it survives a copy."""
    digest = hashlib.sha256()
    for name in _EDITABLE:
        if (result / name).is_file():
            digest.update(name.encode())
            digest.update((result / name).read_bytes())
    return digest.hexdigest()


def entry_of(result: Path) -> Entry:
    """A result's entry. If the result has changed since, it keeps only what no edit changes."""
    stored = _read(result / ENTRY, result.name)
    if not stored:
        return Entry(Row(result.name, Status.OUTDATED))
    try:
        is_current = stored.state == state_of(result)
    except OSError:
        is_current = False
    if is_current and (stored.row.status is Status.FAILED or (result / layout.REPORT).is_file()):
        return stored
    return Entry(Row(result.name, Status.OUTDATED, stored.row.quality), source=stored.source)


def read_entries(folder: Path) -> list[Entry]:
    """Those of all the results and failures in a cohort's folder, by name."""
    failures = (_read(_failure_file(folder, name), name) for name in failure_names(folder))
    by_name = {entry.row.study: entry for entry in failures if entry}
    by_name |= {name: entry_of(folder / name) for name in result_names(folder)}
    return [by_name[name] for name in sorted(by_name)]


def read_cohort(folder: Location) -> list[Row]:
    """The rows of a cohort as it is now, worst first. Nothing is worked out or written.

    Example:
        >>> [(row.study, row.status.value) for row in bratskit.read_cohort(".")]
        [('demo', 'outdated')]
    """
    if not Path(folder).is_dir():
        raise BratsError(f"{folder} is not a folder.")
    return worst_first(entry.row for entry in read_entries(Path(folder)))


def write_entry(entry: Entry, result: Path) -> None:
    """Into a result folder, or one that is being staged."""
    _write(entry, result / ENTRY)


def note_failure(folder: Path, name: str, cause: str) -> None:
    """A result that is there stays as it is, and a study without one gets no folder."""
    failed = Row(name, Status.FAILED, warnings=(cause,))
    result = folder / name
    if not layout.is_result_folder(result):
        _write(Entry(failed), _failure_file(folder, name))
    elif not (earlier := entry_of(result)).row.has_numbers:
        write_entry(Entry(failed, state_of(result), earlier.source), result)


def forget_failure(folder: Path, name: str) -> None:
    """Once the study has a result, or has left the cohort."""
    _failure_file(folder, name).unlink(missing_ok=True)


def _failure_file(folder: Path, name: str) -> Path:
    return folder / RECORD / f"{name}.json"


def _write(entry: Entry, path: Path) -> None:
    with staged_file(path) as staged:
        write_json(staged, to_plain(entry))


def _read(path: Path, name: str) -> Entry | None:
    """None if it is missing or damaged: all that it holds can be worked out again."""
    try:
        plain = read_json(path)
        # These are plain numbers already. To restore each by its type would be most of the time of a rerun.
        features = dict(plain.pop("features"))
        entry = from_plain(Entry, plain)
    except (AttributeError, BratsError, KeyError, TypeError, ValueError):
        return None
    # The user may have renamed the folder.
    return replace(entry, row=replace(entry.row, study=name), features=features)
