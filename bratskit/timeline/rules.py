"""RANO 2.0's imaging rules, on the sizes of numbered lesions of one kind."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum

from bratskit.base.choices import Basis


class Category(StrEnum):
    """From the worst to the best, and then the one that says nothing of the disease."""

    PROGRESSION = "progression"
    STABLE = "stable"
    MINOR_RESPONSE = "minor response"
    PARTIAL_RESPONSE = "partial response"
    COMPLETE_RESPONSE = "complete response"
    NOT_EVALUABLE = "not evaluable"


RESPONSES = (Category.MINOR_RESPONSE, Category.PARTIAL_RESPONSE, Category.COMPLETE_RESPONSE)


@dataclass(frozen=True)
class Thresholds:
    """In percent. Progression is against the nadir, and a response against the baseline."""

    progression: float
    partial_response: float
    minor_response: float


BY_DIAMETERS = Thresholds(progression=25, partial_response=-50, minor_response=-25)
BY_VOLUME = Thresholds(progression=40, partial_response=-65, minor_response=-40)
# What a lesion that was not measurable must add to both of its diameters.
GROWTH_MM = 5


@dataclass(frozen=True)
class Size:
    """One lesion on one exam. It has several `numbers` once lesions have merged; the parts of a split share theirs."""

    numbers: frozenset[int]
    long_mm: float
    across_mm: float
    volume_ml: float
    is_measurable: bool
    is_rim_only: bool = False

    @property
    def product_mm2(self) -> float:
        return self.long_mm * self.across_mm


# The lesions of one exam.
Lesions = Sequence[Size]


@dataclass(frozen=True)
class Change:
    before: float
    after: float

    @property
    def percent(self) -> float | None:
        return round(100 * (self.after - self.before) / self.before, 1) if self.before else None

    def rose_by(self, percent: float) -> bool:
        return self.after > 0 if self.percent is None else self.percent >= percent

    def fell_to(self, percent: float) -> bool:
        return self.percent is not None and self.percent <= percent


@dataclass(frozen=True)
class Outcome:
    """The category by one measure. `nadir` counts the exams from the baseline, which is 0."""

    category: Category
    from_baseline: Change
    from_nadir: Change
    nadir: int


@dataclass(frozen=True)
class Judgement:
    """The last exam against the earlier ones.

    Attributes:
        new: The measurable lesions that the baseline did not have.
        added: The lesions that are no targets and have progressed. They count in the sum.
    """

    kind: Basis
    by_diameters: Outcome
    by_volume: Outcome
    has_targets: bool
    new: tuple[Size, ...]
    added: tuple[Size, ...]


def judge(kind: Basis, exams: Sequence[Lesions], targets: Collection[int]) -> Judgement:
    """`exams` run from the baseline to the one that is judged. `targets` are lesion numbers."""
    of_targets: list[list[Size]] = [[] for _ in exams]
    new: list[Size] = []
    added: list[Size] = []
    has_grown_target = False
    for family in _families(exams):
        history = [[size for size in lesions if size.numbers <= family] for lesions in exams]
        if not family.isdisjoint(targets):
            has_grown_target |= _has_progressed(history)
            for counted, sizes in zip(of_targets, history, strict=True):
                counted.extend(sizes)
        elif not history[0]:
            new.extend(size for size in history[-1] if size.is_measurable)
        elif _has_progressed(history):
            added.extend(history[-1])
    of_targets[-1].extend(added)

    def outcome(counted: Sequence[Lesions], totals: list[float], thresholds: Thresholds) -> Outcome:
        nadir = totals.index(min(totals[:-1]))
        from_baseline = Change(totals[0], totals[-1])
        from_nadir = Change(totals[nadir], totals[-1])
        # Lesions too small to measure pass any percentage by a millimetre or two.
        stayed_measurable = bool(targets) and _any_measurable(counted[nadir]) and _any_measurable(counted[-1])
        may_progress = stayed_measurable or has_grown_target or bool(added)
        if new or (may_progress and from_nadir.rose_by(thresholds.progression)):
            category = Category.PROGRESSION
        elif not targets:
            category = Category.STABLE
        elif not exams[-1]:
            category = Category.COMPLETE_RESPONSE
        elif from_baseline.fell_to(thresholds.partial_response):
            category = Category.PARTIAL_RESPONSE
        elif kind is Basis.FLAIR and from_baseline.fell_to(thresholds.minor_response):
            category = Category.MINOR_RESPONSE
        else:
            category = Category.STABLE
        return Outcome(category, from_baseline, from_nadir, nadir)

    by_diameters = outcome(of_targets, [sum_of_products(sizes) for sizes in of_targets], BY_DIAMETERS)
    by_volume = outcome(exams, [total_volume(sizes) for sizes in exams], BY_VOLUME)
    return Judgement(kind, by_diameters, by_volume, bool(targets), tuple(new), tuple(added))


def sum_of_products(sizes: Lesions) -> float:
    return round(sum(size.product_mm2 for size in sizes), 1)


def total_volume(sizes: Lesions) -> float:
    return round(sum(size.volume_ml for size in sizes), 3)


def _any_measurable(sizes: Lesions) -> bool:
    return any(size.is_measurable for size in sizes)


def _families(exams: Sequence[Lesions]) -> list[frozenset[int]]:
    """Lesions that have ever merged are one family, and are summed together on every exam: like against like."""
    families: list[frozenset[int]] = []
    for numbers in dict.fromkeys(size.numbers for lesions in exams for size in lesions):
        joined = numbers.union(*(family for family in families if family & numbers))
        families = [*(family for family in families if not family & numbers), joined]
    return families


def _has_progressed(history: Sequence[Lesions]) -> bool:
    """Whether one family has outgrown its own smallest size."""
    smallest = min(history[:-1], key=sum_of_products)
    now = history[-1]
    if not _any_measurable(now):
        return False
    if any(size.is_measurable and not size.is_rim_only for size in smallest):
        return Change(sum_of_products(smallest), sum_of_products(now)).rose_by(BY_DIAMETERS.progression)
    # Two small lesions that have only joined are as long as both together.
    joined = len(smallest) > len(now)
    long_before = (sum if joined else _largest)([size.long_mm for size in smallest])
    across_before = _largest([size.across_mm for size in smallest])
    growths = (min(size.long_mm - long_before, size.across_mm - across_before) for size in now if size.is_measurable)
    return round(max(growths), 1) >= GROWTH_MM


def _largest(lengths: list[float]) -> float:
    return max(lengths, default=0)
