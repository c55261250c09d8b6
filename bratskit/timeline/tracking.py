"""Giving each lesion the number that it had on the earlier exams."""

from collections.abc import Iterator

from bratskit.timeline.places import Footprint

# Two lesions are the same if this share of either lies in the other.
_SAME_SHARE = 0.1
# The brain shifts as a tumor and its edema change, so a lesion that has left its place is looked for this far away.
_SHIFT_MM = 5


class Tracker:
    """Follows the lesions of one kind. Those that merge have all of their numbers, and the parts of one share its."""

    def __init__(self, unused_numbers: Iterator[int]) -> None:
        self._unused_numbers = unused_numbers
        # Where each lesion last lay on its own, so that two which merge and part again get their numbers back.
        self._homes: dict[int, list[Footprint]] = {}
        self._previous: list[tuple[Footprint, frozenset[int]]] = []

    def number(self, lesions: list[Footprint], is_whole: bool) -> list[frozenset[int]]:
        """The numbers of the next exam's lesions. An exam that shows only a part of them moves no lesion's home."""
        numbers = self._continued(lesions)
        taken = frozenset[int]().union(*numbers)
        vacant = [number for number in self._homes if number not in taken]
        for index, lesion in enumerate(lesions):
            numbers[index] = numbers[index] or self._split_off(lesion) or self._returned(lesion, vacant)
        for index, lesion in enumerate(lesions):
            if not numbers[index]:
                new = next(self._unused_numbers)
                numbers[index] = frozenset([new])
                self._homes[new] = [lesion]
        if is_whole:
            self._previous = list(zip(lesions, numbers, strict=True))
            for own in {own for own in numbers if len(own) == 1}:
                self._homes[min(own)] = [lesion for lesion, others in self._previous if others == own]
        return numbers

    def _continued(self, lesions: list[Footprint]) -> list[frozenset[int]]:
        """Each number of the previous exam goes to the lesion that holds most of its home."""
        numbers = [frozenset[int]() for _ in lesions]
        for number in {number for _, own in self._previous for number in own}:
            overlaps = [sum(_overlap_ml(home, lesion) for home in self._homes[number]) for lesion in lesions]
            if any(overlaps):
                numbers[overlaps.index(max(overlaps))] |= {number}
        return numbers

    def _split_off(self, lesion: Footprint) -> frozenset[int]:
        shares = [lesion.share_within(earlier) for earlier, _ in self._previous]
        if max(shares, default=0) < _SAME_SHARE:
            return frozenset()
        return self._previous[shares.index(max(shares))][1]

    def _returned(self, lesion: Footprint, vacant: list[int]) -> frozenset[int]:
        """The number of a lesion that lay here, or nearly here, and is found nowhere else."""
        gaps = {number: min(lesion.gap_mm(home, _SHIFT_MM) for home in self._homes[number]) for number in vacant}
        near = [number for number in vacant if gaps[number] <= _SHIFT_MM]
        return frozenset([min(near, key=gaps.__getitem__)] if near else [])


def _overlap_ml(earlier: Footprint, later: Footprint) -> float:
    """Zero where the two merely touch."""
    of_earlier = earlier.share_within(later)
    of_later = later.share_within(earlier)
    if max(of_earlier, of_later) < _SAME_SHARE:
        return 0.0
    return max(of_earlier * earlier.lesion.volume_ml, of_later * later.lesion.volume_ml)
