"""Each exam of a timeline, with its lesions and its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from bratskit.analysis.measuring_choices import place_of
from bratskit.analysis.treatment import Treatment
from bratskit.base.choices import Basis
from bratskit.exam.exam import Exam
from bratskit.timeline.baselines import Standing, standings_of
from bratskit.timeline.growth import Growth
from bratskit.timeline.numbering import NumberedLesion, numbered_lesions, target_numbers
from bratskit.timeline.rules import Category, Judgement, Size, judge, sum_of_products, total_volume
from bratskit.timeline.sighting import Sighting
from bratskit.timeline.verdicts import UNREVIEWED, Verdict, unjudged, verdict_of, with_confirmation


@dataclass(frozen=True, eq=False)
class Visit:
    """One exam in its timeline.

    Attributes:
        index: Its place among the timeline's visits.
        targets: The numbers of the targets, which the baseline settles.
        judgements: The numbers behind the verdict, for each kind of lesion that was compared.
        nadir: The index of the earlier exam with the least tumor since the baseline.
    """

    index: int
    sighting: Sighting
    standing: Standing
    lesions: Sequence[NumberedLesion]
    targets: frozenset[int]
    verdict: Verdict
    judgements: tuple[Judgement, ...] = ()
    nadir: int | None = None
    growth: Growth | None = None

    @property
    def exam(self) -> Exam:
        return self.sighting.exam

    @property
    def name(self) -> str:
        """Its date in words, or its place in the order."""
        return self.sighting.name

    @property
    def basis(self) -> Basis:
        return self.standing.basis

    def sizes(self, kind: Basis) -> list[Size]:
        return [found.size for found in self.lesions if found.lesion.basis is kind]

    def volume_ml(self, kind: Basis) -> float | None:
        """Of all the lesions of a kind. None where the sequences cannot show them."""
        return total_volume(self.sizes(kind)) if self.sighting.survey.shows(kind) else None

    def sum_of_products_mm2(self, kind: Basis) -> float | None:
        """Of the targets, and of any lesion that has been added to them. None where they were not measured."""
        for judgement in self.judgements:
            if judgement.kind is kind:
                return judgement.by_diameters.from_baseline.after
        if kind not in self.basis.kinds or not self.sighting.survey.shows(kind):
            return None
        return sum_of_products([size for size in self.sizes(kind) if size.numbers & self.targets])

    def as_judged(self) -> Exam:
        """The exam with the timeline's plane, basis and targets as its own, as far as its sequences allow."""
        survey = self.sighting.survey
        if not all(map(survey.shows, self.basis.kinds)):
            return self.exam.with_work(measuring=replace(survey.choices, basis=None))
        targets = [found.lesion for found in self.lesions if found.numbers & self.targets]
        places = [tuple(place_of(t) for t in targets if t.basis is kind) for kind in self.basis.kinds]
        flair_targets = places[1] if self.basis is Basis.BOTH else None
        choices = replace(survey.choices, basis=self.basis, targets=places[0], flair_targets=flair_targets)
        return self.exam.with_work(measuring=choices)

    @property
    def new_lesions(self) -> list[NumberedLesion]:
        """Since the exam before. New FLAIR lesions are left out where FLAIR is not assessed."""
        kinds = (*self.basis.kinds, Basis.ENHANCING)
        return [found for found in self.lesions if found.is_new and found.lesion.basis in kinds]


def visits_of(sightings: Sequence[Sighting], treatment: Treatment, basis: Basis | None) -> list[Visit]:
    """`basis` is the reader's, if there is one."""
    standings = standings_of(sightings, treatment, basis)
    lesions = numbered_lesions(sightings, standings)
    visits: list[Visit] = []
    for first, members in groupby(range(len(sightings)), lambda index: standings[index].baseline):
        indices = list(members)
        period_basis = standings[first].basis
        measured = [(sightings[index], lesions[index]) for index in indices]
        targets = frozenset[int]().union(*(target_numbers(k, period_basis, measured) for k in period_basis.kinds))
        period = [Visit(i, sightings[i], standings[i], lesions[i], targets, unjudged(standings[i])) for i in indices]
        visits.extend(_confirmed(_judged_period(period), treatment))
    return visits


def _judged_period(period: list[Visit]) -> list[Visit]:
    judged = period[:1]
    whole = period[:1]
    for visit in period[1:]:
        if visit.standing.gap:
            judged.append(visit)
        else:
            whole.append(visit)
            judged.append(_judged(whole))
    return judged


def _judged(compared: Sequence[Visit]) -> Visit:
    """The last of these visits, which run from its baseline."""
    visit = compared[-1]
    judgements = [judge_visits(compared, kind) for kind in visit.basis.kinds]
    deciding = [*judgements, *_new_enhancement(compared)]
    verdict = verdict_of(deciding, [each.name for each in compared])
    if verdict.category is not Category.PROGRESSION:
        # Enhancement that is merely watched has no say in the reason.
        verdict = replace(verdict, reason=verdict_of(judgements, [each.name for each in compared]).reason)
    leading = judgements[0]
    outcome = leading.by_diameters if leading.has_targets else leading.by_volume
    return replace(
        visit,
        verdict=verdict if all(each.sighting.is_reviewed for each in compared) else UNREVIEWED,
        judgements=tuple(judgements),
        nadir=compared[outcome.nadir].index,
        growth=_growth(compared[-2], visit, leading.kind),
    )


def judge_visits(compared: Sequence[Visit], kind: Basis) -> Judgement:
    """By the first one's targets."""
    own = {number for size in compared[0].sizes(kind) for number in size.numbers}
    return judge(kind, [visit.sizes(kind) for visit in compared], compared[0].targets & own)


def _new_enhancement(compared: Sequence[Visit]) -> list[Judgement]:
    """A tumor that is followed on FLAIR progresses too once it has measurable enhancement that it lacked."""
    baseline = compared[0].sighting.survey
    is_shown = baseline.shows(Basis.ENHANCING) and compared[-1].sighting.survey.shows(Basis.ENHANCING)
    if compared[0].basis is not Basis.FLAIR or not is_shown or baseline.has_measurable_enhancement:
        return []
    showing = [visit for visit in compared if visit.sighting.survey.shows(Basis.ENHANCING)]
    return [judge_visits(showing, Basis.ENHANCING)]


def _growth(earlier: Visit, later: Visit, kind: Basis) -> Growth | None:
    if not earlier.exam.date or not later.exam.date or earlier.exam.date == later.exam.date:
        return None
    days = (later.exam.date - earlier.exam.date).days
    return Growth.between(total_volume(earlier.sizes(kind)), total_volume(later.sizes(kind)), days)


def _confirmed(period: list[Visit], treatment: Treatment) -> list[Visit]:
    judged = [(v.exam.date, v.verdict.category) for v in period if v.judgements and v.exam.date and v.verdict.category]
    ends = treatment.radiotherapy_ends
    return [replace(v, verdict=with_confirmation(v.verdict, v.exam.date, judged, ends)) for v in period]
