"""One sequence's image, made ready for arithmetic."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import SimpleITK as sitk

from bratskit.base.errors import BratsError
from bratskit.spatial.geometry import Grid, oriented, resample

WORKING_MM = 1.0
_LARGEST_BRAIN_ML = 2100
_LARGEST_CUT_MM2 = 4000
_SHARED_OUTLINE = 0.995
_FRINGE = 0.15


def _averaged_down(image: sitk.Image, spacing_mm: float) -> sitk.Image:
    """Merely sampling much finer voxels would keep their noise, where a coarser scan would have averaged it."""
    factors = np.maximum(1, spacing_mm / Grid.of(image).spacing + 1e-3).astype(int)
    return sitk.BinShrink(image, factors.tolist()) if factors.max() > 1 else image


@dataclass(frozen=True)
class Scan:
    """A finite image with its axes nearest to LPS, and voxels over 0.5 mm. `background` is the value in its corners."""

    image: sitk.Image
    background: float

    @classmethod
    def of(cls, image: sitk.Image, name: str) -> "Scan":
        if "complex" in image.GetPixelIDTypeAsString():
            image = sitk.ComplexToModulus(image)
        voxels = sitk.GetArrayViewFromImage(image)
        corners = np.sort(voxels[np.ix_(*[[0, -1]] * 3)], axis=None)
        background = corners[3] if np.isfinite(corners[3]) else voxels.dtype.type(0)
        if voxels.dtype.kind == "f" and not (finite := np.isfinite(voxels)).all():
            image = Grid.of(image).image(np.where(finite, voxels, background))
        scan = cls(oriented(_averaged_down(image, WORKING_MM)), background.item())
        if np.ptp(scan.voxels[::2, ::2, ::2]) == 0:
            raise BratsError(f"The {name} is blank. Leave it out to run on the other three sequences.")
        return scan

    @cached_property
    def grid(self) -> Grid:
        return Grid.of(self.image)

    @property
    def voxels(self) -> np.ndarray:
        return sitk.GetArrayViewFromImage(self.image)

    @cached_property
    def foreground(self) -> np.ndarray:
        return self.voxels != self.background

    def outline(self) -> np.ndarray:
        """1 in the foreground, less the faint fringe that thick slices or interpolation add to it."""
        strength = np.abs(self.voxels.astype(np.float32) - self.background)
        solid = strength > _FRINGE * np.median(strength[self.foreground][::7])
        # Fluid is as faint as the fringe, but lies inside.
        return sitk.GetArrayFromImage(sitk.BinaryFillhole(self.grid.image(solid))).astype(np.float32)

    @cached_property
    def is_plainly_brain(self) -> bool:
        """True for a skull-stripped image; a head is larger, or cut off by the image's edge."""
        face_mm2 = self.grid.voxel_ml * 1000 / self.grid.spacing[::-1]
        cuts = [
            np.count_nonzero(self.foreground.take(end, axis)) * face_mm2[axis] for axis in range(3) for end in (0, -1)
        ]
        return bool(
            np.count_nonzero(self.foreground) * self.grid.voxel_ml < _LARGEST_BRAIN_ML and max(cuts) < _LARGEST_CUT_MM2
        )

    def shares_outline(self, other: "Scan") -> bool:
        """Whether one mask was applied to both, which happens only after they were registered."""
        if not (self.grid.matches(other.grid) and self.is_plainly_brain and other.is_plainly_brain):
            return False
        a, b = self.foreground[::5], other.foreground[::5]
        return bool(np.count_nonzero(a & b) >= _SHARED_OUTLINE * min(np.count_nonzero(a), np.count_nonzero(b)))

    def on_grid(self, grid: Grid, transform: sitk.Transform | None = None) -> np.ndarray:
        """The voxels on another grid, as float32. Interpolates once at most."""
        if transform is None and (box := self.grid.box_of(grid)):
            return self.voxels[box].astype(np.float32)
        image = _averaged_down(self.image, grid.spacing.min())
        return sitk.GetArrayFromImage(
            resample(image, grid, sitk.sitkLinear, transform, self.background, sitk.sitkFloat32)
        )
