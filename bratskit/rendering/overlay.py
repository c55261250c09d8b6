"""Whole slices with the mask's outlines."""

from collections.abc import Mapping

import numpy as np
import SimpleITK as sitk
from PIL import Image, ImageDraw, ImageFont

from bratskit.base.choices import Plane
from bratskit.rendering.annotation import EDGE_LETTERS, TEXT_COLOUR, mark_directions, mark_scale
from bratskit.rendering.slices import View, grey_slice, outlined
from bratskit.segmentation.labels import labels_in
from bratskit.segmentation.naming import namings
from bratskit.spatial.geometry import Grid

_PIXELS = 420
_LINE_PIXELS = 28


def slice_picture(
    image: sitk.Image, labels: sitk.Image, plane: Plane, point: np.ndarray, caption: str = ""
) -> Image.Image:
    """The whole brain in one slice through a point (LPS). The image is zero outside the brain."""
    view = View.of_whole(Grid.of(image), plane, point, _PIXELS)
    picture = outlined(grey_slice(image, view), labels, view)
    mark_directions(picture, EDGE_LETTERS[plane], caption)
    mark_scale(picture, view)
    return picture


def overlay_sheet(images: Mapping[str, sitk.Image], labels: sitk.Image, point: np.ndarray, title: str) -> Image.Image:
    """Each image in a column and each plane in a row, with a title and a legend."""
    sheet = Image.new("RGB", (len(images) * _PIXELS, len(Plane) * _PIXELS + 2 * _LINE_PIXELS))
    for row, plane in enumerate(Plane):
        for column, (name, image) in enumerate(images.items()):
            picture = slice_picture(image, labels, plane, point, name)
            sheet.paste(picture, (column * _PIXELS, _LINE_PIXELS + row * _PIXELS))
    draw = ImageDraw.Draw(sheet)
    font = ImageFont.load_default(16)
    draw.text((6, 6), title, TEXT_COLOUR, font)
    names = namings(labels)
    left = 6.0
    for label in labels_in(sitk.GetArrayViewFromImage(labels)):
        draw.text((left, sheet.height - _LINE_PIXELS), names[label].name, label.colour, font)
        left += draw.textlength(names[label].name, font) + 24
    return sheet
