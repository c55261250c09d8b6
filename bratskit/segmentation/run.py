"""The record of a run: what was given, what was done to it, and what came out before any edit."""

import platform
import re
import sys
from dataclasses import dataclass, field
from typing import Any

from bratskit import __version__
from bratskit.base.choices import DISCLAIMER, Device, Model
from bratskit.base.records import from_plain, to_plain
from bratskit.base.stages import Stage
from bratskit.segmentation.labels import Label
from bratskit.segmentation.removed import Removed
from bratskit.segmentation.volumes import Volumes
from bratskit.study.sequences import Sequence

FORMAT_VERSION = 2
# Format 1 quoted each series' description, and staff type names and birth dates into those.
_QUOTED_DESCRIPTION = re.compile(r"(series \w+) \(.*\)(?= holds |$)")


@dataclass(frozen=True)
class CorrectedMotion:
    """How far a sequence lay from the reference, at the brain's centre."""

    translation_mm: float
    rotation_degrees: float


@dataclass(frozen=True)
class SequenceRecord:
    """`source` says how the sequence got its role, and names no patient. It covers `brain_share` of the brain."""

    source: str
    spacing_mm: tuple[float, ...]
    motion: CorrectedMotion
    brain_share: float = 1.0

    @property
    def was_moved(self) -> bool:
        return bool(self.motion.translation_mm or self.motion.rotation_degrees)


def library_versions() -> dict[str, str]:
    loaded = [name for name in ("numpy", "SimpleITK", "openvino", "torch") if name in sys.modules]
    versions: dict[str, str] = {name: str(sys.modules[name].__version__) for name in loaded}
    return {"bratskit": __version__, "python": platform.python_version(), **versions}


@dataclass(frozen=True)
class Run:
    """What `summary.json` holds. It has no path, and nothing that names the patient.

    Attributes:
        volumes_ml: Those of the mask as it first came, before any edit.
        segments: The labels that the sequences can show.
        cut_by: The sequences whose field of view the tumor leaves. The volumes are then lower bounds.
        left_out: Sequences that were given and not used, each with the reason.
        model: None where the mask was made elsewhere; so are `device` and `precision`.

    Example:
        >>> exam.run.reference.display_name, exam.run.sequences["flair"].spacing_mm
        ('T1ce', (1.0, 1.0, 1.0))
    """

    volumes_ml: Volumes
    segments: tuple[Label, ...]
    warnings: tuple[str, ...]
    sequences: dict[Sequence, SequenceRecord]
    reference: Sequence
    skull_removed: bool
    bias_corrected: bool
    brain_volume_ml: float
    cut_by: tuple[Sequence, ...] = ()
    left_out: dict[Sequence, str] = field(default_factory=dict)
    removed: Removed = field(default_factory=Removed)
    model: Model | None = None
    weights_sha256: dict[Model, str] = field(default_factory=dict)
    device: Device | None = None
    precision: str | None = None
    versions: dict[str, str] = field(default_factory=library_versions)
    timings_s: dict[Stage, float] = field(default_factory=dict)

    @property
    def tumor_found(self) -> bool:
        return any(self.volumes_ml.values())

    def as_json(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "notice": DISCLAIMER,
            "tumor_found": self.tumor_found,
            **to_plain(self),
            "missing_sequences": [str(sequence) for sequence in Sequence if sequence not in self.sequences],
        }

    @classmethod
    def from_json(cls, summary: dict[str, Any]) -> "Run":
        """From a summary of either format. One in a scene of format 1 may lack its version."""
        if summary.get("format_version", 1) == 1:
            summary = _without_descriptions(summary)
        return from_plain(cls, summary)


def _without_descriptions(summary: dict[str, Any]) -> dict[str, Any]:
    def unquoted(text: str) -> str:
        return _QUOTED_DESCRIPTION.sub(r"\1", text)

    sequences = {key: facts | {"source": unquoted(facts["source"])} for key, facts in summary["sequences"].items()}
    return summary | {"sequences": sequences, "warnings": [unquoted(warning) for warning in summary["warnings"]]}
