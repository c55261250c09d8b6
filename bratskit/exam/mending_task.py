"""What mending at a click needs of an exam. Light enough for Slicer's own process, which hands it to the worker."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import SimpleITK as sitk
from scipy.spatial.distance import cdist

from bratskit.analysis.strokes import own_strokes
from bratskit.base.errors import BratsError
from bratskit.exam.exam import Exam
from bratskit.segmentation.click_input import normalised
from bratskit.segmentation.clicks import WINDOW_MM, Click
from bratskit.segmentation.labels import Label
from bratskit.spatial.boxes import Box
from bratskit.spatial.geometry import Grid
from bratskit.study.sequences import Sequence

# Two clicks this close are about the same place.
_SAME_PLACE_MM = 3
# Interpolating the mask at the window's edge reads a thick slice beyond it.
_REACH_MM = WINDOW_MM / 2 + 8


@dataclass(frozen=True)
class MendingTask:
    """The arguments of `Mender.mend`. Images and mask are cut to the click's surroundings, which travel faster."""

    sequences: dict[Sequence, sitk.Image]
    labels: sitk.Image
    clicks: tuple[Click, ...]
    protected: sitk.Image | None
    probabilities: sitk.Image | None


def mending_task(exam: Exam, click: Click) -> MendingTask:
    """The task's clicks are the earlier ones that still hold, and then this one."""
    sequences = exam.require_sequences("Mending at a click")
    if click.label and Label.UNSPECIFIED in exam.run.segments and click.label is not Label.CAVITY:
        # Without a T1ce the tumor is one segment, whichever of its parts the reader has in mind.
        click = replace(click, label=Label.UNSPECIFIED)
    elif click.label and click.label not in (*exam.run.segments, Label.CAVITY):
        raise BratsError(f"This study's sequences do not show {click.label.display_name.lower()}.")
    earlier = [other for other in exam.work.clicks if _still_holds(other, exam.labels)]
    clicks = (*(other for other in earlier if not _overrules(click, other)), click)

    grid = Grid.of(exam.labels)
    aligned = Grid.of(next(iter(sequences.values())))
    corners = _corners_of_reach(click.points_in(grid), aligned)
    images = normalised(sequences, _nearest_part(aligned, corners))
    box = grid.box_around(corners)
    labels = exam.labels[box[::-1]]
    protected = own_strokes(labels, exam.original[box[::-1]], exam.work.tool_trail)
    return MendingTask(images, labels, clicks, protected, exam.probabilities)


def _corners_of_reach(points: np.ndarray, aligned: Grid) -> np.ndarray:
    """The corners of a box along the aligned images' axes, which holds the window around each point."""
    indices = aligned.indices(points)
    reach = _REACH_MM / aligned.spacing
    sides = zip(indices.min(0) - reach, indices.max(0) + reach, strict=True)
    return aligned.points(np.array(list(product(*sides))))


def _nearest_part(grid: Grid, corners: np.ndarray) -> Box:
    """The part of the grid within the corners or, since an image cannot be empty, the part of its edge nearest them."""
    return grid.box_around(grid.points(grid.indices(corners).clip(0, np.array(grid.size) - 1)))


def _still_holds(click: Click, labels: sitk.Image) -> bool:
    """A click that was undone, or painted over, no longer says what the reader wants."""
    found = Grid.of(labels).values_at(sitk.GetArrayViewFromImage(labels), np.array(click.points))
    return bool(np.mean(found == (click.label or 0)) > 0.5)


def _overrules(click: Click, earlier: Click) -> bool:
    """Whether the reader has changed their mind about the place of an earlier click."""
    return click.label != earlier.label and bool(cdist(click.points, earlier.points).min() < _SAME_PLACE_MM)
