"""Where lesions and brains lie, in the frame that a timeline's exams share."""

from functools import cached_property

import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from scipy.spatial import ConvexHull, KDTree

from bratskit.analysis.lesions import TOUCHING, Lesion
from bratskit.base.choices import Basis
from bratskit.base.memo import Memo
from bratskit.segmentation.run import Run
from bratskit.spatial.geometry import Grid
from bratskit.study.sequences import Sequence

_SAMPLED_POINTS = 1500
# Two outlines of one brain differ by a few millimetres.
_OUTLINE_TOLERANCE_MM = 4
_TOLERATED_SHARE_OUTSIDE = 0.05
_HULLS = Memo[np.ndarray](128)


class Footprint:
    """The place of one lesion. `to_common` takes its exam's points to the shared frame."""

    def __init__(self, lesion: Lesion, to_common: np.ndarray) -> None:
        self.lesion = lesion
        grid = lesion.grid.moved(to_common)
        indices = np.argwhere(lesion.labels)[:, ::-1]
        self.points = grid.points(indices[:: 1 + len(indices) // _SAMPLED_POINTS])
        self._grid = grid.cropped(tuple(slice(-1, n + 1) for n in grid.shape))
        corners = self._grid.corners()
        self._low = corners.min(0)
        self._high = corners.max(0)

    @cached_property
    def _widened(self) -> np.ndarray:
        """A voxel wider, for the error of the alignment."""
        return ndimage.maximum_filter(np.pad(self.lesion.labels > 0, 1), footprint=TOUCHING)

    def share_within(self, other: "Footprint") -> float:
        if not self._may_reach(other, 0):
            return 0.0
        return float(other._grid.values_at(other._widened, self.points).mean())

    def gap_mm(self, other: "Footprint", reach_mm: float) -> float:
        """The distance between the two, or infinity beyond the reach."""
        if not self._may_reach(other, reach_mm):
            return np.inf
        if self.share_within(other) or other.share_within(self):
            return 0.0
        return float(KDTree(other.points).query(self.points, distance_upper_bound=reach_mm)[0].min())

    def _may_reach(self, other: "Footprint", reach_mm: float) -> bool:
        return bool((self._low - reach_mm <= other._high).all() and (other._low - reach_mm <= self._high).all())


class Coverage:
    """The part of the head that an exam shows: the convex hull of its brain, which bridges any cavity."""

    def __init__(self, anatomy: sitk.Image, to_common: np.ndarray) -> None:
        voxels = sitk.GetArrayViewFromImage(anatomy)
        grid = Grid.of(anatomy)
        self._faces = _HULLS.answer((voxels, grid.affine), lambda: _hull(voxels, grid)) @ np.linalg.inv(to_common)

    def holds(self, footprint: Footprint) -> bool:
        points = footprint.points[::5]
        centre = points.mean(0)
        radius_mm = np.linalg.norm(points - centre, axis=1).max()
        near = self._faces[self._faces @ [*centre, 1] + radius_mm > _OUTLINE_TOLERANCE_MM]
        is_outside = (points @ near[:, :3].T + near[:, 3] > _OUTLINE_TOLERANCE_MM).any(1)
        return bool(is_outside.mean() <= _TOLERATED_SHARE_OUTSIDE)


def _hull(anatomy: np.ndarray, grid: Grid) -> np.ndarray:
    """Its faces (n, 4), each as its outward normal and its offset."""
    # The anatomy is 1 where the brain was expected and the image has nothing.
    shown = ndimage.binary_opening(anatomy > 1)
    outline = np.argwhere(shown & ~ndimage.binary_erosion(shown))[::3, ::-1]
    return ConvexHull(grid.points(outline)).equations


def cutting_sequences(run: Run, basis: Basis) -> list[Sequence]:
    """Those that the tumor reaches beyond, of the sequences that this kind of lesion is measured on."""
    needed = {
        Basis.ENHANCING: Sequence.T1CE,
        Basis.FLAIR: Sequence.FLAIR if Sequence.FLAIR in run.sequences else Sequence.T2,
    }
    # The mask ends where the reference does.
    wanted = {run.reference, *(needed[kind] for kind in basis.kinds)}
    return [sequence for sequence in run.cut_by if sequence in wanted]
