"""A 3D picture of the tumor in a translucent brain, drawn without a graphics card. It shows no skin, and so no face."""

from typing import NamedTuple

import numpy as np
import SimpleITK as sitk
from PIL import Image
from scipy import ndimage

from bratskit.rendering.annotation import mark_directions
from bratskit.segmentation.labels import Label
from bratskit.spatial.geometry import Grid, resample


class _Viewpoint(NamedTuple):
    """The directions (LPS) of the picture's right and down, and the letters at its edges."""

    caption: str
    right: tuple[int, int, int]
    down: tuple[int, int, int]
    letters: str


_FRONT = _Viewpoint("From the front", (1, 0, 0), (0, 0, -1), "RL")
_BELOW = _Viewpoint("From below", (1, 0, 0), (0, 1, 0), "RL")
_LEFT = _Viewpoint("From the left", (0, 1, 0), (0, 0, -1), "AP")
_RIGHT = _Viewpoint("From the right", (0, -1, 0), (0, 0, -1), "PA")
_OPACITY = {Label.NECROSIS: 1.0, Label.ENHANCING: 0.9, Label.CAVITY: 0.8, Label.UNSPECIFIED: 0.9, Label.EDEMA: 0.4}
_BRAIN_COLOUR = (215, 205, 200)
_BRAIN_OPACITY = 0.3
_PICTURE_MM = 200
_PIXELS = 420


def solid_views(anatomy: sitk.Image, labels: sitk.Image, side: str | None) -> list[Image.Image]:
    """From below, from the front, and from the tumor's side."""
    grid = Grid.of(anatomy).with_margin(4).along(np.eye(3), 1.0)
    tumor = sitk.GetArrayFromImage(resample(labels, grid, sitk.sitkNearestNeighbor))
    brain = sitk.GetArrayFromImage(resample((anatomy > 0) * 255, grid)) > 127
    layers = [(brain, _BRAIN_COLOUR, _BRAIN_OPACITY)]
    for label, opacity in _OPACITY.items():
        solid = tumor == label.value
        if solid.any():
            layers.append((solid, label.colour, opacity))

    pictures = []
    for viewpoint in (_BELOW, _FRONT, _RIGHT if side == "right" else _LEFT):
        pixels = np.zeros((*_turned(brain, viewpoint).shape[1:], 3))
        for solid, colour, opacity in layers:
            light = _shading(_turned(solid, viewpoint))
            is_hit = light > 0
            pixels[is_hit] += opacity * (np.outer(light[is_hit], colour) - pixels[is_hit])
        picture = _on_square(Image.fromarray(pixels.astype(np.uint8)))
        mark_directions(picture, viewpoint.letters, viewpoint.caption)
        pictures.append(picture)
    return pictures


def _turned(solid: np.ndarray, viewpoint: _Viewpoint) -> np.ndarray:
    """Voxels (z, y, x) along LPS, as (away from the viewer, down, right)."""
    directions = np.array([np.cross(viewpoint.right, viewpoint.down), viewpoint.down, viewpoint.right])
    turned = solid.transpose(2 - np.abs(directions).argmax(1))
    return np.flip(turned, tuple(np.flatnonzero(directions.sum(1) < 0).tolist()))


def _shading(solid: np.ndarray) -> np.ndarray:
    """The brightness of the first surface along axis 0, under a light near the viewer; zero where there is none."""
    is_hit = solid.any(0)
    depth = solid.argmax(0).astype(float)
    weights = ndimage.gaussian_filter(is_hit.astype(float), 1.2).clip(min=1e-6)
    down, right = np.gradient(ndimage.gaussian_filter(depth, 1.2) / weights)
    facing = (1 - 0.4 * down - 0.3 * right) / np.sqrt(1.25 * (1 + down**2 + right**2))
    return np.where(is_hit, 0.3 + 0.7 * facing.clip(0, 1), 0)


def _on_square(picture: Image.Image) -> Image.Image:
    side = max(_PICTURE_MM, *picture.size)
    square = Image.new("RGB", (side, side))
    square.paste(picture, ((side - picture.width) // 2, (side - picture.height) // 2))
    return square.resize((_PIXELS, _PIXELS), Image.Resampling.BICUBIC)
