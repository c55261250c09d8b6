"""Remarks on the route that a straight path takes into and through the brain."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bratskit.anatomy.brain_map import BrainMap, Tissue
from bratskit.anatomy.distances import MaskObstacle
from bratskit.anatomy.names import Lobe, Parcel
from bratskit.anatomy.wording import listed

_STEP_MM = 0.1
# Skin, temporal muscle and bone together are up to about this thick.
_THICKEST_COVER_MM = 25
_ABOVE_SKIN_MM = 5
_BELOW_SURFACE_MM = 5
_OTHER_SIDE_MM = 2
SINUS_MM = 10
# Shorter stretches outside the tissue are single noisy voxels.
_LEAST_GAP_MM = 1.5
_LEAST_PASSAGE_MM = 3
DEEP_PARCELS = [parcel for parcel in Parcel if parcel.lobe in (Lobe.DEEP, Lobe.BRAINSTEM)]


@dataclass(frozen=True, eq=False)
class Path:
    """Points (n, 3) every 0.1 mm from an entry to a target, and their depths."""

    points: np.ndarray
    depths: np.ndarray

    @classmethod
    def between(cls, entry: np.ndarray, target: np.ndarray) -> "Path":
        """The straight path."""
        length = float(np.linalg.norm(target - entry))
        depths = np.linspace(0, length, round(length / _STEP_MM) + 1)
        return cls(entry + np.outer(depths / length, target - entry), depths)

    def depth(self, index: int) -> float:
        """Of one point, rounded to 0.1 mm."""
        return round(float(self.depths[index]), 1)


def runs_of(values: np.ndarray) -> list[slice]:
    """The stretches over which the values stay the same."""
    edges = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]
    return [slice(start, stop) for start, stop in pairwise(edges)]


def under_the_vault(in_template: np.ndarray) -> np.ndarray:
    """Whether points on the cerebrum's surface, in MNI152 space (LPS), lie where a burr hole can reach them.

    The rest lies over the orbits and the skull base, or along the transverse sinuses.
    """
    left, back, up = in_template.T
    is_upper = up >= 15
    is_temporal = (np.abs(left) >= 52) & (back >= -10) & (back <= 55) & (up >= -22)
    # In front of the ear, the temporal bone is open down to the zygomatic arch.
    is_anterior_temporal = (np.abs(left) >= 52) & (back >= -14) & (back <= 20) & (up >= -32)
    is_posterior = (back > 55) & (up >= -5)
    return is_upper | is_temporal | is_anterior_temporal | is_posterior


def under_the_occiput(in_template: np.ndarray) -> np.ndarray:
    """The same for the cerebellum's surface: below the transverse sinuses, and behind the sigmoid ones."""
    _, back, up = in_template.T
    return (back >= 68) & (up <= -32)


def is_outside_tissue(brain_map: BrainMap, points: np.ndarray) -> np.ndarray:
    """Whether each point lies in a sulcus, a fissure, a cistern or outside the brain."""
    return ~brain_map.holds(Tissue.CORTEX | Tissue.VENTRICLES, points)


def remarks_on(path: Path, brain_map: BrainMap) -> tuple[str, ...]:
    """What is wrong or risky about a route, one sentence each."""
    in_brain = brain_map.holds(Tissue.BRAIN, path.points)
    remarks = _on_the_entry(path.points[:1], bool(in_brain[0]), brain_map)
    if not in_brain.any():
        return (*remarks, "The path misses the brain.")
    if not in_brain[-1]:
        remarks.append("The target lies outside the brain.")

    inner = Path(path.points[in_brain.argmax() :], path.depths[in_brain.argmax() :])
    in_template = brain_map.in_template(inner.points)
    remarks += _on_the_sides(inner, in_template[:, 0])
    enters_from_outside = brain_map.outside(inner.points[:1])[0] <= _BELOW_SURFACE_MM
    if enters_from_outside:
        if not (under_the_vault(in_template[:1]) | under_the_occiput(in_template[:1]))[0]:
            remarks.append("The path enters the brain from the face, the skull base or near a transverse sinus.")
        elif abs(in_template[0, 0]) < SINUS_MM:
            remarks.append(f"The path enters within {SINUS_MM} mm of the midline, by the sagittal sinus and its veins.")
    return (*remarks, *_on_the_sulci(inner, brain_map), *_on_deep_structures(inner, brain_map))


def _on_the_entry(entry: np.ndarray, in_brain: bool, brain_map: BrainMap) -> list[str]:
    if in_brain:
        depth_mm = brain_map.outside(entry)[0]
        if depth_mm > _BELOW_SURFACE_MM:
            return [f"The entry lies {depth_mm:.0f} mm inside the brain; the way to it was not assessed."]
    elif brain_map.scalp is not None:
        if (height_mm := MaskObstacle(brain_map.scalp)(entry)[0]) > _ABOVE_SKIN_MM:
            return [f"The entry lies in the air, {height_mm:.0f} mm from the skin."]
    elif (height_mm := brain_map.brain_obstacle(entry)[0]) > _THICKEST_COVER_MM:
        return [f"The entry lies {height_mm:.0f} mm from the brain: in the air, or in the face or the neck."]
    return []


def _on_the_sides(path: Path, leftward_mm: np.ndarray) -> list[str]:
    towards_target = leftward_mm * np.sign(leftward_mm[-1])
    if towards_target.min() > -_OTHER_SIDE_MM or towards_target[-1] < _OTHER_SIDE_MM:
        return []
    other = "right" if leftward_mm[-1] > 0 else "left"
    depth = path.depth(int(np.flatnonzero(towards_target < 0)[-1]))
    return [f"The path runs through the other hemisphere, the {other}, and crosses the midline {depth:.0f} mm deep."]


def _on_the_sulci(path: Path, brain_map: BrainMap) -> list[str]:
    is_outside = is_outside_tissue(brain_map, path.points)
    gaps = [
        f"{path.depth(run.start):.0f}"
        for run in runs_of(is_outside)
        if is_outside[run.start] and run.start > 0 and (run.stop - run.start) * _STEP_MM >= _LEAST_GAP_MM
    ]
    return [f"The path crosses a sulcus or a cistern at a depth of {listed(gaps)} mm."] if gaps else []


def _on_deep_structures(path: Path, brain_map: BrainMap) -> list[str]:
    if not brain_map.atlas:
        return []
    parcels = brain_map.atlas.parcels_at(path.points[brain_map.holds(Tissue.CORTEX, path.points)])
    lengths_mm = np.bincount(parcels, minlength=max(Parcel) + 1) * _STEP_MM
    passed = [parcel for parcel in Parcel if lengths_mm[parcel] >= _LEAST_PASSAGE_MM]
    remarks = []
    if deep := [parcel.display_name for parcel in passed if parcel in DEEP_PARCELS]:
        remarks.append(f"By the atlas, the path runs in or beside the {listed(deep)}.")
    lobes = {parcel.lobe for parcel in passed}
    if Lobe.CEREBELLUM in lobes and lobes - {Lobe.CEREBELLUM, Lobe.BRAINSTEM}:
        remarks.append("By the atlas, the path pierces the tentorium.")
    return remarks
