"""The lesions of every exam with their numbers, and the targets among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from bratskit.analysis.lesions import Lesion
from bratskit.base.choices import Basis
from bratskit.timeline.baselines import Standing, Start
from bratskit.timeline.rules import Size
from bratskit.timeline.sighting import Sighting
from bratskit.timeline.tracking import Tracker


@dataclass(frozen=True, eq=False)
class NumberedLesion:
    """A lesion of one exam. `is_new` says that the last whole exam before it had none of its numbers."""

    lesion: Lesion
    numbers: frozenset[int]
    side: str | None
    is_new: bool

    @property
    def number(self) -> int:
        """Lesions that have merged go by the lowest of their numbers."""
        return min(self.numbers)

    @property
    def size(self) -> Size:
        lesion = self.lesion
        across_mm, long_mm = sorted(lesion.diameters_mm)
        is_rim_only = lesion.is_measurable and not lesion.is_natural_target
        return Size(self.numbers, long_mm, across_mm, lesion.burden_ml, lesion.is_measurable, is_rim_only)


def numbered_lesions(sightings: Sequence[Sighting], standings: Sequence[Standing]) -> list[list[NumberedLesion]]:
    """For each exam. Enhancing lesions are followed on any basis, since new enhancement is progression."""
    kinds = dict.fromkeys([*(kind for standing in standings for kind in standing.basis.kinds), Basis.ENHANCING])
    unused_numbers = count(1)
    trackers = {kind: Tracker(unused_numbers) for kind in kinds}
    known: dict[Basis, frozenset[int]] = {}
    exams = []
    for sighting, standing in zip(sightings, standings, strict=True):
        midline = sighting.exam.context.midline
        lesions = []
        for kind in filter(sighting.survey.shows, kinds):
            places = sighting.footprints(kind)
            numbers = trackers[kind].number(places, is_whole=not standing.gap or kind not in known)
            for place, own in zip(places, numbers, strict=True):
                is_new = kind in known and standing.start is not Start.REPLACEMENT and own.isdisjoint(known[kind])
                side = midline.side(place.lesion.points()) if midline else None
                lesions.append(NumberedLesion(place.lesion, own, side, is_new))
            if not standing.gap:
                known[kind] = frozenset[int]().union(*numbers)
        exams.append(lesions)
    return exams


def target_numbers(
    kind: Basis, basis: Basis, period: Sequence[tuple[Sighting, Sequence[NumberedLesion]]]
) -> frozenset[int]:
    """The targets of the exams from one baseline to the next.

    They are those that the reader chose, on the baseline or else on the first exam that has a choice, and otherwise
    the baseline's own. Only what was measurable at the baseline can be one.
    """

    def numbers_of(lesions: Sequence[Lesion], among: Sequence[NumberedLesion]) -> frozenset[int]:
        return frozenset(number for found in among if found.lesion in lesions for number in found.numbers)

    baseline, at_baseline = period[0]
    if not baseline.survey.shows(kind):
        return frozenset()
    measurable = numbers_of([found.lesion for found in at_baseline if found.lesion.is_measurable], at_baseline)
    for sighting, lesions in period:
        chosen = sighting.survey.chosen_targets(kind, basis) if sighting.survey.shows(kind) else None
        if chosen is None:
            continue
        numbers = numbers_of(chosen, lesions) & measurable
        if numbers or sighting is baseline:
            return numbers
    return numbers_of(baseline.survey.targets(kind, basis), at_baseline)
