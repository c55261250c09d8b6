"""What a straight trajectory meets."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
import SimpleITK as sitk

from bratskit.analysis.midline import side_of
from bratskit.anatomy.brain_map import ATLAS_NOTE, BrainMap, Tissue
from bratskit.anatomy.distances import Obstacle, PointSet
from bratskit.anatomy.names import Parcel
from bratskit.anatomy.route import Path, remarks_on, runs_of
from bratskit.anatomy.wording import listed
from bratskit.base.choices import DISCLAIMER
from bratskit.base.errors import BratsError
from bratskit.base.records import from_plain, to_plain
from bratskit.segmentation.labels import Label, Region
from bratskit.spatial.geometry import Grid, flip_ras_lps
from bratskit.spatial.points import Point, as_point

_MAX_LENGTH_MM = 500
_MAX_RADIUS_MM = 25
# Atlas structures farther off than this are named together, in one line.
_NEAR_MM = 10
_THICK_MM = 1.5
# Thick slices may come resampled to 1 mm. Four sharp T1ces had 46 mL or more, eight others 5 to 29.
_FEW_VESSELS_ML = 30
_TISSUES = {label: label.key for label in Label} | {Label.ENHANCING: "enhancing tumor", Label.UNSPECIFIED: "tumor"}
_PATIENTS_OWN = {"ventricles": "a ventricle", "vessels": "a vessel", "midline": "the midline"}


class Source(StrEnum):
    """Where a structure's shape comes from."""

    USER = "user"
    PATIENT = "patient"
    ATLAS = "atlas"


@dataclass(frozen=True)
class Clearance:
    """The least gap between the instrument and a structure; zero or less is a hit."""

    structure: str
    source: Source
    clearance_mm: float
    at_depth_mm: float

    @property
    def subject(self) -> str:
        """The structure as it stands within a sentence."""
        if self.source is Source.USER:
            return f"“{self.structure}”"
        if self.source is Source.ATLAS:
            article = "" if "'s area" in self.structure else "the "
            return f"{article}{self.structure} (atlas)"
        return _PATIENTS_OWN[self.structure]

    @property
    def gap_words(self) -> str:
        """The atlas is too rough for tenths of a millimetre."""
        if self.source is not Source.ATLAS:
            return f"{self.clearance_mm:.1f} mm"
        return f"{self.clearance_mm:.0f} mm" if self.clearance_mm >= 1 else "under 1 mm"

    def describe(self) -> str:
        """One sentence."""
        meets = "HITS" if self.clearance_mm <= 0 else f"passes {self.gap_words} from"
        return f"It {meets} {self.subject}, at a depth of {self.at_depth_mm:.0f} mm."


@dataclass(frozen=True)
class Crossing:
    """A stretch of the path within one of the tumor's labels."""

    label: Label
    from_mm: float
    to_mm: float


@dataclass(frozen=True)
class Assessment:
    """An assessed path. Points are LPS, and depths run from the entry.

    Attributes:
        entry_gyrus: Where the path enters the brain, by the atlas.
        entry_side: The hemisphere that it enters: "left" or "right".
        remarks: What is wrong or risky about the route, apart from the clearances.
        note: What was not assessed, and how far the rest can be trusted.
    """

    entry: Point
    target: Point
    radius_mm: float
    crossings: tuple[Crossing, ...]
    clearances: tuple[Clearance, ...]
    entry_gyrus: Parcel | None
    entry_side: str | None
    remarks: tuple[str, ...]
    note: str

    @property
    def length_mm(self) -> float:
        """From the entry to the target."""
        return math.dist(self.entry, self.target)

    @property
    def entry_words(self) -> str | None:
        """As in "the left precentral gyrus (atlas)". None if the path misses the brain."""
        place = f"{self.entry_gyrus.display_name} (atlas)" if self.entry_gyrus else "hemisphere"
        return f"the {self.entry_side} {place}" if self.entry_side else None

    @property
    def depth_to_tumor_mm(self) -> float | None:
        """None if the path does not reach the tumor."""
        return next((run.from_mm for run in self.crossings if run.label in Region.WHOLE.value), None)

    @property
    def hits(self) -> list[Clearance]:
        """The structures that the instrument touches."""
        return [clearance for clearance in self.clearances if clearance.clearance_mm <= 0]

    def as_json(self) -> dict[str, Any]:
        """Plain data, with points in RAS."""
        return {
            "entry_ras_mm": flip_ras_lps(self.entry).round(2).tolist(),
            "target_ras_mm": flip_ras_lps(self.target).round(2).tolist(),
            "length_mm": round(self.length_mm, 1),
            "depth_to_tumor_mm": self.depth_to_tumor_mm,
            "entry_gyrus": self.entry_gyrus.display_name if self.entry_gyrus else None,
            "entry_side": self.entry_side,
            "crosses": [{"label": run.label.key, "from_mm": run.from_mm, "to_mm": run.to_mm} for run in self.crossings],
            "instrument_radius_mm": self.radius_mm,
            "clearances": to_plain(self.clearances),
            "remarks": list(self.remarks),
            "note": self.note,
            "notice": DISCLAIMER,
        }

    @classmethod
    def from_json(cls, plain: Mapping[str, Any]) -> "Assessment":
        """The reverse of `as_json`. Scenes of format 1 have no sources, gyrus, side or remarks."""
        gyri = {parcel.display_name: parcel for parcel in Parcel}
        crossings = [Crossing(Label[run["label"].upper()], run["from_mm"], run["to_mm"]) for run in plain["crosses"]]
        clearances = [from_plain(Clearance, {"source": Source.USER} | fields) for fields in plain["clearances"]]
        return cls(
            entry=as_point(flip_ras_lps(plain["entry_ras_mm"])),
            target=as_point(flip_ras_lps(plain["target_ras_mm"])),
            radius_mm=plain["instrument_radius_mm"],
            crossings=tuple(crossings),
            clearances=tuple(clearances),
            entry_gyrus=gyri.get(plain.get("entry_gyrus", "")),
            entry_side=plain.get("entry_side"),
            remarks=tuple(plain.get("remarks", ())),
            note=plain["note"],
        )

    def describe(self) -> list[str]:
        """Lines for a reader, without the note: the path, then what is wrong with it, then what it clears."""
        through = f", and enters the brain by {self.entry_words}" if self.entry_words else ""
        lines = [f"The path is {self.length_mm:.1f} mm long{through}.", self._describe_crossings(), *self.remarks]

        nearest_first = sorted(self.clearances, key=lambda clearance: clearance.clearance_mm)
        far = [c for c in nearest_first if c.source is Source.ATLAS and c.clearance_mm > _NEAR_MM]
        lines += [clearance.describe() for clearance in nearest_first if clearance not in far]
        if far:
            is_all = len(far) == sum(clearance.source is Source.ATLAS for clearance in self.clearances)
            lines.append(f"It stays over {_NEAR_MM} mm from every {'' if is_all else 'other '}atlas area and tract.")
        return lines

    def _describe_crossings(self) -> str:
        stretches = [f"{_TISSUES[run.label]} from {run.from_mm} to {run.to_mm} mm" for run in self.crossings]
        through = f"runs through {listed(stretches)}"
        if self.depth_to_tumor_mm is not None:
            return f"It {through}."
        return f"It {through}, and does not reach the tumor." if stretches else "It does not reach the tumor."


def check_path(labels: sitk.Image, entry: np.ndarray, target: np.ndarray, radius_mm: float) -> None:
    """Refuse a path that cannot be assessed."""
    if not 1 <= np.linalg.norm(target - entry) <= _MAX_LENGTH_MM:
        raise BratsError(f"The entry and the target must lie 1 to {_MAX_LENGTH_MM} mm apart.")
    if not 0 <= radius_mm <= _MAX_RADIUS_MM:
        raise BratsError(f"An instrument's radius is 0 to {_MAX_RADIUS_MM} mm.")
    if not Grid.of(labels).covers(target):
        raise BratsError("The target lies outside the image. Points are RAS, in mm, as Slicer shows them.")


def assess_trajectory(
    brain_map: BrainMap,
    labels: sitk.Image,
    entry: np.ndarray,
    target: np.ndarray,
    *,
    radius_mm: float = 1.0,
    avoid: Mapping[str, Obstacle] | None = None,
) -> Assessment:
    """Assess a path against the ventricles, the vessels, the midline, the atlas and the user's own structures.

    Args:
        brain_map: The patient's anatomy.
        labels: The tumor's mask.
        entry: In LPS, as `target` is.
        target: Within the image.
        radius_mm: Of the instrument.
        avoid: The user's own structures, by name.
    """
    check_path(labels, entry, target, radius_mm)
    path = Path.between(entry, target)
    along = Grid.of(labels).values_at(sitk.GetArrayViewFromImage(labels), path.points)
    crossings = [
        Crossing(Label(along[run.start]), path.depth(run.start), path.depth(run.stop - 1))
        for run in runs_of(along)
        if along[run.start]
    ]

    in_brain = path.points[brain_map.holds(Tissue.BRAIN, path.points)]
    gyrus = Parcel(brain_map.atlas.parcels_at(in_brain[:1])[0]) if brain_map.atlas and len(in_brain) else None
    side = side_of(brain_map.in_template(in_brain[:1])[:, 0]) if len(in_brain) else None
    return Assessment(
        entry=as_point(entry.round(2)),
        target=as_point(target.round(2)),
        radius_mm=radius_mm,
        crossings=tuple(crossings),
        clearances=clearances_along(path, brain_map, radius_mm, avoid or {}),
        entry_gyrus=gyrus,
        entry_side=side,
        remarks=remarks_on(path, brain_map),
        note=_note(brain_map),
    )


def clearances_along(
    path: Path, brain_map: BrainMap, radius_mm: float, avoid: Mapping[str, Obstacle]
) -> tuple[Clearance, ...]:
    """How near an instrument on the path comes to each structure."""
    points = PointSet(path.points)
    clearances = []
    for name, source, obstacle in _obstacles(brain_map, avoid):
        distance_mm, nearest = points.nearest(obstacle)
        clearances.append(Clearance(name, source, round(distance_mm - radius_mm, 1), path.depth(nearest)))
    return tuple(clearances)


def _obstacles(brain_map: BrainMap, avoid: Mapping[str, Obstacle]) -> list[tuple[str, Source, Obstacle]]:
    def midline(points: np.ndarray) -> np.ndarray:
        return np.abs(brain_map.in_template(points)[:, 0])

    obstacles = [(name, Source.USER, obstacle) for name, obstacle in avoid.items()]
    for tissue, obstacle in brain_map.tissue_obstacles.items():
        obstacles.append((str(tissue.name).lower(), Source.PATIENT, obstacle))
    obstacles.append(("midline", Source.PATIENT, midline))
    for structure, obstacle in brain_map.structure_obstacles.items():
        obstacles.append((structure.display_name, Source.ATLAS, obstacle))
    return obstacles


def _note(brain_map: BrainMap) -> str:
    sentences = []
    if not brain_map.has_t1ce:
        sentences.append("Vessels were not assessed: the study has no T1ce.")
    elif Tissue.VESSELS not in brain_map.tissue_obstacles:
        sentences.append("Vessels were not assessed: none enhances in the T1ce.")
    else:
        sentences.append("Only vessels that enhance within the brain's outline are seen, and none in the tumor.")
        if brain_map.voxel_mm > _THICK_MM:
            sentences.append(f"At {brain_map.voxel_mm:.1f} mm a voxel, only large ones are.")
        elif brain_map.volume_ml(Tissue.VESSELS) < _FEW_VESSELS_ML:
            sentences.append("This T1ce shows few, so a path that clears them may still meet a vessel.")
    if not brain_map.atlas:
        sentences.append(f"Ventricles, functional areas and tracts were not assessed: {brain_map.fault}.")
    else:
        if Tissue.VENTRICLES not in brain_map.tissue_obstacles:
            sentences.append("Ventricles were not assessed: none was found.")
        sentences.append(ATLAS_NOTE)
    return " ".join(sentences)
