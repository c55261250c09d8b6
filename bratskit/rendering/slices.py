"""One slice of an image and of its mask, as radiologists view it: the patient's right on the picture's left."""

from dataclasses import dataclass, field, replace

import numpy as np
import SimpleITK as sitk
from PIL import Image
from scipy.spatial.transform import Rotation

from bratskit.base.choices import Plane
from bratskit.segmentation.labels import Label, Region, labels_in, mask_of
from bratskit.spatial.geometry import Grid, plane_axes, resample

# Images have 1 mm voxels, so samples this close hold all their detail, and enlarging those in 2D is cheap.
_SAMPLE_MM = 0.5
# A cubic spline's reach, with room for its ringing to die away.
_SPLINE_VOXELS = 5
_WINDOW_QUANTILES = (0.002, 0.999)
_OUTLINE_SHARE_OF_SIDE = 1 / 230
# The edema's outline is the whole tumor's, since its inner border is another part's. Later ones lie on top.
_OUTLINED = {
    Label.EDEMA: Region.WHOLE.value,
    Label.UNSPECIFIED: (Label.UNSPECIFIED,),
    Label.CAVITY: (Label.CAVITY,),
    Label.ENHANCING: (Label.ENHANCING,),
    Label.NECROSIS: (Label.NECROSIS,),
}


@dataclass(frozen=True, eq=False)
class View:
    """A square of `side_mm` around `centre` (LPS), shown in `pixels` by `pixels`. `tilt` turns it out of `plane`."""

    plane: Plane
    centre: np.ndarray
    side_mm: float
    pixels: int
    tilt: np.ndarray = field(default_factory=lambda: np.eye(3))

    @classmethod
    def of_whole(cls, grid: Grid, plane: Plane, through: np.ndarray, pixels: int, margin_mm: float = 8) -> "View":
        """All of a grid, in the slice through a point."""
        normal = plane_axes(plane)[:, 2]
        middle = grid.corners().mean(0)
        centre = middle + normal * (normal @ (through - middle))
        return cls(plane, centre, round(max(grid.spacing * grid.size)) + 2 * margin_mm, pixels)

    def tilted_to(self, normal: np.ndarray) -> "View":
        """The view after the least turn that gives it this normal."""
        turn, _ = Rotation.align_vectors(normal, plane_axes(self.plane)[:, 2])
        return replace(self, tilt=turn.as_matrix())

    @property
    def pixel_mm(self) -> float:
        """The side of one pixel."""
        return self.side_mm / self.pixels

    def grid(self, count: int) -> Grid:
        """The square as one slice of `count` by `count` samples."""
        axes = self.tilt @ plane_axes(self.plane)
        step_mm = self.side_mm / count
        to_first_mm = (step_mm - self.side_mm) / 2
        affine = np.eye(4)
        affine[:3, :3] = axes * step_mm
        affine[:3, 3] = self.centre + axes @ (to_first_mm, to_first_mm, 0)
        return Grid((count, count, 1), affine)

    def positions(self, points: np.ndarray) -> np.ndarray:
        """Where points (n, 3) lie in the picture, as (x, y) in pixels."""
        return self.grid(self.pixels).indices(points)[:, :2]


def grey_slice(image: sitk.Image, view: View) -> Image.Image:
    """The slice in RGB, windowed on the whole brain. The image is zero outside the brain."""
    sample = sitk.GetArrayViewFromImage(image)[::3, ::3, ::3]
    brain = sample[sample != 0]
    low, high = np.quantile(brain, _WINDOW_QUANTILES) if brain.size else (0, 0)
    voxels, grid = _near(image, view)
    if high <= low or not voxels.size:
        return Image.new("RGB", (view.pixels, view.pixels))
    brightness = (voxels.astype(np.float32) - low) / (high - low)
    brightness[voxels == 0] = 0
    values = _enlarged(grid.image(brightness.astype(np.float32)), view, sitk.sitkBSpline)
    return Image.fromarray(np.rint(255 * values.clip(0, 1)).astype(np.uint8)).convert("RGB")


def outlined(picture: Image.Image, labels: sitk.Image, view: View) -> Image.Image:
    """A copy with a thin line around each part of the tumor, which leaves the inside to be seen."""
    picture = picture.copy()
    voxels, grid = _near(labels, view)
    present = labels_in(voxels)
    for label, members in _OUTLINED.items():
        if label in present:
            picture.paste(label.colour, mask=_outline(mask_of(voxels, members), grid, view))
    return picture


def with_outline(picture: Image.Image, mask: sitk.Image, view: View, colour: tuple[int, int, int]) -> Image.Image:
    """A copy with a thin line around all of a mask that is not zero."""
    picture = picture.copy()
    voxels, grid = _near(mask, view)
    if voxels.any():
        picture.paste(colour, mask=_outline(voxels != 0, grid, view))
    return picture


def _outline(inside: np.ndarray, grid: Grid, view: View) -> Image.Image:
    share = _enlarged(grid.image(inside.astype(np.float32)), view, sitk.sitkLinear)
    return _contour(share, max(1.2, view.pixels * _OUTLINE_SHARE_OF_SIDE))


def _near(image: sitk.Image, view: View) -> tuple[np.ndarray, Grid]:
    """The voxels that the view's samples depend on."""
    grid = Grid.of(image)
    reach = view.grid(view.pixels).with_margin(_SPLINE_VOXELS * grid.spacing.max())
    box = grid.box_around(reach.corners())
    return sitk.GetArrayViewFromImage(image)[box], grid.cropped(box)


def _enlarged(image: sitk.Image, view: View, interpolator: int) -> np.ndarray:
    count = min(view.pixels, round(view.side_mm / _SAMPLE_MM))
    samples = sitk.GetArrayFromImage(resample(image, view.grid(count), interpolator))[0]
    return np.asarray(Image.fromarray(samples).resize((view.pixels, view.pixels), Image.Resampling.BICUBIC))


def _contour(share: np.ndarray, width_pixels: float) -> Image.Image:
    """The opacity of a smooth line along which the share is one half: where diameters end, too."""
    slope = np.hypot(*np.gradient(share)).clip(min=1e-6)
    distance_pixels = np.abs(share - 0.5) / slope
    opacity = (width_pixels / 2 + 0.5 - distance_pixels).clip(0, 1)
    return Image.fromarray((255 * opacity).astype(np.uint8))
