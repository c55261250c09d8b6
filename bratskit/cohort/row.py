"""What a cohort's table says of one study."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum

from bratskit.analysis.quality import Quality
from bratskit.exam.exam import Exam
from bratskit.segmentation.volumes import VOLUME_KEYS, Volumes

_HASH_DIGITS = 8


class Status(StrEnum):
    """Where a study stands."""

    FAILED = "failed"
    # The result has changed since its numbers were worked out.
    OUTDATED = "outdated"
    CHECK = "check"
    WARNINGS = "warnings"
    OK = "ok"
    REVIEWED = "reviewed"


def status_of(exam: Exam, quality: Quality | None) -> Status:
    """Only a reader's review lifts a doubt."""
    if exam.reviewed:
        return Status.REVIEWED
    if quality and quality.is_doubtful:
        return Status.CHECK
    return Status.WARNINGS if exam.warnings else Status.OK


def model_name(model: str, digests: Iterable[str]) -> str:
    """A network with the start of its weights' hash, which tells a fine-tuned one from the shipped one."""
    return " ".join([model, *(digest[:_HASH_DIGITS] for digest in digests)])


def volume_cells(volumes_ml: Volumes) -> dict[str, float | None]:
    """A table's columns of volumes."""
    return {f"{key}_ml": volumes_ml.get(key) for key in VOLUME_KEYS}


@dataclass(frozen=True)
class Row:
    """One study of a cohort.

    Attributes:
        study: Its name, which is also that of its result folder.
        quality: The expected Dice of the network's mask. None for a mask that was made elsewhere.
        location: The side and the lobes, as in "left frontoparietal".
        model: The network, with the start of its weights' hash.
        warnings: For a study that failed, the cause.
    """

    study: str
    status: Status
    quality: float | None = None
    volumes_ml: Volumes = field(default_factory=dict)
    volumes_are_lower_bounds: bool | None = None
    side: str | None = None
    location: str | None = None
    sum_of_products_mm2: float | None = None
    edited_ml: float | None = None
    model: str | None = None
    warnings: tuple[str, ...] = ()

    @property
    def has_numbers(self) -> bool:
        """Whether there is a result, and the row describes it as it is now."""
        return self.status not in (Status.FAILED, Status.OUTDATED)

    def cells(self) -> dict[str, object]:
        """The row of `cohort.csv`."""
        return {
            "study": self.study,
            "status": self.status.value,
            "quality": self.quality,
            **volume_cells(self.volumes_ml),
            "volumes_are_lower_bounds": self.volumes_are_lower_bounds,
            "side": self.side,
            "location": self.location,
            "sum_of_products_mm2": self.sum_of_products_mm2,
            "edited_ml": self.edited_ml,
            "model": self.model,
            "warnings": " ".join(self.warnings),
        }


def worst_first(rows: Iterable[Row]) -> list[Row]:
    """Failures, then the masks that nobody has reviewed by rising quality, then the reviewed ones."""

    def rank(row: Row) -> tuple[bool, bool, float, str]:
        quality = 1.0 if row.quality is None else row.quality
        return row.status is not Status.FAILED, row.status is Status.REVIEWED, quality, row.study

    return sorted(rows, key=rank)
