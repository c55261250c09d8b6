"""Rigid registration of one image of a head to another, from coarse to fine.

A pose is a matrix (4, 4) that takes the fixed image's points to the other's.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import SimpleITK as sitk

from bratskit.preprocessing.brain_points import BrainPoints
from bratskit.preprocessing.patches import AT_REST, DETAIL_RADIUS_MM, Patches, match, shifts, turns
from bratskit.preprocessing.sampling import Volume
from bratskit.preprocessing.scan import Scan
from bratskit.spatial.geometry import Grid

_BRAIN_HEIGHT_MM = 130
_SLAB_MM = 110
_SLAB_STEP_MM = 16
_WIDE_TURN_RADIANS = 0.3
_WIDE_SHIFT_MM = 25
_SAME_POSE_MM = 4
_FINE_PATCHES = 400
_FEWEST_PATCHES = 40
_MATCH_PATCHES = 600


@dataclass(frozen=True)
class Motion:
    """How far a sequence lay from the reference, at the brain's centre."""

    translation_mm: float = 0.0
    rotation_degrees: float = 0.0

    @classmethod
    def of(cls, transform: sitk.Euler3DTransform) -> "Motion":
        cosine = (np.trace(np.reshape(transform.GetMatrix(), (3, 3))) - 1) / 2
        return cls(float(np.linalg.norm(transform.GetTranslation())), float(np.degrees(np.arccos(min(1, cosine)))))


@dataclass(frozen=True)
class Fit:
    """A pose, and the evidence for it.

    `match` is the fine detail that the images share there, from 0 to 1. `gain` is the share of their agreement
    that they would lose if they stayed where their headers put them.
    """

    pose: np.ndarray
    match: float
    gain: float


def as_transform(pose: np.ndarray, centre: np.ndarray) -> sitk.Euler3DTransform:
    """A pose as SimpleITK takes it. Its translation is how far the centre moves."""
    transform = sitk.Euler3DTransform(centre.tolist())
    transform.SetMatrix(pose[:3, :3].ravel().tolist(), 1e-6)
    transform.SetTranslation((pose[:3, :3] @ centre + pose[:3, 3] - centre).tolist())
    return transform


def as_pose(transform: sitk.Euler3DTransform) -> np.ndarray:
    """The matrix (4, 4) of a transform."""
    pose = np.eye(4)
    pose[:3, :3] = np.reshape(transform.GetMatrix(), (3, 3))
    pose[:3, 3] = transform.TransformPoint((0.0, 0.0, 0.0))
    return pose


def _head_centre(volume: Volume) -> np.ndarray:
    """The middle of the tissue at the brain's height, however much of the neck the image shows."""
    points = volume.grid.points(np.argwhere(volume.voxels >= volume.voxels.mean())[::7, ::-1])
    if not len(points):
        return volume.grid.corners().mean(0)
    return points[points[:, 2] > np.quantile(points[:, 2], 0.995) - _BRAIN_HEIGHT_MM].mean(0)


class RigidRegistration:
    """Fits other scans to one, around its brain: the jaw and the neck move against it. Every run answers alike."""

    def __init__(self, fixed: Scan, brain: sitk.Image) -> None:
        self.fixed = fixed
        self.brain = BrainPoints(sitk.GetArrayFromImage(brain), Grid.of(brain))

    def __call__(self, scan: Scan, search_widely: bool = False) -> sitk.Euler3DTransform:
        """The transform from the fixed image's points to the scan's."""
        return as_transform(self.fit(scan, widely=search_widely).pose, self.brain.centre)

    def fit(self, scan: Scan, *, widely: bool = False, mirrored: bool = False) -> Fit:
        """The best pose, wherever the headers put the scan. A mirrored pose also swaps left and right."""
        by_headers = self.brain.mirror if mirrored else AT_REST
        starts = self._starts(scan, widely) @ by_headers
        rough, _ = self._coarse.fit(scan.pyramid.coarse, starts, steps=14, settled_mm=1)
        candidates = [by_headers, *self._distinct(rough)[: 8 if widely else 3]]
        if widely:
            # Blurred to that degree, some contrasts mislead. So the starts also get a try as they are.
            candidates.extend(self._starts(scan, widely=False) @ by_headers)
        poses, _ = self._medium.fit(scan.pyramid.medium, np.stack(candidates), steps=14, settled_mm=0.4)
        return self.refine(scan, poses[0], self.brain.everywhere)

    def refine(self, scan: Scan, pose: np.ndarray, points: np.ndarray) -> Fit:
        """The best pose near the one given, judged around those of the points that both images show."""
        fixed = self.fixed.pyramid.fine.as_blurred_as(scan.grid, pose[:3, :3].T)
        moving = scan.pyramid.fine.as_blurred_as(self.fixed.grid, pose[:3, :3])
        centres = points[fixed.holds(points, AT_REST, 3) & moving.holds(points, pose, 3)]
        if len(centres) < _FEWEST_PATCHES:
            return Fit(pose, 0, 0)
        patches = Patches(fixed, centres[:_FINE_PATCHES], radius_mm=10)
        (pose,), (score,) = patches.fit(moving, pose[None], steps=20, settled_mm=0.05)
        (score_at_rest,) = patches.scores(moving, AT_REST[None])
        centres = points[fixed.holds(points, AT_REST, DETAIL_RADIUS_MM) & moving.holds(points, pose, DETAIL_RADIUS_MM)]
        evidence = match(fixed, moving, pose, self.brain.off_midline(centres, _MATCH_PATCHES))
        return Fit(pose, evidence, 1 - score_at_rest / score if score > 0 else 0)

    @cached_property
    def _coarse(self) -> Patches:
        return Patches(self.fixed.pyramid.coarse, self.brain.everywhere[:80], radius_mm=30)

    @cached_property
    def _medium(self) -> Patches:
        return Patches(self.fixed.pyramid.medium, self.brain.everywhere[:200], radius_mm=16)

    def _starts(self, scan: Scan, widely: bool) -> np.ndarray:
        """The headers' pose, and those that lay the middles of the heads on each other."""
        offsets = (_head_centre(scan.pyramid.medium) - _head_centre(self.fixed.pyramid.medium))[None]
        grid = min(scan.pyramid.full.grid, self.fixed.pyramid.full.grid, key=lambda g: min(g.spacing * g.size))
        extent = grid.spacing * grid.size
        if extent.min() < _SLAB_MM:
            # A slab may show any part of the head.
            offsets = offsets + np.outer(np.arange(-3, 4) * _SLAB_STEP_MM, grid.direction[:, extent.argmin()])
        elif widely:
            offsets = offsets + np.outer([-1, 0, 1], [0, 0, _WIDE_SHIFT_MM])
        starts = shifts(np.vstack([offsets, np.zeros(3)]))
        if not widely:
            return starts
        turned = turns(np.vstack([np.eye(3), -np.eye(3)]) * _WIDE_TURN_RADIANS, self.brain.centre)
        return (starts[:, None] @ turned).reshape(-1, 4, 4)

    def _distinct(self, poses: np.ndarray) -> list[np.ndarray]:
        kept: list[np.ndarray] = []
        for pose in poses:
            if all(self.brain.distance_mm(pose, other) > _SAME_POSE_MM for other in kept):
                kept.append(pose)
        return kept
