"""Finding a table's columns by their headings."""

import re
from collections.abc import Iterable

from bratskit.base.errors import BratsError, Choice, Option
from training.survival.tables import Table, plain

# In lower case and without punctuation, the preferred first.
_ID_NAMES = (
    *("study", "id", "patientid", "subjectid", "caseid", "studyid", "patient", "subject", "case"),
    *("brats20id", "brats19id", "brats18id", "brats17id"),
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")


def words_of(heading: str) -> set[str]:
    """A heading's words in lower case, whether spaces, underscores or capitals part them."""
    return {word.lower() for word in _WORD.findall(heading)} | {plain(heading)}


def is_id_heading(heading: str) -> bool:
    """Whether a column with this heading names the patients."""
    return plain(heading) in _ID_NAMES


def id_column(table: Table) -> str:
    """The column that names the patients, in a table that was found by `is_id_heading`."""
    found = [column for column in table.columns if is_id_heading(column)]
    if not found:
        raise BratsError(f"{table.path} has no column that names the patients.", Choice("id_column", "name it"))
    return min(found, key=lambda column: _ID_NAMES.index(plain(column)))


def named_column(table: Table, typed: str) -> str:
    """The column that a user named, in any case and with any punctuation."""
    if typed in table.columns:
        return typed
    found = [column for column in table.columns if plain(column) == plain(typed)]
    if len(found) != 1:
        raise BratsError(f"{table.path} has no column '{typed}'. Its columns are {quoted(table.columns)}.")
    return found[0]


def columns_like(table: Table, pattern: re.Pattern[str]) -> list[str]:
    """The columns whose plain heading is of this pattern."""
    return [column for column in table.columns if pattern.fullmatch(plain(column))]


def only_column(table: Table, candidates: list[str], role: str, usual: str) -> str | None:
    """The one of the candidates, or the one with the manual's `usual` heading. Any other choice is the user's."""
    for column in candidates:
        if plain(column) == plain(usual):
            return column
    if len(candidates) > 1:
        raise BratsError(
            f"{table.path} has several columns that may hold the {role}.", column_choice(role, "choose", candidates)
        )
    return candidates[0] if candidates else None


def column_choice(role: str, purpose: str, columns: Iterable[str] = ()) -> Choice:
    """The choice of a role's column."""
    return Choice(f"{role.lower()}_column", purpose, tuple(Option(f'"{column}"') for column in columns))


def quoted(texts: Iterable[str]) -> str:
    """A list for a message."""
    return ", ".join(f"'{text}'" for text in texts)
