"""Mending an exam's mask where the reader clicks."""

from dataclasses import replace
from functools import cache

import numpy as np
import SimpleITK as sitk
from scipy.spatial.distance import cdist

from bratskit.analysis.corrections import Edit
from bratskit.analysis.strokes import extended_trail, own_strokes
from bratskit.base.errors import BratsError
from bratskit.exam.exam import Exam
from bratskit.segmentation.clicks import Click
from bratskit.segmentation.labels import Label
from bratskit.segmentation.mender import Mender
from bratskit.spatial.geometry import Grid

# Two clicks this close are about the same place.
_SAME_PLACE_MM = 3


@cache
def shared_mender() -> Mender:
    return Mender()


def mend(exam: Exam, click: Click) -> Exam:
    mended, clicks = mended_mask(exam, click)
    trail = extended_trail(exam.work.tool_trail, exam.labels, Edit.between(exam.labels, mended))
    return replace(exam, labels=mended).with_work(clicks=clicks, tool_trail=trail)


def mended_mask(exam: Exam, click: Click) -> tuple[sitk.Image, tuple[Click, ...]]:
    """The mask after the click, and the clicks that now hold. A scene takes these alone, and keeps its own trail."""
    images = exam.require_sequences("Mending at a click")
    if click.label and Label.UNSPECIFIED in exam.run.segments and click.label is not Label.CAVITY:
        # Without a T1ce the tumor is one segment, whichever of its parts the reader has in mind.
        click = replace(click, label=Label.UNSPECIFIED)
    elif click.label and click.label not in (*exam.run.segments, Label.CAVITY):
        raise BratsError(f"This study's sequences do not show {click.label.display_name.lower()}.")
    earlier = [other for other in exam.work.clicks if _still_holds(other, exam.labels)]
    clicks = (*(other for other in earlier if not _overrules(click, other)), click)
    strokes = own_strokes(exam.labels, exam.original, exam.work.tool_trail)
    return shared_mender().mend(images, exam.labels, clicks, strokes), clicks


def _still_holds(click: Click, labels: sitk.Image) -> bool:
    """A click that was undone, or painted over, no longer says what the reader wants."""
    found = Grid.of(labels).values_at(sitk.GetArrayViewFromImage(labels), np.array(click.points))
    return bool(np.mean(found == (click.label or 0)) > 0.5)


def _overrules(click: Click, earlier: Click) -> bool:
    """Whether the reader has changed their mind about the place of an earlier click."""
    return click.label != earlier.label and bool(cdist(click.points, earlier.points).min() < _SAME_PLACE_MM)
