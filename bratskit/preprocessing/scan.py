"""One sequence's image, made ready for arithmetic."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import SimpleITK as sitk

from bratskit.base.errors import BratsError
from bratskit.preprocessing.sampling import Pyramid, Volume
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, oriented, resample

WORKING_MM = 1.0
_LARGEST_BRAIN_ML = 2100
_LARGEST_CUT_MM2 = 4000
_SHARED_OUTLINE = 0.995
# The last slice through a round head is smaller than this; the thicker it is, the more it takes in.
_ROUNDED_END_MM2 = 1000
_ROUNDED_END_MM2_PER_MM = 900
_AIR_MM = 12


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
            raise BratsError(f"The {name} is blank. Give the right image, or leave the sequence out.")
        return scan

    @cached_property
    def grid(self) -> Grid:
        return Grid.of(self.image)

    @property
    def voxels(self) -> np.ndarray:
        return sitk.GetArrayViewFromImage(self.image)

    @cached_property
    def working_grid(self) -> Grid:
        """The same extent and axes at 1 mm, which the networks work at."""
        is_1mm = np.allclose(self.grid.spacing, WORKING_MM, atol=1e-4)
        return self.grid if is_1mm else self.grid.with_spacing(WORKING_MM)

    @cached_property
    def volume(self) -> Volume:
        return Volume(self.voxels, self.grid)

    @cached_property
    def foreground(self) -> np.ndarray:
        return self.voxels != self.background

    @cached_property
    def _extent(self) -> boxes.Box:
        return boxes.bounding_box(self.foreground) or boxes.whole(self.grid.shape)

    @cached_property
    def field_of_view(self) -> Grid:
        """The grid, less any empty slices that follow a flat cut through the head."""
        box = []
        for axis, (side, spacing) in enumerate(zip(self._extent, self.grid.spacing[::-1], strict=True)):
            voxel_mm2 = self.grid.voxel_ml * 1000 / spacing
            rounded_end_mm2 = _ROUNDED_END_MM2 + _ROUNDED_END_MM2_PER_MM * spacing
            slices = np.moveaxis(self.foreground, axis, 0)
            is_cut = [
                np.count_nonzero(slices[end]) * voxel_mm2 > rounded_end_mm2 for end in (side.start, side.stop - 1)
            ]
            box.append(slice(side.start if is_cut[0] else 0, side.stop if is_cut[1] else len(slices)))
        return self.grid.cropped(tuple(box))

    @cached_property
    def pyramid(self) -> Pyramid:
        """What the field of view shows of the head, ready for registration."""
        box = self.grid.box_around(self.grid.cropped(self._extent).with_margin(_AIR_MM).corners())
        in_view = self.grid.box_around(self.field_of_view.corners())
        box = tuple(slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(box, in_view, strict=True))
        return Pyramid(Volume(self.voxels[box], self.grid.cropped(box)))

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
        part, whole = sorted((self, other), key=lambda scan: scan.voxels.size)
        box = whole.grid.box_of(part.grid)
        if not box or not (self.is_plainly_brain or other.is_plainly_brain):
            return False
        outlines = [part.foreground[::5], whole.foreground[box][::5]]
        counts = [np.count_nonzero(outline) for outline in outlines]
        # Where both are stripped, one may lack a part. A head, though, holds any brain's outline.
        expected = min(counts) if self.is_plainly_brain and other.is_plainly_brain else max(counts)
        return bool(np.count_nonzero(outlines[0] & outlines[1]) >= _SHARED_OUTLINE * expected)

    def on_grid(self, grid: Grid, transform: sitk.Transform | None = None) -> np.ndarray:
        """The voxels on another grid, as float32. Interpolates once at most."""
        if transform is None and (box := self.grid.box_of(grid)):
            return self.voxels[box].astype(np.float32)
        image = _averaged_down(self.image, grid.spacing.min())
        return sitk.GetArrayFromImage(
            resample(image, grid, sitk.sitkLinear, transform, self.background, sitk.sitkFloat32)
        )
