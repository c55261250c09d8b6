"""Which exam each one is judged against, on what basis, and which cannot be judged."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from bratskit.analysis.treatment import Treatment
from bratskit.base.choices import Basis
from bratskit.survival.patient import Idh
from bratskit.timeline.places import cutting_sequences
from bratskit.timeline.sighting import Sighting
from bratskit.timeline.surgery_signs import sign_of_surgery


class Start(StrEnum):
    """Why an exam is a baseline."""

    FIRST = "first exam"
    SURGERY = "surgery"
    SUSPECTED_SURGERY = "suspected surgery"
    RADIOTHERAPY = "radiotherapy"
    # The baseline before it does not show the disease.
    REPLACEMENT = "replacement"


RESECTIONS = (Start.SURGERY, Start.SUSPECTED_SURGERY)


@dataclass(frozen=True)
class Standing:
    """One exam's place in the course.

    Attributes:
        baseline: The index of its baseline, which may be its own.
        start: Why it is a baseline, if it is one.
        gap: What keeps it from showing all of the disease, as a clause.
        cause: The sign of a suspected surgery, or what was wrong with the baseline that it replaces.
    """

    baseline: int
    basis: Basis
    start: Start | None = None
    gap: str | None = None
    cause: str | None = None


def standings_of(sightings: Sequence[Sighting], treatment: Treatment, chosen: Basis | None) -> list[Standing]:
    """`chosen` is the reader's basis, if there is one."""
    standings: list[Standing] = []

    def as_baseline(index: int, start: Start, cause: str | None = None) -> Standing:
        basis = chosen or _natural_basis(sightings[: index + 1])
        return Standing(index, basis, start, _own_gap(sightings[index], basis), cause)

    standings.append(as_baseline(0, Start.FIRST))
    last_whole = sightings[0]
    for index, sighting in enumerate(sightings[1:], 1):
        current = standings[standings[-1].baseline]
        baseline = sightings[current.baseline]
        if event := _event_between(sightings[index - 1].exam.date, sighting.exam.date, treatment):
            standing = as_baseline(index, event)
        elif gap := _own_gap(sighting, current.basis) or _misses(sighting, (baseline, last_whole), current.basis):
            standing = Standing(current.baseline, current.basis, gap=gap)
        elif flaw := current.gap or _baseline_flaw(baseline, sighting, current.basis, chosen):
            standing = as_baseline(index, Start.REPLACEMENT, flaw)
        elif sign := _unmarked_surgery(last_whole, sighting, current.basis, treatment):
            standing = as_baseline(index, Start.SUSPECTED_SURGERY, sign)
        else:
            standing = Standing(current.baseline, current.basis)
        standings.append(standing)
        if standing.start or not standing.gap:
            last_whole = sighting
    return standings


def _natural_basis(so_far: Sequence[Sighting]) -> Basis:
    """A glioblastoma is not judged on FLAIR, even once surgery has left it nothing that enhances."""
    is_glioblastoma = any(s.survey.has_measurable_enhancement or s.exam.patient.idh is Idh.WILDTYPE for s in so_far)
    return Basis.ENHANCING if is_glioblastoma else so_far[-1].survey.basis


def _event_between(earlier: datetime.date | None, later: datetime.date | None, treatment: Treatment) -> Start | None:
    if not earlier or not later:
        return None
    if treatment.has_surgery_between(earlier, later):
        return Start.SURGERY
    if any(earlier <= day < later for day in treatment.radiotherapy_ends):
        return Start.RADIOTHERAPY
    return None


def _own_gap(sighting: Sighting, basis: Basis) -> str | None:
    if cut_by := cutting_sequences(sighting.exam.run, basis):
        return f"the tumor reaches beyond its {' and '.join(sequence.display_name for sequence in cut_by)}"
    if Basis.ENHANCING in basis.kinds and not sighting.survey.shows(Basis.ENHANCING):
        return "it does not show what enhances, which takes a T1ce"
    if Basis.FLAIR in basis.kinds and not sighting.survey.shows(Basis.FLAIR):
        return "it does not show non-enhancing disease, which takes a FLAIR or a T2"
    return None


def _misses(sighting: Sighting, earlier: Sequence[Sighting], basis: Basis) -> str | None:
    if all(sighting.covers(other, basis) for other in earlier):
        return None
    return "it does not cover the place of an earlier lesion"


def _baseline_flaw(baseline: Sighting, later: Sighting, basis: Basis, chosen: Basis | None) -> str | None:
    """Why the baseline cannot say whether the later exam's lesions are new."""
    if not baseline.covers(later, Basis.BOTH if basis is Basis.FLAIR else basis):
        return "it does not cover the place of a later lesion"
    if not chosen and not baseline.survey.shows(Basis.ENHANCING) and later.survey.has_measurable_enhancement:
        return "it does not show whether the tumor enhanced, which takes a T1ce"
    return None


def _unmarked_surgery(earlier: Sighting, later: Sighting, basis: Basis, treatment: Treatment) -> str | None:
    if treatment.no_other_surgery:
        return None
    # A reader who measures a tumor on FLAIR alone may still lose its enhancing part to a surgeon.
    kinds = set(basis.kinds)
    if earlier.survey.has_measurable_enhancement and later.survey.shows(Basis.ENHANCING):
        kinds.add(Basis.ENHANCING)
    return next(filter(None, (sign_of_surgery(earlier, later, kind) for kind in sorted(kinds))), None)
