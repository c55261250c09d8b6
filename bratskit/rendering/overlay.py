"""Pictures of a mask over its images, as radiologists view them: the patient's right on the picture's left."""

from collections.abc import Iterable, Mapping

import numpy as np
import SimpleITK as sitk
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from bratskit.base.choices import Plane
from bratskit.segmentation.labels import Label, labels_in
from bratskit.segmentation.naming import namings
from bratskit.spatial.geometry import Grid, plane_axes, resample

_PIXEL_MM = 0.5
_MARGIN_MM = 14
_FILL_OPACITY = 0.3
_TEXT = (235, 235, 235)
_LINE_COLOUR = (0, 220, 255)
_LINE_PIXELS = 28


_EDGE_LETTERS = {Plane.AXIAL: "RL", Plane.CORONAL: "RL", Plane.SAGITTAL: "AP"}


def slice_picture(
    image: sitk.Image,
    labels: sitk.Image,
    plane: Plane,
    point: np.ndarray,
    caption: str = "",
    lines: Iterable[ArrayLike] = (),
) -> Image.Image:
    """One slice through a point (LPS), with any lines drawn on it. The image is zero outside the brain."""
    axes, letters = plane_axes(plane), _EDGE_LETTERS[plane]
    grid = Grid.of(image)
    side_mm = max(grid.spacing * grid.size) + 2 * _MARGIN_MM
    centre = grid.corners().mean(0)
    affine = np.eye(4)
    affine[:3] = np.column_stack(
        [axes * _PIXEL_MM, centre + axes @ (-side_mm / 2, -side_mm / 2, axes[:, 2] @ (point - centre))]
    )
    view = Grid((round(side_mm / _PIXEL_MM),) * 2 + (1,), affine)

    sample = sitk.GetArrayViewFromImage(image)[::3, ::3, ::3]
    low, high = np.quantile(sample[sample != 0], [0.002, 0.998])
    values = sitk.GetArrayFromImage(resample(image, view, pixel_type=sitk.sitkFloat32))[0]
    grey = ((values - low) / (high - low)).clip(0, 1) * 255 * (values != 0)
    pixels = np.repeat(grey[..., None], 3, axis=2)
    mask = sitk.GetArrayFromImage(resample(labels, view, sitk.sitkNearestNeighbor))[0]
    on_edge = np.any([mask != np.roll(mask, step, axis) for axis in (0, 1) for step in (-1, 1)], axis=0)
    for label in Label:
        opacity = np.where(on_edge, 1, _FILL_OPACITY)[mask == label][:, None]
        pixels[mask == label] += opacity * (label.colour - pixels[mask == label])

    picture = Image.fromarray(pixels.astype(np.uint8))
    for ends in lines:
        ImageDraw.Draw(picture).line(view.indices(np.array(ends))[:, :2].ravel().tolist(), _LINE_COLOUR, 2)
    return marked(picture, letters, caption)


def marked(picture: Image.Image, letters: str, caption: str) -> Image.Image:
    """With the patient's directions at its left and right edges."""
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(16)
    draw.text((6, picture.height / 2), letters[0], _TEXT, font, "lm")
    draw.text((picture.width - 6, picture.height / 2), letters[1], _TEXT, font, "rm")
    draw.text((6, 6), caption, _TEXT, font)
    return picture


def overlay_sheet(images: Mapping[str, sitk.Image], labels: sitk.Image, point: np.ndarray, title: str) -> Image.Image:
    """Each image in a column and each plane in a row, with a title and a legend."""
    rows = [
        [np.array(slice_picture(image, labels, plane, point, name)) for name, image in images.items()]
        for plane in Plane
    ]
    body = Image.fromarray(np.vstack([np.hstack(row) for row in rows]))
    sheet = Image.new("RGB", (body.width, body.height + 2 * _LINE_PIXELS))
    sheet.paste(body, (0, _LINE_PIXELS))
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(16)
    draw.text((6, 6), title, _TEXT, font)
    left, voxels = 6.0, sitk.GetArrayViewFromImage(labels)
    names = namings(labels)
    for label in labels_in(voxels):
        draw.text((left, sheet.height - _LINE_PIXELS), names[label].name, label.colour, font)
        left += draw.textlength(names[label].name, font) + 24
    return sheet
