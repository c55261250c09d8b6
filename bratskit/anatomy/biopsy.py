"""A suggested needle biopsy: one target, and the best few entries with their reasons."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import SimpleITK as sitk
from numpy.typing import ArrayLike

from bratskit.anatomy.biopsy_entries import WINDOW_MM, Candidate, best_entries
from bratskit.anatomy.biopsy_target import Target, choose_target
from bratskit.anatomy.brain_map import BrainMap
from bratskit.anatomy.distances import Obstacle
from bratskit.anatomy.route import Path
from bratskit.anatomy.trajectory import Assessment, Clearance, Source, assess_trajectory, clearances_along
from bratskit.anatomy.wording import listed
from bratskit.base.choices import DISCLAIMER
from bratskit.base.errors import BratsError
from bratskit.segmentation.labels import Region
from bratskit.spatial.geometry import Grid, flip_ras_lps

STARTING_POINT = "A starting point for the surgeon to move. Check every path on the images."
_THICKEST_COVER_MM = 40


@dataclass(frozen=True)
class BiopsyEntry:
    """One way to the target.

    Attributes:
        angle_degrees: Between the path and the skull's normal.
        window_mm: How much of the needle's window, centred on the target, lies in the target's tissue.
        merits: What a trajectory's assessment leaves out, one sentence each: the angle and the window.
    """

    trajectory: Assessment
    angle_degrees: float
    window_mm: float
    merits: tuple[str, ...]

    @property
    def reasons(self) -> tuple[str, ...]:
        """What speaks for and against it: its merits, its hits, what it passes, and the remarks on its route."""
        path = self.trajectory
        cleared = sorted((c for c in path.clearances if c.clearance_mm > 0), key=lambda c: c.clearance_mm)
        named = [c for c in cleared if c.source is not Source.ATLAS]
        named += [c for c in cleared if c.source is Source.ATLAS][:1]
        gaps = [f"{clearance.gap_words} from {clearance.subject}" for clearance in named]
        passes = [f"It passes {listed(gaps)}."] if gaps else []
        return (*self.merits, *(hit.describe() for hit in path.hits), *passes, *path.remarks)


@dataclass(frozen=True)
class Biopsy:
    """A target and up to three entries, best first. They lie on the skin if it is known, and else on the brain."""

    target: Target
    entries: tuple[BiopsyEntry, ...]
    entries_on_skin: bool

    @property
    def note(self) -> str:
        """How far the suggestion can be trusted."""
        return f"{STARTING_POINT} {self.entries[0].trajectory.note}"

    def trajectory(self, rank: int) -> Assessment:
        """The path from the entry of a rank. Ranks start at 1."""
        if not 1 <= rank <= len(self.entries):
            raise BratsError(f"There is no entry {rank}: {len(self.entries)} could be found.")
        return self.entries[rank - 1].trajectory

    def as_json(self) -> dict[str, Any]:
        """Plain data, with points in RAS."""
        return {
            "target_ras_mm": flip_ras_lps(self.target.point).round(2).tolist(),
            "target_tissue": self.target.region.key,
            "target_inset_mm": round(self.target.inset_mm, 1),
            "window_mm": WINDOW_MM,
            "entries_on": "skin" if self.entries_on_skin else "brain",
            "entries": [
                {
                    "rank": rank,
                    "angle_degrees": round(entry.angle_degrees, 1),
                    "window_in_tissue_mm": round(entry.window_mm, 1),
                    "reasons": list(entry.reasons),
                    **entry.trajectory.as_json(),
                }
                for rank, entry in enumerate(self.entries, 1)
            ],
            "note": self.note,
            "notice": DISCLAIMER,
        }

    def describe_target(self) -> str:
        """One line."""
        target = self.target
        line = f"Target at {ras_words(target.point)}, {target.inset_mm:.1f} mm inside the {target.tissue_name}."
        return line if target.region is Region.ENHANCING else f"{line} The mask has no enhancing tumor to aim at."

    def describe_entry(self, rank: int) -> list[str]:
        """A heading, and the entry's reasons under it. Ranks start at 1."""
        entry = self.entries[rank - 1]
        surface = "skin" if self.entries_on_skin else "brain's surface"
        heading = f"Entry {rank}, on the {surface} at {ras_words(entry.trajectory.entry)}:"
        return [heading, *(f"  {reason}" for reason in entry.reasons)]

    def describe(self) -> list[str]:
        """Lines for a reader, without the note."""
        ranks = range(1, len(self.entries) + 1)
        return [self.describe_target(), *(line for rank in ranks for line in self.describe_entry(rank))]


def ras_words(point: ArrayLike) -> str:
    """A point in LPS, as Slicer would show it."""
    right, anterior, superior = flip_ras_lps(point)
    return f"RAS ({right:z.1f}, {anterior:z.1f}, {superior:z.1f})"


def suggest_biopsy(
    brain_map: BrainMap,
    labels: sitk.Image,
    *,
    radius_mm: float = 1.0,
    avoid: Mapping[str, Obstacle] | None = None,
) -> Biopsy:
    """Choose a target, and rank the entries by length, angle, clearance and the window's yield.

    The keywords are those of `assess_trajectory`.
    """
    target = choose_target(brain_map, labels, avoid or {})
    chosen = best_entries(brain_map, labels, target, radius_mm, avoid or {})
    if not chosen:
        raise BratsError("No place on the skull gives a straight way to the target. Place the entry by hand.")

    scalp = brain_map.scalp
    entries = []
    for candidate in chosen:
        entry = candidate.point if scalp is None else _on_skin(candidate.point, target.point, scalp)
        path = assess_trajectory(brain_map, labels, entry, target.point, radius_mm=radius_mm, avoid=avoid)
        tip = target.point + WINDOW_MM / 2 * (target.point - entry) / np.linalg.norm(target.point - entry)
        beyond = clearances_along(Path.between(target.point, tip), brain_map, radius_mm, avoid or {})
        merits = _merits(path, beyond, candidate, target)
        entries.append(BiopsyEntry(path, candidate.angle_degrees, candidate.window_mm, merits))
    return Biopsy(target, tuple(entries), scalp is not None)


def _on_skin(on_brain: np.ndarray, target: np.ndarray, scalp: sitk.Image) -> np.ndarray:
    outward = (on_brain - target) / np.linalg.norm(on_brain - target)
    points = Path.between(on_brain, on_brain + _THICKEST_COVER_MM * outward).points
    in_head = np.flatnonzero(Grid.of(scalp).values_at(sitk.GetArrayViewFromImage(scalp), points))
    return points[in_head[-1]] if len(in_head) else on_brain


def _merits(path: Assessment, beyond: Iterable[Clearance], candidate: Candidate, target: Target) -> tuple[str, ...]:
    """`beyond` is for the half of the window that lies past the target."""
    through = f" through {path.entry_words}" if path.entry_words else ""
    merits = [
        f"{path.length_mm:.0f} mm long{through}, {candidate.angle_degrees:.0f}° from the perpendicular to the skull.",
        f"{candidate.window_mm:.1f} mm of a {WINDOW_MM:.0f} mm window lie in the {target.tissue_name}.",
    ]
    already_hit = {hit.subject for hit in path.hits}
    if by_window := [c.subject for c in beyond if c.clearance_mm <= 0 and c.subject not in already_hit]:
        merits.append(f"Past the target, the window HITS {listed(by_window)}.")
    return tuple(merits)
