"""What is written on a picture: directions, a caption, a scale bar and calipers. Each function draws in place."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFont

from bratskit.base.choices import Plane
from bratskit.rendering.slices import View

TEXT_COLOUR = (240, 240, 240)
CALIPER_COLOUR = (0, 220, 255)
PATH_COLOUR = (255, 150, 0)
_PLATE_COLOUR = (0, 0, 0, 170)
EDGE_LETTERS = {Plane.AXIAL: "RL", Plane.CORONAL: "RL", Plane.SAGITTAL: "AP"}
# A picture is printed about 58 mm wide, where text of this share of its side is 8 pt.
_TEXT_SHARE_OF_SIDE = 1 / 21
_SCALE_STEP_MM = 10
_WIDEST_VIEW_WITH_SHORT_BAR_MM = 140


@dataclass(frozen=True, eq=False)
class Caliper:
    """A lesion's two diameters, each a pair of points (LPS), with the lesion's number."""

    number: int
    long: np.ndarray
    perpendicular: np.ndarray


def write(
    picture: Image.Image, position: tuple[float, float], text: str, anchor: str, colour: tuple[int, ...] = TEXT_COLOUR
) -> None:
    """Text on a dark plate, so that it can be read on bright tissue."""
    font = ImageFont.load_default(round(_text_pixels(picture)))
    draw = ImageDraw.Draw(picture, "RGBA")
    gap = round(_text_pixels(picture) / 6)
    draw.rounded_rectangle(draw.textbbox(position, text, font, anchor, stroke_width=gap), gap, _PLATE_COLOUR)
    draw.text(position, text, colour, font, anchor)


def mark_directions(picture: Image.Image, letters: str, caption: str) -> None:
    """The patient's directions at the left and right edges, and a caption at the top."""
    gap = _text_pixels(picture) / 2
    write(picture, (gap, picture.height / 2), letters[0], "lm")
    write(picture, (picture.width - gap, picture.height / 2), letters[1], "rm")
    write(picture, (gap, gap), caption, "lt")


def mark_scale(picture: Image.Image, view: View) -> None:
    """A bar at the lower right, with a tick at each centimetre."""
    length_mm = 20 if view.side_mm <= _WIDEST_VIEW_WITH_SHORT_BAR_MM else 50
    size = _text_pixels(picture)
    right = picture.width - size
    y = picture.height - size / 2
    ticks = right - np.arange(0, length_mm + 1, _SCALE_STEP_MM) / view.pixel_mm
    lines = [(ticks[-1], y, right, y), *((x, y - size / 3, x, y) for x in ticks)]
    for colour, width in (("black", 4), (TEXT_COLOUR, 2)):
        for line in lines:
            ImageDraw.Draw(picture).line(line, colour, width)
    write(picture, (ticks.mean(), y - size / 2), f"{length_mm} mm", "mb")


def mark_caliper(picture: Image.Image, view: View, caliper: Caliper) -> None:
    """Both diameters with a bar across each end, and the number beyond the long one's upper end."""
    size = _text_pixels(picture)
    lines = []
    for diameter in (caliper.long, caliper.perpendicular):
        ends = view.positions(diameter)
        across = _direction(ends)[::-1] * (1, -1) * size / 4
        lines += [ends, *(np.array([end - across, end + across]) for end in ends)]
    _draw_lines(picture, lines, CALIPER_COLOUR)

    ends = view.positions(caliper.long)
    if ends[0, 1] < ends[1, 1]:
        ends = ends[::-1]
    x, y = (ends[1] + _direction(ends) * size).clip(size, picture.width - size)
    write(picture, (x, y), str(caliper.number), "mm", CALIPER_COLOUR)


def mark_path(picture: Image.Image, view: View, ends: np.ndarray) -> None:
    """A line from the entry to a cross at the target. Seen end-on, only the cross is left."""
    size = _text_pixels(picture)
    entry, target = positions = view.positions(ends)
    arms = np.array([[[-1, -1], [1, 1]], [[-1, 1], [1, -1]]]) * size / 3
    _draw_lines(picture, [positions, *(target + arms)], PATH_COLOUR)
    if np.linalg.norm(target - entry) > size:
        x, y = entry - _direction(positions) * size * (1.6, 0.8)
        write(picture, (x, y), "Entry", "mm", PATH_COLOUR)


def mark_size(picture: Image.Image, text: str) -> None:
    """A caliper's reading, at the lower left."""
    gap = _text_pixels(picture) / 2
    write(picture, (gap, picture.height - gap), text, "lb", CALIPER_COLOUR)


def _draw_lines(picture: Image.Image, lines: list[np.ndarray], colour: tuple[int, int, int]) -> None:
    # Pillow draws jagged lines, so they are drawn large and then reduced.
    enlargement = 3
    width = round(enlargement * _text_pixels(picture) / 10)
    ink = Image.new("L", (enlargement * picture.width, enlargement * picture.height))
    for ends in lines:
        ImageDraw.Draw(ink).line((enlargement * (ends + 0.5)).ravel().tolist(), 255, width)
    ink = ink.reduce(enlargement)
    # The shadow keeps the lines in sight on bright tumor.
    picture.paste("black", mask=ImageChops.offset(ink, 1, 1))
    picture.paste(colour, mask=ink)


def _direction(ends: np.ndarray) -> np.ndarray:
    step = ends[1] - ends[0]
    return step / max(float(np.linalg.norm(step)), 1e-6)


def _text_pixels(picture: Image.Image) -> float:
    return picture.width * _TEXT_SHARE_OF_SIDE
