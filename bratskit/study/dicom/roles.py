"""Choosing the FLAIR, T1, T1ce and T2 among the series of one exam."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from bratskit.base.errors import BratsError, Choice
from bratskit.study.dicom.series import Series, scan_series
from bratskit.study.dicom.volume import read_series, stack
from bratskit.study.dicom.weighting import Weighting, weighting_of
from bratskit.study.inventory import Candidate, Inventory, ambiguity
from bratskit.study.sequences import Sequence
from bratskit.study.study import DicomOrigin

# Contrast takes longer than this to give; series closer in time come from one acquisition.
_SAME_ACQUISITION_HHMMSS = 10


def dicom_inventory(
    location: Path | None,
    files: list[Path],
    ids: Mapping[Sequence, str],
    own_files: Mapping[Sequence, list[Path]],
    settled: set[Sequence],
) -> Inventory | None:
    """Roles for the series among the files, or None where there are none.

    The user has chosen `ids`, has given `own_files` for other sequences, and has `settled` the rest otherwise.
    """
    found, damaged = scan_series(dict.fromkeys([*files, *(path for paths in own_files.values() for path in paths)]))
    if not (found or ids or own_files):
        return None
    weightings = {series: weighting_of(series) for series in found}
    candidates = {series: _candidate(series, weighting) for series, weighting in weightings.items()}
    inventory = Inventory(list(candidates.values()))
    chosen = {sequence: _by_id(found, series_id) for sequence, series_id in ids.items()}
    chosen |= {sequence: _in_files(found, sequence, set(paths)) for sequence, paths in own_files.items()}

    usable = {series: weighting for series, weighting in weightings.items() if weighting.sequence}
    exams = {series.exam for series in chosen.values() or usable}
    if len(exams) > 1:
        t1s = [candidates[series].option for series in usable if usable[series].sequence is Sequence.T1]
        choices = [] if chosen else [Choice(Sequence.T1CE.value, "pick an exam by its T1ce", tuple(t1s))]
        inventory.problem = BratsError(_mixed_exams(list(chosen.values() or usable), bool(chosen)), *choices)
        return inventory
    free = {s: weighting for s, weighting in usable.items() if s.exam in exams and s not in chosen.values()}
    options = {
        sequence: [s for s in free if free[s].sequence is sequence] for sequence in (Sequence.FLAIR, Sequence.T2)
    }
    t1_weighted = {series: weighting for series, weighting in free.items() if weighting.sequence is Sequence.T1}
    options |= _split_by_contrast(t1_weighted, settled | set(chosen), inventory)
    for sequence, option in options.items():
        best = _best(option, free)
        if sequence in settled or sequence in chosen or not best:
            continue
        if len(best) == 1:
            chosen[sequence] = best[0]
        else:
            inventory.problem = inventory.problem or ambiguity(sequence, [candidates[series] for series in best])

    inventory.roles = {sequence: candidates[series] for sequence, series in chosen.items()}
    inventory.warnings += [
        f"DICOM {series.name} holds {series.copies} duplicated file(s); each slice was used once."
        for series in chosen.values()
        if series.copies
    ]
    if damaged:
        inventory.warnings.append(f"{damaged} DICOM file(s) are too damaged to read.")
    if chosen:
        first = next(iter(chosen.values())).first
        root = location or Path(os.path.commonpath([series.first.path.resolve().parent for series in chosen.values()]))
        keys = {sequence: series.key for sequence, series in chosen.items()}
        inventory.dicom = DicomOrigin(root.resolve(), keys, first.text("StudyDate"), first.age_years)
    return inventory


def _candidate(series: Series, weighting: Weighting) -> Candidate:
    read, check = partial(read_series, series), partial(stack, series)
    return Candidate(
        series.id,
        series.description,
        f"DICOM {series.name}",
        read,
        weighting.note,
        len(series.frames),
        series.first.path,
        check,
    )


def _best(options: list[Series], weightings: Mapping[Series, Weighting]) -> list[Series]:
    top = max((weightings[series].quality for series in options), default=None)
    return [series for series in options if weightings[series].quality == top]


def _split_by_contrast(
    t1s: Mapping[Series, Weighting], settled: set[Sequence], inventory: Inventory
) -> dict[Sequence, list[Series]]:
    """The T1-weighted series before contrast and after: by description, else by the agent's tag, else by time."""
    after = [series for series in t1s if t1s[series].says_contrast]
    before = [series for series in t1s if t1s[series].says_contrast is False]
    unsaid = [series for series in t1s if series not in after + before]
    tagged = [series for series in unsaid if series.first.has_contrast_tag]
    # Some scanners tag every series of an exam with contrast.
    if not after and (before or len(tagged) < len(unsaid) or len(t1s) == 1):
        after, unsaid = tagged, [series for series in unsaid if series not in tagged]
    if after:
        injected = min(series.time for series in after)
        later = [series for series in unsaid if injected and series.time > injected]
        before += [series for series in unsaid if series not in later]
        if not before and Sequence.T1 not in settled:
            # A clock that contradicts the only plain-looking T1 is settled by the images.
            return {Sequence.T1: later, Sequence.T1CE: after}
        return {Sequence.T1: before, Sequence.T1CE: after + later}
    if Sequence.T1 in settled or Sequence.T1CE in settled or len(t1s) < 2 or not unsaid:
        return {Sequence.T1: before + unsaid, Sequence.T1CE: unsaid if Sequence.T1 in settled else []}

    inventory.contrast_unknown = True
    if before:
        inventory.ordered_by_time = True
        return {Sequence.T1: before, Sequence.T1CE: unsaid}
    pair = _best(unsaid, t1s)
    pair += _best([series for series in unsaid if series not in pair], t1s) if len(pair) == 1 else []
    if len(pair) > 2:
        return {Sequence.T1CE: pair, Sequence.T1: pair}
    early, late = sorted(pair, key=lambda series: series.time)
    times = [int(series.time) for series in (early, late) if series.time.isdigit()]
    inventory.ordered_by_time = len(times) == 2 and times[1] - times[0] > _SAME_ACQUISITION_HHMMSS
    return {Sequence.T1: [early], Sequence.T1CE: [late]}


def _by_id(found: list[Series], series_id: str) -> Series:
    for series in found:
        if series.id == series_id.lower():
            return series
    raise BratsError(f"There is no series {series_id}.")


def _in_files(found: list[Series], sequence: Sequence, files: set[Path]) -> Series:
    inside = [series for series in found if series.first.path in files and len(series.frames) > 1]
    if len(inside) != 1:
        raise BratsError(f"The folder given as the {sequence.display_name} holds {len(inside)} DICOM series, not one.")
    return inside[0]


def _mixed_exams(mixed: list[Series], by_user: bool) -> str:
    exams: dict[object, list[str]] = {}
    for series in mixed:
        exams.setdefault(series.exam, []).append(series.id)
    patients = len({series.first.patient for series in mixed})
    what = f"{patients} different patients" if patients > 1 else f"{len(exams)} exams of different days"
    groups = "; ".join(f"series {', '.join(ids)}" for ids in list(exams.values())[:6])
    advice = "Choose series of one exam." if by_user else "Give one exam's folder."
    return f"The series belong to {what} ({groups}), which are never mixed. {advice}"
