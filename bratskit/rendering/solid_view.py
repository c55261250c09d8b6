"""A 3D picture of the tumor in a translucent brain, drawn without a graphics card. It shows no skin, and so no face."""

import numpy as np
import SimpleITK as sitk
from PIL import Image
from scipy import ndimage

from bratskit.rendering.overlay import marked
from bratskit.segmentation.labels import Label
from bratskit.spatial.geometry import Grid, resample

# The directions (LPS) of each picture's right and down, and the letters at its edges.
_VIEWS = {
    "from the front": ((1, 0, 0), (0, 0, -1), "RL"),
    "from below": ((1, 0, 0), (0, 1, 0), "RL"),
    "from the left": ((0, 1, 0), (0, 0, -1), "AP"),
    "from the right": ((0, -1, 0), (0, 0, -1), "PA"),
}
_OPACITY = {Label.NECROSIS: 1.0, Label.ENHANCING: 0.9, Label.CAVITY: 0.8, Label.UNSPECIFIED: 0.9, Label.EDEMA: 0.4}
_BRAIN_COLOUR, _BRAIN_OPACITY = (215, 205, 200), 0.3
_PICTURE_MM, _PIXELS = 210, 420


def _shading(solid: np.ndarray) -> np.ndarray:
    """The brightness of the first surface along axis 0, under a light near the viewer; zero where there is none."""
    is_hit = solid.any(0)
    weights = ndimage.gaussian_filter(is_hit.astype(float), 1.2).clip(min=1e-6)
    down, right = np.gradient(ndimage.gaussian_filter(solid.argmax(0) * is_hit.astype(float), 1.2) / weights)
    facing = (1 - 0.4 * down - 0.3 * right) / np.sqrt(1.25 * (1 + down**2 + right**2))
    return (0.3 + 0.7 * facing.clip(0, 1)) * is_hit


def solid_views(anatomy: sitk.Image, labels: sitk.Image, side: str | None) -> list[Image.Image]:
    pictures = []
    for caption in ("from the front", "from below", "from the right" if side == "right" else "from the left"):
        right, down, letters = _VIEWS[caption]
        grid = Grid.of(anatomy).with_margin(4).along(np.column_stack([right, down, np.cross(right, down)]), 1.0)
        tumor = sitk.GetArrayFromImage(resample(labels, grid, sitk.sitkNearestNeighbor))
        brain = sitk.GetArrayFromImage(resample((anatomy > 0) * 255, grid)) > 127
        layers = [
            (brain, _BRAIN_COLOUR, _BRAIN_OPACITY),
            *((tumor == label.value, label.colour, o) for label, o in _OPACITY.items()),
        ]
        pixels = np.zeros((*grid.shape[1:], 3))
        for solid, colour, opacity in layers:
            if solid.any():
                light = _shading(solid)[..., None]
                pixels += (light > 0) * opacity * (light * colour - pixels)
        side_mm = max(_PICTURE_MM, *grid.size[:2])
        canvas = Image.new("RGB", (side_mm, side_mm))
        canvas.paste(Image.fromarray(pixels.astype(np.uint8)), [(side_mm - n) // 2 for n in grid.size[:2]])  # type: ignore[arg-type]
        pictures.append(marked(canvas.resize((_PIXELS, _PIXELS), Image.Resampling.BICUBIC), letters, caption))
    return pictures
