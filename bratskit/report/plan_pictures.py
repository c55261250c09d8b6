"""Pictures of a planned trajectory and of a margin."""

import numpy as np
from PIL import Image

from bratskit.analysis.focus import tumor_focus
from bratskit.analysis.plan import Plan
from bratskit.base.choices import Plane
from bratskit.rendering.annotation import EDGE_LETTERS, PATH_COLOUR, mark_directions, mark_path, mark_scale
from bratskit.rendering.encoding import jpeg
from bratskit.rendering.slices import View, grey_slice, outlined, with_outline
from bratskit.report.blocks import Picture, Pictures, Swatch
from bratskit.report.key_images import shown_images
from bratskit.report.report import Report
from bratskit.spatial.geometry import Grid, plane_axes

MARGIN_COLOUR = (255, 120, 255)
_PIXELS = 500
_SURROUNDINGS_MM = 30
_NARROWEST_VIEW_MM = 110


def plan_pictures(report: Report) -> Pictures | None:
    """Two slices that hold the trajectory and one across it or, for a margin alone, three through the tumor."""
    legend = []
    if report.plan:
        views = views_of_path(report.plan)
        caption = "Two slices that hold the whole trajectory, and one across it at the target. The skull is not shown."
        legend.append(Swatch.of("Trajectory", PATH_COLOUR))
    elif report.margin is not None:
        focus = tumor_focus(report.labels)
        views = [View.of_whole(Grid.of(report.anatomy), plane, focus, _PIXELS) for plane in Plane]
        caption = "Through the tumor's centre."
    else:
        return None
    if report.margin is not None:
        legend.append(Swatch.of("Margin", MARGIN_COLOUR))

    sequence = next(iter(shown_images(report)))
    pictures = []
    for view in views:
        name = f"{sequence.display_name}, {'oblique ' if report.plan else ''}{view.plane}"
        picture = _planned_slice(report, view, grey_slice(shown_images(report)[sequence], view))
        mark_directions(picture, EDGE_LETTERS[view.plane], name)
        mark_scale(picture, view)
        pictures.append(Picture(jpeg(picture), name))
    return Pictures(tuple(pictures), len(pictures), caption, tuple(legend))


def views_of_path(plan: Plan) -> list[View]:
    """The three usual planes, each tilted as little as it takes, so that a reader still knows the way around."""
    entry = np.array(plan.entry)
    target = np.array(plan.target)
    length_mm = float(np.linalg.norm(target - entry))
    along = (target - entry) / length_mm
    side_mm = max(round(length_mm) + 2 * _SURROUNDINGS_MM, _NARROWEST_VIEW_MM)
    normals = {plane: plane_axes(plane)[:, 2] for plane in Plane}
    across = max(Plane, key=lambda plane: round(abs(normals[plane] @ along), 3))

    views = []
    for plane in Plane:
        if plane is not across:
            normal = normals[plane] - along * (along @ normals[plane])
            views.append(View(plane, (entry + target) / 2, side_mm, _PIXELS).tilted_to(normal))
    return [*views, View(across, target, side_mm, _PIXELS).tilted_to(along * np.sign(along @ normals[across]))]


def _planned_slice(report: Report, view: View, plain: Image.Image) -> Image.Image:
    picture = outlined(plain, report.labels, view)
    if report.margin is not None:
        picture = with_outline(picture, report.margin, view, MARGIN_COLOUR)
    if report.plan:
        mark_path(picture, view, np.array([report.plan.entry, report.plan.target]))
    return picture
