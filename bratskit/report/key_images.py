"""The slices that show the tumor best, zoomed in, each with and without its outline."""

from dataclasses import dataclass, replace

import numpy as np
import SimpleITK as sitk
from PIL import Image

from bratskit.analysis.focus import tumor_focus
from bratskit.base.choices import Basis, Plane
from bratskit.rendering.annotation import EDGE_LETTERS, Caliper, mark_caliper, mark_directions, mark_scale, mark_size
from bratskit.rendering.slices import View, grey_slice, outlined
from bratskit.report.report import Report
from bratskit.report.wording import size_words
from bratskit.spatial.geometry import Grid, plane_axes, resample
from bratskit.study.sequences import Sequence

# 260 dots to the inch, at the 58 mm of a third of the page.
_PIXELS = 600
_COLUMNS = 3
# Enough of the surroundings to find one's way, and room for the lettering.
_SURROUNDINGS_MM = 17
_NARROWEST_VIEW_MM = 80


@dataclass(frozen=True, eq=False)
class KeyImage:
    """`marked` is `plain` with the outlines, and with the calipers of a measured lesion."""

    caption: str
    view: View
    plain: Image.Image
    marked: Image.Image


def shown_images(report: Report) -> dict[Sequence, sitk.Image]:
    """The reference, then the sequence that shows edema best. A result without its images has a coarse reference."""
    reference = report.run.reference
    second = Sequence.FLAIR if Sequence.FLAIR in report.sequences else Sequence.T2
    images = {sequence: report.sequences[sequence] for sequence in (reference, second) if sequence in report.sequences}
    return images or {reference: report.anatomy}


def pictured_lesions(report: Report) -> list[int]:
    """Every target or, with none, the first lesion; then the new ones, as far as the row has room."""
    found = report.measurements
    numbers = range(1, len(found.lesions) + 1)
    first = found.drawn or list(numbers[:1])
    new = [n for n in numbers if report.course and report.lesion_number(n) in report.course.new_lesions]
    others = [number for number in new if number not in first]
    return [*first, *others[: max(0, _COLUMNS - len(first))]]


def key_images_of(report: Report) -> list[KeyImage]:
    """One for each pictured lesion, on the sequence that it is measured on; then others of the first, to fill a row."""
    found = report.measurements
    sequences = list(shown_images(report))
    measured_on = {Basis.ENHANCING: sequences[0], Basis.FLAIR: sequences[-1]}
    images = []
    pictured = pictured_lesions(report)
    for number in pictured:
        lesion = found.lesions[number - 1]
        view = _view_around(np.vstack([lesion.long, lesion.perpendicular]), found.plane, lesion.long.mean(0))
        image = _key_image(report, measured_on[lesion.basis], view)
        shown_number = report.lesion_number(number)
        mark_caliper(image.marked, view, Caliper(shown_number, lesion.long, lesion.perpendicular))
        by_hand = ", by hand" if lesion.set_by_hand else ""
        # The built-in font has no multiplication sign.
        mark_size(image.marked, f"{shown_number}: {size_words(lesion, 'x')}{by_hand}")
        images.append(replace(image, caption=f"{image.caption}, lesion {shown_number}"))

    if pictured:
        first = found.lesions[pictured[0] - 1]
        main = measured_on[first.basis]
        point = first.long.mean(0)
        further = []
    else:
        main = sequences[0]
        point = tumor_focus(report.labels)
        further = [(main, found.plane)]
    further += [(sequence, found.plane) for sequence in sequences if sequence is not main]
    further += [(main, plane) for plane in Plane if plane is not found.plane]
    for sequence, plane in further[: max(0, _COLUMNS - len(images))]:
        images.append(_key_image(report, sequence, _view_of_tumor(report, plane, point)))
    return images


def _key_image(report: Report, sequence: Sequence, view: View) -> KeyImage:
    caption = f"{sequence.display_name}, {view.plane}"
    plain = grey_slice(shown_images(report)[sequence], view)
    marked = outlined(plain, report.labels, view)
    for picture in (plain, marked):
        mark_directions(picture, EDGE_LETTERS[view.plane], caption)
        mark_scale(picture, view)
    return KeyImage(caption, view, plain, marked)


def _view_of_tumor(report: Report, plane: Plane, point: np.ndarray) -> View:
    """All that is outlined in the slice through the point, or else the whole brain."""
    whole = View.of_whole(Grid.of(report.anatomy), plane, point, _PIXELS)
    grid = whole.grid(round(whole.side_mm))
    outlined_voxels = np.argwhere(sitk.GetArrayFromImage(resample(report.labels, grid, sitk.sitkNearestNeighbor)))
    if not len(outlined_voxels):
        return whole
    return _view_around(grid.points(outlined_voxels[:, ::-1]), plane, point)


def _view_around(points: np.ndarray, plane: Plane, through: np.ndarray) -> View:
    axes = plane_axes(plane)
    along_axes = points @ axes
    # In whole millimetres, so that the last digits of a scene's geometry change no pixel.
    middle = np.round((along_axes.min(0) + along_axes.max(0)) / 2 + 1e-3)
    middle[2] = round(through @ axes[:, 2], 3)
    side_mm = round(np.ptp(along_axes, axis=0)[:2].max() + 1e-3) + 2 * _SURROUNDINGS_MM
    return View(plane, axes @ middle, max(side_mm, _NARROWEST_VIEW_MM), _PIXELS)
