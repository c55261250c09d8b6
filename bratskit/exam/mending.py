"""Mending an exam's mask where the reader clicks."""

from dataclasses import replace
from functools import cache

import SimpleITK as sitk

from bratskit.analysis.corrections import carried_over
from bratskit.analysis.strokes import extended_trail
from bratskit.exam.exam import Exam
from bratskit.exam.mending_task import MendingTask, mending_task
from bratskit.segmentation.clicks import Click
from bratskit.segmentation.mender import Mender


@cache
def _shared_mender() -> Mender:
    return Mender()


def mended_labels(task: MendingTask) -> sitk.Image:
    return _shared_mender().mend(task.sequences, task.labels, task.clicks, task.protected, task.probabilities)


def mend(exam: Exam, click: Click) -> Exam:
    task = mending_task(exam, click)
    edit = carried_over(task.labels, mended_labels(task), exam.labels)
    trail = extended_trail(exam.work.tool_trail, exam.labels, edit)
    return replace(exam, labels=edit.applied_to(exam.labels)).with_work(clicks=task.clicks, tool_trail=trail)
