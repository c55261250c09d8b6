"""Where the brain is, whether or not the skull has already been removed."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import SimpleITK as sitk

from bratskit.base.choices import Device
from bratskit.base.errors import BratsError
from bratskit.preprocessing.registration import as_transform
from bratskit.preprocessing.scan import Scan
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, resample
from bratskit.spatial.morphology import grown, grown_by_cube, shrunk, shrunk_by_cube

_SMALLEST_BRAIN_ML = 150
_ALREADY_STRIPPED = 0.85
# Beyond a cut, another sequence must show this much tissue to be worth a look. A cap 3 mm high gives that.
_SMALLEST_GAIN_ML = 6
_COARSE_MM = 4


@dataclass(frozen=True)
class Brain:
    """A mask on a 1 mm grid that is cropped to it."""

    grid: Grid
    mask: np.ndarray
    skull_removed: bool

    def moved(self, pose: np.ndarray) -> "Brain":
        """The same brain, where the pose puts its points."""
        return replace(self, grid=self.grid.moved(pose))

    def on(self, grid: Grid) -> np.ndarray:
        """The mask on another grid."""
        return _mask_on(self.mask, self.grid, grid)


def _mask_on(mask: np.ndarray, own_grid: Grid, grid: Grid) -> np.ndarray:
    return sitk.GetArrayFromImage(resample(own_grid.image(mask.view(np.uint8) * np.uint8(255)), grid)) > 127


def _cropped(mask: np.ndarray, grid: Grid, skull_removed: bool) -> Brain | None:
    box = boxes.bounding_box(mask)
    if not box or np.count_nonzero(mask[box]) < _SMALLEST_BRAIN_ML * 1000:
        return None
    return Brain(grid.cropped(box), np.ascontiguousarray(mask[box]), skull_removed)


def locate_brain(scan: Scan, others: Iterable[Scan] = (), device: Device = Device.CPU) -> Brain | None:
    """The brain that a scan shows, on its own lattice, or None if it shows next to none."""
    grid = scan.working_grid
    # Masks that were made together are joined, since one sequence may be zero where the others are not.
    alike = [other.foreground for other in others if other.grid.matches(scan.grid) and other.shares_outline(scan)]
    foreground = reduce(np.logical_or, alike, scan.foreground)
    if not scan.is_plainly_brain:
        from bratskit.preprocessing.skull_stripping import find_brain

        found = find_brain(scan.image, grid, device)
        found_ml = np.count_nonzero(found) * grid.voxel_ml
        if found_ml < _ALREADY_STRIPPED * np.count_nonzero(foreground) * scan.grid.voxel_ml:
            return _cropped(found, grid, skull_removed=True)
    mask = foreground if grid is scan.grid else _mask_on(foreground, scan.grid, grid)
    return _cropped(mask, grid, skull_removed=False)


def no_brain_error() -> BratsError:
    """The refusal for a study in which `locate_brain` finds nothing."""
    return BratsError(
        f"Less than {_SMALLEST_BRAIN_ML} mL of brain was found. Check that the images show a head, in mm."
    )


def joined(brains: list[Brain], lattice: Grid) -> Brain:
    """The brains together, on a lattice that goes on beyond its grid as far as they do."""
    grid = extended_to(lattice, np.vstack([brain.grid.with_margin(1).corners() for brain in brains]))
    mask = reduce(np.logical_or, (brain.on(grid) for brain in brains))
    whole = _cropped(mask, grid, any(brain.skull_removed for brain in brains))
    if not whole:
        raise no_brain_error()
    return whole


def extended_to(lattice: Grid, points: np.ndarray) -> Grid:
    """The smallest grid on a lattice whose voxels hold all the points."""
    indices = np.rint(lattice.indices(points)).astype(int)[:, ::-1]
    return lattice.cropped(tuple(map(slice, indices.min(0).tolist(), (indices.max(0) + 1).tolist())))


def completed(brain: Brain, anchor: Scan, others: Iterable[tuple[Scan, np.ndarray]], device: Device) -> Brain:
    """The brain with what other scans show of it outside the anchor's view. Their poses take the anchor's points."""
    looked = [(anchor, np.eye(4))]
    for scan, pose in others:
        if scan.shares_outline(anchor) and scan.grid.matches(anchor.grid):
            continue
        if _tissue_beyond_ml(brain, looked, scan, pose) < _SMALLEST_GAIN_ML:
            continue
        if found := locate_brain(scan, device=device):
            found = found.moved(np.linalg.inv(pose))
            # Slices at the edge of a view are outlined poorly, so there too the other scan has its say.
            unseen = grown_by_cube(_unseen(found.grid, looked), _COARSE_MM)
            brain = joined([brain, replace(found, mask=found.mask & unseen)], brain.grid)
        looked.append((scan, pose))
    return brain


def _shows_tissue(scan: Scan, pose: np.ndarray, grid: Grid) -> np.ndarray:
    transform = as_transform(pose, grid.origin)
    voxels = resample(scan.image, grid, sitk.sitkNearestNeighbor, transform, scan.background)
    return sitk.GetArrayViewFromImage(voxels) != scan.background


def _unseen(grid: Grid, looked: list[tuple[Scan, np.ndarray]]) -> np.ndarray:
    """Where all those scans are empty, apart from specks and thin layers such as the skull."""
    empty = ~reduce(np.logical_or, (_shows_tissue(scan, pose, grid) for scan, pose in looked))
    reach = round(_COARSE_MM / grid.spacing[0])
    return grown_by_cube(shrunk_by_cube(empty, reach), reach)


def _tissue_beyond_ml(brain: Brain, looked: list[tuple[Scan, np.ndarray]], scan: Scan, pose: np.ndarray) -> float:
    """How much tissue the scan shows right beside the brain, where those that were looked at show nothing."""
    grid = brain.grid.with_spacing(_COARSE_MM).with_margin(4 * _COARSE_MM)
    beside = grown(brain.on(grid), 2)
    # Thick slices blur a stripped brain's outline, which is no more brain.
    solid = shrunk(_shows_tissue(scan, pose, grid), 1)
    return np.count_nonzero(beside & solid & _unseen(grid, looked)) * grid.voxel_ml
