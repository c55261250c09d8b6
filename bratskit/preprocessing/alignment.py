"""Bringing each sequence onto the reference's brain, and checking that it arrived."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
import SimpleITK as sitk

from bratskit.preprocessing.agreement import AlignmentProbe
from bratskit.preprocessing.registration import Motion, RigidRegistration
from bratskit.preprocessing.scan import Scan
from bratskit.spatial.geometry import Grid, resample
from bratskit.spatial.overlap import dice
from bratskit.study.sequences import Sequence

_STRICT_NUDGE_MM, _NUDGE_MM, _WIDE_NUDGE_MM = 1, 4, 8
# Registered public data is often 2 mm off by our measure, and its labels were drawn on it as it is.
_TOLERANCE = 1.1
_SHARED_OUTLINE_STILL_MM = 3.0
_STILL_MM = 0.3
# Two different heads reach a sharpness of about 0.17; one head in twenty stays under it.
_WEAK_SHARPNESS, _SURE_SHARPNESS = 0.12, 0.18
_SURE_HEAD_SHARPNESS = 0.2
_SAME_OUTLINE_DICE = 0.96


class Fit(Enum):
    GOOD = auto()
    WEAK = auto()
    FAILED = auto()


@dataclass(frozen=True)
class Aligned:
    """A scan's voxels on the reference's grid. `transform` is None where it was not moved."""

    voxels: np.ndarray
    transform: sitk.Euler3DTransform | None = None
    fit: Fit = Fit.GOOD


class Aligner:
    def __init__(self, reference: Scan, grid: Grid, brain: np.ndarray) -> None:
        self._reference, self._grid, self._brain = reference, grid, brain
        self.reference_voxels = reference.on_grid(grid)
        self._probe = self._probe_with(_NUDGE_MM)

    def align(self, scans: Mapping[Sequence, Scan]) -> dict[Sequence, Aligned]:
        with ThreadPoolExecutor() as pool:
            aligned = dict(zip(scans, pool.map(self._if_in_place, scans.values()), strict=True))
            if moved := [sequence for sequence in scans if not aligned[sequence]]:
                registration = RigidRegistration(self._reference, self._grid.image(self._brain))
                aligned |= zip(moved, pool.map(lambda s: self._register(registration, scans[s]), moved), strict=True)
        return {sequence: result for sequence, result in aligned.items() if result}

    def _probe_with(self, nudge_mm: int) -> AlignmentProbe:
        return AlignmentProbe(self.reference_voxels, self._brain, nudge_mm)

    def _if_in_place(self, scan: Scan) -> Aligned | None:
        if not scan.grid.matches(self._reference.grid):
            return None
        voxels = scan.on_grid(self._grid)
        if scan.shares_outline(self._reference):
            # A blurred sequence has a peak too broad for the first nudge to show.
            in_place = self._probe(voxels).is_peak(_TOLERANCE, 0.1) or self._probe_with(_WIDE_NUDGE_MM)(voxels).is_peak(
                1, 0.1
            )
        else:
            in_place = self._probe_with(_STRICT_NUDGE_MM)(voxels).is_peak(1, 0.05)
        return Aligned(voxels) if in_place else None

    def _register(self, registration: RigidRegistration, scan: Scan) -> Aligned:
        shares_outline = scan.shares_outline(self._reference)
        still_mm = _SHARED_OUTLINE_STILL_MM if shares_outline else _STILL_MM
        attempts = []
        for search_widely in (False, True):
            found = registration(scan, search_widely, ignore_outline=shares_outline)
            transform = found if Motion.of(found).at_surface_mm >= still_mm else None
            voxels = scan.on_grid(self._grid, transform)
            # Two different heads never share an outline voxel for voxel.
            fit = Fit.GOOD if shares_outline and not transform else self._fit(scan, voxels, found)
            attempts.append(Aligned(voxels, transform, fit))
            if attempts[-1].fit is Fit.GOOD:
                break
        return min(attempts, key=lambda attempt: attempt.fit.value)

    def _fit(self, scan: Scan, voxels: np.ndarray, transform: sitk.Transform) -> Fit:
        agreement = self._probe(voxels)
        if agreement.is_peak(_TOLERANCE, _SURE_SHARPNESS):
            return Fit.GOOD
        if scan.is_plainly_brain and self._reference.is_plainly_brain:
            if self._outline_dice(scan, transform) >= _SAME_OUTLINE_DICE:
                return Fit.GOOD
            return Fit.WEAK if scan.shares_outline(self._reference) else Fit.FAILED
        with_skull = AlignmentProbe(self.reference_voxels, np.ones_like(self._brain), _NUDGE_MM)(voxels)
        if with_skull.is_peak(1, _SURE_HEAD_SHARPNESS):
            return Fit.GOOD
        return Fit.WEAK if agreement.is_peak(_TOLERANCE, _WEAK_SHARPNESS) else Fit.FAILED

    def _outline_dice(self, scan: Scan, transform: sitk.Transform) -> float:
        """The overlap of two skull-stripped brains, within the scan's field of view."""
        grid = self._reference.grid.with_spacing(2.0)
        outlines = [
            sitk.GetArrayFromImage(resample(s.grid.image(s.outline()), grid, transform=t, outside=np.nan))
            for s, t in ((self._reference, None), (scan, transform))
        ]
        return dice(*(outline[np.isfinite(outlines[1])] > 0.5 for outline in outlines))
