"""An earlier exam, aligned, beside a later one and the map of their difference."""

from typing import TYPE_CHECKING

import numpy as np
import SimpleITK as sitk
from PIL import Image

from bratskit.base.choices import Plane
from bratskit.rendering.annotation import mark_directions, mark_scale
from bratskit.rendering.encoding import jpeg
from bratskit.rendering.slices import View, grey_slice
from bratskit.report.blocks import Picture, Pictures, Swatch
from bratskit.segmentation.naming import REGION_NAMES
from bratskit.spatial.geometry import Grid, moved_image, resample
from bratskit.timeline.change_map import COLOURS, change_between, mapped_region, places_to_show, shared_sequence
from bratskit.timeline.visits import Visit

if TYPE_CHECKING:
    from bratskit.timeline.timeline import Timeline

_PIXELS = 480
_OPACITY = 0.6
_SAME_SLICE_MM = 2


def side_by_side(timeline: "Timeline", earlier: Visit, later: Visit) -> Pictures:
    """A row for the largest lesion, and one for each of the largest new ones."""
    first = timeline.with_images(earlier)
    second = timeline.with_images(later)
    sequence = shared_sequence(first.sequences.keys() & second.sequences.keys(), later.basis)
    matrix = earlier.sighting.matrix_to(later.sighting)
    before = moved_image(first.sequences[sequence] if sequence else first.anatomy, matrix)
    after = second.sequences[sequence] if sequence else second.anatomy
    changes = change_between(earlier, later)
    pictures = []
    for point in _on_different_slices(places_to_show(earlier, later)):
        view = View.of_whole(Grid.of(second.anatomy), Plane.AXIAL, point, _PIXELS)
        grey = grey_slice(after, view)
        row = (grey_slice(before, view), grey, _tinted(grey, changes, view))
        for caption, picture in zip((earlier.name, later.name, "Change"), row, strict=True):
            mark_directions(picture, "RL", caption)
            mark_scale(picture, view)
            pictures.append(Picture(jpeg(picture), caption))
    shown = sequence.display_name if sequence else "The brain at 2 mm"
    region = REGION_NAMES[mapped_region(later.basis)].lower()
    legend = tuple(Swatch(change.name.capitalize(), "#" + bytes(colour).hex()) for change, colour in COLOURS.items())
    caption = (
        f"{shown}, the earlier exam aligned to the later. The map shows the change in the {region}. "
        "A mere shift of the brain also shows as change."
    )
    return Pictures(tuple(pictures), 3, caption, legend)


def _on_different_slices(points: list[np.ndarray]) -> list[np.ndarray]:
    kept: list[np.ndarray] = []
    for point in points:
        if all(abs(point[2] - other[2]) > _SAME_SLICE_MM for other in kept):
            kept.append(point)
    return kept


def _tinted(grey: Image.Image, changes: sitk.Image, view: View) -> Image.Image:
    values = sitk.GetArrayFromImage(resample(changes, view.grid(view.pixels), sitk.sitkNearestNeighbor))[0]
    picture = grey.copy()
    for change, colour in COLOURS.items():
        picture.paste(colour, mask=Image.fromarray(np.where(values == change, 255 * _OPACITY, 0).astype(np.uint8)))
    return picture
