"""An exam's verdict: the rules' categories put together, with the reason in words."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from bratskit.base.choices import Basis
from bratskit.timeline.baselines import Standing, Start
from bratskit.timeline.quantities import diameters_in_words
from bratskit.timeline.rules import BY_DIAMETERS, RESPONSES, Category, Change, Judgement, Size

_AFTER_RADIOTHERAPY = datetime.timedelta(weeks=12)
_TO_CONFIRM = datetime.timedelta(weeks=4)
KIND_NAMES = {Basis.ENHANCING: "enhancing", Basis.FLAIR: "FLAIR"}


class Confirmation(StrEnum):
    """Of a response, or of progression soon after radiotherapy, by the first exam four weeks or more later."""

    PRELIMINARY = "preliminary"
    CONFIRMED = "confirmed"
    NOT_CONFIRMED = "not confirmed"


@dataclass(frozen=True)
class Verdict:
    """`category` goes by the diameters. It is None for a baseline, across surgery, and for masks not yet reviewed.

    `named_lesions` has the numbers of the lesions that the reason names.
    """

    reason: str
    category: Category | None = None
    by_volume: Category | None = None
    confirmation: Confirmation | None = None
    is_first: bool = False
    named_lesions: tuple[int, ...] = ()

    @property
    def title(self) -> str:
        if not self.category:
            return "Baseline" if self.is_first else "No response category"
        name = "Stable disease" if self.category is Category.STABLE else self.category.capitalize()
        return f"{name}, {self.confirmation}" if self.confirmation else name

    def __str__(self) -> str:
        return f"{self.title}. {self.reason}"


UNREVIEWED = Verdict(
    "This mask and those since the baseline must first be marked as reviewed, because the networks know only scans "
    "before surgery, and take a cavity for necrosis."
)


def unjudged(standing: Standing) -> Verdict:
    """The verdict of a baseline, or of an exam that does not show all of the disease."""

    def not_evaluable(reason: str) -> Verdict:
        return Verdict(reason, Category.NOT_EVALUABLE, Category.NOT_EVALUABLE)

    if standing.gap:
        return not_evaluable(f"This exam cannot be compared: {standing.gap}.")
    if standing.start is Start.REPLACEMENT:
        return not_evaluable(f"The baseline cannot be compared: {standing.cause}. This exam takes its place.")
    if standing.start is Start.SURGERY:
        return Verdict("This is the first exam after surgery, and the new baseline.")
    if standing.start is Start.SUSPECTED_SURGERY:
        return Verdict(
            f"The tumor looks resected: {standing.cause}. This exam is therefore the new baseline. Mark the surgery, "
            "or that there was none."
        )
    if standing.start is Start.RADIOTHERAPY:
        return Verdict("This is the first exam after radiotherapy.", is_first=True)
    return Verdict("This is the first exam.", is_first=True)


def verdict_of(judgements: Sequence[Judgement], names: Sequence[str]) -> Verdict:
    """`names` are those of the exams that were compared, from the baseline on."""
    category = _together(judgements, [judgement.by_diameters.category for judgement in judgements])
    by_volume = _together(judgements, [judgement.by_volume.category for judgement in judgements])
    progressing = [judgement for judgement in judgements if judgement.by_diameters.category is Category.PROGRESSION]
    deciding = progressing or judgements
    reason = " ".join(_reason(judgement, names) for judgement in deciding)
    named = tuple(min(size.numbers) for judgement in deciding for size in judgement.new or judgement.added)
    return Verdict(reason, category, by_volume, named_lesions=named)


def _together(judgements: Sequence[Judgement], categories: Sequence[Category]) -> Category:
    """In a mixed tumor the worse kind decides. One with no targets can only progress, or deny a complete response."""
    if Category.PROGRESSION in categories:
        return Category.PROGRESSION
    pairs = list(zip(judgements, categories, strict=True))
    worst = min(
        (c for judgement, c in pairs if judgement.has_targets), key=list(Category).index, default=Category.STABLE
    )
    is_any_left = any(judgement.by_volume.from_baseline.after for judgement in judgements)
    return Category.PARTIAL_RESPONSE if worst is Category.COMPLETE_RESPONSE and is_any_left else worst


def with_confirmation(
    verdict: Verdict,
    day: datetime.date | None,
    others: Sequence[tuple[datetime.date, Category]],
    radiotherapy_ends: Sequence[datetime.date],
) -> Verdict:
    """`others` are the judged exams that share this one's baseline, in order."""
    if not day:
        return verdict
    if verdict.category in RESPONSES:
        upholding = RESPONSES[RESPONSES.index(verdict.category) :]
        waiting = "A response must last 4 weeks."
        earlier = [category for when, category in others if when <= day - _TO_CONFIRM]
        if earlier and earlier[-1] in upholding:
            return replace(verdict, confirmation=Confirmation.CONFIRMED)
    elif verdict.category is Category.PROGRESSION and _is_soon_after(day, radiotherapy_ends):
        upholding = (Category.PROGRESSION,)
        waiting = (
            "Within 12 weeks of radiotherapy this may be pseudoprogression, until a scan 4 weeks later confirms it."
        )
    else:
        return verdict
    later = next((category for when, category in others if when >= day + _TO_CONFIRM), None)
    if not later:
        return replace(verdict, confirmation=Confirmation.PRELIMINARY, reason=f"{verdict.reason} {waiting}")
    return replace(verdict, confirmation=Confirmation.CONFIRMED if later in upholding else Confirmation.NOT_CONFIRMED)


def _is_soon_after(day: datetime.date, radiotherapy_ends: Sequence[datetime.date]) -> bool:
    """An exam in the last six weeks before the end lies within the course itself, and counts too."""
    return any(-_AFTER_RADIOTHERAPY / 2 <= day - end <= _AFTER_RADIOTHERAPY for end in radiotherapy_ends)


def _reason(judgement: Judgement, names: Sequence[str]) -> str:
    kind = KIND_NAMES[judgement.kind]
    outcome = judgement.by_diameters
    if judgement.new:
        return f"New since the baseline, and measurable: {kind} {_listed(judgement.new)}."
    grown = f"Grown past RANO's limit: {kind} {_listed(judgement.added)}" if judgement.added else ""
    if not judgement.has_targets:
        if grown:
            return f"{grown}."
        return f"The baseline has no {kind} target, so no response can be shown, and no lesion has grown enough."
    if outcome.category is Category.COMPLETE_RESPONSE:
        return f"No {kind} lesion is left."

    baseline = f"{_in_words(outcome.from_baseline)} the baseline ({names[0]})"
    nadir = f"{_in_words(outcome.from_nadir)} the nadir ({names[outcome.nadir]})"
    if not outcome.nadir:
        against = baseline
    elif outcome.category is Category.PROGRESSION:
        against = nadir
    else:
        against = f"{baseline} and {nadir}"
    sentences = [f"The {kind} targets' sum of products is {outcome.from_baseline.after:.0f} mm², {against}."]
    if grown:
        sentences.insert(0, f"{grown}, which is added to the sum.")
    if outcome.category is not Category.PROGRESSION and outcome.from_nadir.rose_by(BY_DIAMETERS.progression):
        sentences.append("That is no progression, because lesions this small must gain 5 mm and reach 10 mm each way.")
    return " ".join(sentences)


def _listed(sizes: Sequence[Size]) -> str:
    return ", ".join(f"lesion {min(size.numbers)} ({diameters_in_words(size)})" for size in sizes)


def _in_words(change: Change) -> str:
    """As in "31% above". A decimal is kept where rounding would land on a threshold."""
    percent = change.percent
    if percent is None:
        return "up from nothing at" if change.after else "as at"
    if abs(percent) < 0.5:
        return "unchanged from"
    decimals = 1 if round(percent) in vars(BY_DIAMETERS).values() else 0
    return f"{abs(percent):.{decimals}f}% {'above' if percent > 0 else 'below'}"
