"""Bringing each sequence onto the reference's brain, and checking that it arrived."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from bratskit.geometry import Grid
from bratskit.preprocessing.agreement import AlignmentProbe
from bratskit.preprocessing.registration import Motion, RigidRegistration
from bratskit.preprocessing.scan import Scan
from bratskit.study.sequences import Sequence

_STRICT_NUDGE_MM, _LOOSE_NUDGE_MM = 1, 4
# Registered public data is often 2 mm off by this measure, and its labels were drawn on it as it is.
_SHARED_OUTLINE_TOLERANCE = 1.15
_SHARED_OUTLINE_STILL_MM = 3.0
_STILL_MM = 0.3
_MIN_SHARPNESS = 0.1


@dataclass(frozen=True)
class Aligned:
    """A scan's voxels on the reference's grid. `transform` is None where it was not moved."""

    voxels: np.ndarray
    transform: sitk.Euler3DTransform | None = None
    fits: bool = True

    @property
    def motion(self) -> Motion:
        return Motion.of(self.transform) if self.transform else Motion()


class Aligner:
    def __init__(self, reference: Scan, grid: Grid, brain: np.ndarray) -> None:
        self._reference, self._grid, self._brain = reference, grid, brain
        self.reference_voxels = reference.on_grid(grid)
        self._probe = AlignmentProbe(self.reference_voxels, brain, _LOOSE_NUDGE_MM)

    def align(self, scans: Mapping[Sequence, Scan]) -> dict[Sequence, Aligned]:
        with ThreadPoolExecutor() as pool:
            aligned = dict(zip(scans, pool.map(self._if_in_place, scans.values()), strict=True))
            if moved := [sequence for sequence in scans if not aligned[sequence]]:
                registration = RigidRegistration(self._reference, self._grid.image(self._brain))
                aligned |= zip(moved, pool.map(lambda s: self._register(registration, scans[s]), moved), strict=True)
        return {sequence: result for sequence, result in aligned.items() if result}

    def _if_in_place(self, scan: Scan) -> Aligned | None:
        if not scan.grid.matches(self._reference.grid):
            return None
        voxels = scan.on_grid(self._grid)
        if scan.shares_outline(self._reference):
            in_place = self._probe(voxels).is_peak(_SHARED_OUTLINE_TOLERANCE)
        else:
            in_place = AlignmentProbe(self.reference_voxels, self._brain, _STRICT_NUDGE_MM)(voxels).is_peak()
        return Aligned(voxels) if in_place else None

    def _register(self, registration: RigidRegistration, scan: Scan) -> Aligned:
        shares_outline = scan.shares_outline(self._reference)
        for search_widely in (False, True):
            transform = registration(scan, search_widely)
            if Motion.of(transform).at_surface_mm < (_SHARED_OUTLINE_STILL_MM if shares_outline else _STILL_MM):
                transform = None
            voxels = scan.on_grid(self._grid, transform)
            agreement = self._probe(voxels)
            # Two different heads never share an outline voxel for voxel.
            if (shares_outline and not transform) or agreement.is_peak(_SHARED_OUTLINE_TOLERANCE, _MIN_SHARPNESS):
                return Aligned(voxels, transform)
        return Aligned(voxels, transform, fits=False)
