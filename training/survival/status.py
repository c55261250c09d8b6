"""The column that says who died, and who was alive at the last contact."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from bratskit.base.errors import BratsError, Choice, Option
from training.survival.column_choices import ColumnChoices
from training.survival.headings import column_choice, named_column, quoted, words_of
from training.survival.tables import Row, Table, as_number, plain

_DEAD = {"dead", "deceased", "died", "death", "expired", "dod", "event"}
_LIVING = {"alive", "living", "censored", "lost", "losttofollowup", "deceaseduncertaindateofdeath"}
_YES = {"1", "true", "yes", "y"}
_NO = {"0", "false", "no", "n"}
_STATUS_WORDS = _DEAD | {"alive", "living", "censored", "censor", "censoring", "cens", "cnsr", "status", "outcome"}
# A status heading is made of those words and these alone: "MGMT status" and "PFS event" are about something else.
_FILLER_WORDS = {
    *("os", "overall", "survival", "surv", "vital", "patient", "is", "has", "at", "last", "follow", "up", "followup"),
    *("fu", "contact", "indicator", "flag", "observed", "or", "if", "yes", "no", "y", "n", "lost", "to"),
}
_RUN_TOGETHER = re.compile("(os|vital|survival)(status|event)")
_STATE = "dead|deceased|died|death|event|alive|living|censored"
_CODE_THEN_STATE = re.compile(rf"(\d)[\W_]*({_STATE})")
_STATE_THEN_CODE = re.compile(rf"({_STATE})\s*[=:]\s*(\d)")
# Columns of ones and zeros that are surely not the status.
_OTHER_SUBJECTS = {"sex", "gender", "male", "female", "mgmt", "idh", "gtr", "resection", "biopsy", "grade"}
_VALUES_SHOWN = 4


@dataclass(frozen=True)
class StatusColumn:
    """`died_by_code` says, for each value in the column as `_code` spells it, whether it means death."""

    column: str
    died_by_code: dict[str, bool]

    def read(self, row: Row) -> bool | None:
        """Whether the patient died, or None for an empty cell."""
        return None if row.is_missing(self.column) else self.died_by_code[_code(row.cells[self.column])]

    @property
    def meaning(self) -> str:
        """The coding in words."""
        return ", ".join(f"{code} = {'died' if died else 'censored'}" for code, died in self.died_by_code.items())


def find_status_column(table: Table, choices: ColumnChoices, taken: Collection[str]) -> StatusColumn | None:
    """The status, or None where everyone has died. The columns that are `taken` have another role."""
    if choices.all_died:
        return None
    if choices.status_column:
        return _coded(table, named_column(table, choices.status_column), choices.dead_value)
    free = [column for column in table.columns if column not in taken and table.values(column)]
    candidates = [column for column in free if _is_status(table, column)]
    if not candidates:
        _check_none_is_hidden(table, free, choices)
        return None
    several = BratsError(
        f"{table.path} has several columns that may hold the status, and they are not known to agree.",
        column_choice("status", "choose", candidates),
    )
    try:
        first, *others = [_coded(table, column, choices.dead_value) for column in candidates]
    except BratsError:
        if len(candidates) > 1:
            raise several from None
        raise
    if any(other.read(row) != first.read(row) for other in others for row in table.rows):
        raise several
    return first


def _code(cell: str) -> str:
    number = as_number(cell)
    return cell.lower() if number is None else f"{number:g}"


def _codes(table: Table, column: str) -> list[str]:
    return sorted({_code(value) for value in table.values(column)})


def _died_by_word(code: str) -> bool | None:
    # cBioPortal writes "1:DECEASED".
    word = plain(code).lstrip("01")
    return word in _DEAD if word in _DEAD | _LIVING else None


def _is_status(table: Table, column: str) -> bool:
    codes = _codes(table, column)
    if all(_died_by_word(code) is not None for code in codes) and "event" not in codes:
        return True
    if _RUN_TOGETHER.fullmatch(plain(column)) or (plain(column) in ("os", "survival") and set(codes) <= _YES | _NO):
        return True
    words = {
        word for word in words_of(column) if not word.isdigit() and (word != plain(column) or word in _STATUS_WORDS)
    }
    return bool(words & _STATUS_WORDS) and words <= _STATUS_WORDS | _FILLER_WORDS


def _check_none_is_hidden(table: Table, free: list[str], choices: ColumnChoices) -> None:
    """To take everyone as dead would be wrong if any column of two values were the status under another name."""
    suspects = [
        column
        for column in free
        if not words_of(column) & _OTHER_SUBJECTS
        and (len(_codes(table, column)) == 2 or any(_died_by_word(code) is not None for code in _codes(table, column)))
    ]
    if suspects or choices.dead_value:
        raise BratsError(
            f"{table.path} has no column that is plainly the status"
            + (f", but {quoted(suspects)} may be." if suspects else "."),
            column_choice("status", "name it", suspects),
            Choice("all_died", "say that every patient has died", is_switch=True),
        )


def _coded(table: Table, column: str, dead_value: str | None) -> StatusColumn:
    codes = _codes(table, column)
    if dead_value is not None:
        if _code(dead_value) not in codes or len(codes) > 2:
            raise BratsError(
                f"{table.path}: '{column}' must hold '{dead_value}' and at most one other value, "
                f"and it holds {quoted(codes[:_VALUES_SHOWN])}."
            )
        return StatusColumn(column, {code: code == _code(dead_value) for code in codes})
    by_heading = _coding_in_heading(column)
    died_by_code = {}
    for code in codes:
        died = by_heading.get(code, _died_by_word(code))
        if died is None:
            raise _unclear(table, column, code)
        died_by_code[code] = died
    return StatusColumn(column, died_by_code)


def _coding_in_heading(column: str) -> dict[str, bool]:
    """What ones and zeros mean under this heading. Under `Censor` and `Outcome`, both codings are in use."""
    spelled = {code: state in _DEAD for state, code in _STATE_THEN_CODE.findall(column.lower())}
    spelled = spelled or {code: state in _DEAD for code, state in _CODE_THEN_STATE.findall(column.lower())}
    words = words_of(column)
    says_dead = bool(words & _DEAD)
    says_living = bool(words & _LIVING)
    if "1" in spelled:
        one_is_death = spelled["1"]
    elif "0" in spelled:
        one_is_death = not spelled["0"]
    elif says_dead != says_living:
        one_is_death = says_dead
    elif not spelled and not says_dead and re.fullmatch("(os|vital|(overall)?survival)?(status|event)", plain(column)):
        one_is_death = True
    else:
        return spelled
    return dict.fromkeys(_YES, one_is_death) | dict.fromkeys(_NO, not one_is_death) | spelled


def _unclear(table: Table, column: str, code: str) -> BratsError:
    codes = _codes(table, column)
    if len(codes) <= 2:
        return BratsError(
            f"{table.path} does not say which value in '{column}' means that the patient died.",
            Choice("dead_value", "say which", tuple(map(Option, codes))),
        )
    row = next(row for row in table.rows if _code(row.cells[column]) == code)
    return row.fault(f"'{row.cells[column]}' in '{column}' is not 1, 0, 'dead' or 'alive'.")
