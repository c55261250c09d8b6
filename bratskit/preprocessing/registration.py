"""Rigid registration of one image of a head to another, by mutual information."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from bratskit.preprocessing.scan import Scan
from bratskit.spatial.geometry import Grid, resample

_FINE_MM, _MEDIUM_MM, _COARSE_MM = 2.0, 4.0, 8.0
_BRAIN_MARGIN_VOXELS, _INTERIOR_VOXELS = 2, 4
_SAMPLES = 20_000
_WIDE_SEARCH_RADIANS = 0.45


@dataclass(frozen=True)
class Motion:
    """How far a sequence lay from the reference, at the brain's centre."""

    translation_mm: float = 0.0
    rotation_degrees: float = 0.0

    @classmethod
    def of(cls, transform: sitk.Euler3DTransform) -> "Motion":
        cosine = (np.trace(np.reshape(transform.GetMatrix(), (3, 3))) - 1) / 2
        return cls(float(np.linalg.norm(transform.GetTranslation())), float(np.degrees(np.arccos(min(1, cosine)))))

    @property
    def at_surface_mm(self) -> float:
        """The most that a point 70 mm from the centre can have moved."""
        return self.translation_mm + 70 * float(np.radians(self.rotation_degrees))


class Pyramid:
    """A scan at three resolutions, with its brightest voxels clipped so that they do not squeeze the histogram."""

    def __init__(self, scan: Scan) -> None:
        grid = scan.grid.with_spacing(np.maximum(scan.grid.spacing, _FINE_MM))
        voxels = scan.on_grid(grid)
        self.fine = grid.image(voxels.clip(*np.quantile(voxels.ravel()[::5], np.array([0.001, 0.998], np.float32))))
        self.medium = _shrunk(self.fine, _MEDIUM_MM)
        self.coarse = _shrunk(self.medium, _COARSE_MM)
        tissue = np.abs(voxels - scan.background)
        self.centre = grid.points(np.argwhere(tissue > tissue.mean()).mean(0)[::-1])


def _shrunk(image: sitk.Image, spacing_mm: float) -> sitk.Image:
    grid = Grid.of(image)
    blurred = sitk.DiscreteGaussian(image, (spacing_mm / 2.5) ** 2)
    return resample(blurred, grid.with_spacing(np.maximum(grid.spacing, spacing_mm)))


class RigidRegistration:
    def __init__(self, fixed: Scan, brain: sitk.Image) -> None:
        self._fixed = Pyramid(fixed)
        # The jaw and neck move against the brain, so the last steps look at the brain alone.
        grid = Grid.of(brain).with_spacing(_FINE_MM)
        mask = resample(brain, grid, sitk.sitkNearestNeighbor)
        self._mask = sitk.BinaryDilate(
            sitk.ConstantPad(mask, *[[_BRAIN_MARGIN_VOXELS] * 3] * 2), [_BRAIN_MARGIN_VOXELS] * 3
        )
        self._interior = sitk.BinaryErode(self._mask, [_BRAIN_MARGIN_VOXELS + _INTERIOR_VOXELS] * 3)
        self._fine = resample(self._fixed.fine, Grid.of(self._mask), outside=fixed.background)
        self._centre = grid.corners().mean(0).tolist()

    def __call__(self, scan: Scan, search_widely: bool = False, ignore_outline: bool = False) -> sitk.Euler3DTransform:
        """The transform from the fixed image's points to the scan's. Gives the same answer on every run."""
        moving = Pyramid(scan)
        centred = (moving.centre - self._fixed.centre).tolist()
        turns = np.concatenate([np.eye(3), -np.eye(3)]) * _WIDE_SEARCH_RADIANS if search_widely else np.zeros((1, 3))
        starts = [sitk.Euler3DTransform(self._centre, *turn, centred) for turn in turns.tolist()]
        if Grid.of(moving.fine).covers(self._centre):
            starts.append(sitk.Euler3DTransform(self._centre))
        for start in starts:
            _optimise(self._fixed.coarse, moving.coarse, start, _COARSE_MM)
        best = min(
            starts, key=lambda start: _optimise(self._fixed.medium, moving.medium, start, _MEDIUM_MM, self._mask)
        )
        _optimise(self._fine, moving.fine, best, _FINE_MM, self._interior if ignore_outline else self._mask)
        return best


def _optimise(
    fixed: sitk.Image, moving: sitk.Image, transform: sitk.Transform, voxel_mm: float, mask: sitk.Image | None = None
) -> float:
    """Improve the transform in place, and return its cost."""
    method = sitk.ImageRegistrationMethod()
    method.SetMetricAsMattesMutualInformation(32)
    method.SetMetricSamplingStrategy(method.RANDOM)
    share = 1 if voxel_mm == _FINE_MM else 0.25
    method.SetMetricSamplingPercentage(
        min(1, share * _SAMPLES * (3 if mask else 1) / fixed.GetNumberOfPixels()), seed=1
    )
    if mask:
        method.SetMetricFixedMask(mask)
    method.SetMetricUseFixedImageGradientFilter(False)
    method.SetMetricUseMovingImageGradientFilter(False)
    method.SetInterpolator(sitk.sitkLinear)
    method.SetOptimizerAsRegularStepGradientDescent(voxel_mm / 3, voxel_mm / 80, 120, 0.8, 1e-9)
    # With angles in units of this size, a step moves the brain's voxels about as far as a step in mm does.
    method.SetOptimizerScales([35.0**2] * 3 + [1.0] * 3)
    method.SetInitialTransform(transform, inPlace=True)
    # Several threads would sum in varying order; the sequences run side by side instead.
    method.SetNumberOfWorkUnits(1)
    try:
        method.Execute(fixed, moving)
    except RuntimeError:  # The images slid apart.
        return np.inf
    return method.GetMetricValue()
