"""One exam as a timeline sees it: measured where it lies, and placed in the frame that all of them share."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import SimpleITK as sitk

from bratskit.analysis.measurements import Survey
from bratskit.analysis.same_head import align_exams
from bratskit.base.choices import Basis, Plane
from bratskit.base.errors import BratsError
from bratskit.exam.exam import Exam
from bratskit.timeline.places import Coverage, Footprint
from bratskit.timeline.quantities import day_in_words


class Sighting:
    """The mask is never resampled, so the numbers are those that the reader saw when measuring this exam alone."""

    def __init__(self, exam: Exam, name: str, to_common: np.ndarray, plane: Plane) -> None:
        self.exam = exam
        self.name = name
        self.is_reviewed = exam.reviewed
        self.to_common = to_common
        self.survey = Survey(exam.labels, exam.context, replace(exam.work.measuring, plane=plane))
        self._footprints: dict[Basis, list[Footprint]] = {}

    def footprints(self, kind: Basis) -> list[Footprint]:
        """Empty where the sequences cannot show this kind."""
        if kind not in self._footprints:
            lesions = self.survey.lesions(kind) if self.survey.shows(kind) else []
            self._footprints[kind] = [Footprint(lesion, self.to_common) for lesion in lesions]
        return self._footprints[kind]

    def covers(self, other: "Sighting", basis: Basis) -> bool:
        """Whether this exam shows the places of the other's lesions."""
        return all(self._coverage.holds(place) for kind in basis.kinds for place in other.footprints(kind))

    def matrix_to(self, other: "Sighting") -> np.ndarray:
        """Takes this exam's points to the other's."""
        return np.linalg.inv(other.to_common) @ self.to_common

    @cached_property
    def _coverage(self) -> Coverage:
        return Coverage(self.exam.anatomy, self.to_common)


@dataclass(frozen=True)
class Head:
    """As much of an exam as aligning it to the others takes."""

    anatomy: sitk.Image
    is_cut_off: bool
    date: datetime.date | None

    @classmethod
    def of(cls, exam: Exam) -> "Head":
        return cls(exam.anatomy, bool(exam.run.cut_by), exam.date)


def sightings_of(exams: Sequence[Exam], plane: Plane) -> list[Sighting]:
    heads = [Head.of(exam) for exam in exams]
    names = names_of(heads)
    placed = zip(exams, names, alignments_of(heads, names), strict=True)
    return [Sighting(exam, name, to_common, plane) for exam, name, to_common in placed]


def alignments_of(heads: Sequence[Head], names: Sequence[str]) -> list[np.ndarray]:
    """For each exam, the matrix that takes its points to the first one's. Another patient's is refused by its name.

    Each is aligned to the last one before it that is not cut off, which it resembles most.
    """
    matrices = [np.eye(4)]
    for index in range(1, len(heads)):
        anchor = next((other for other in reversed(range(index)) if not heads[other].is_cut_off), index - 1)
        try:
            matrices.append(matrices[anchor] @ align_exams(heads[anchor].anatomy, heads[index].anatomy))
        except BratsError as error:
            raise BratsError(f"{error} They are {names[anchor]} and {names[index]}.") from error
    return matrices


def names_of(heads: Sequence[Head]) -> list[str]:
    return [name_of(head.date, number) for number, head in enumerate(heads, 1)]


def name_of(day: datetime.date | None, number: int) -> str:
    """What a timeline calls an exam."""
    return day_in_words(day) if day else f"exam {number}"
