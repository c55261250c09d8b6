"""Giving a stored result its study again, after checking that it is that study's."""

from dataclasses import replace

import numpy as np
import SimpleITK as sitk

from bratskit.analysis.same_head import fold_correlation
from bratskit.base.errors import BratsError
from bratskit.exam.exam import Exam
from bratskit.spatial.geometry import Grid, resample
from bratskit.study.study import Study

# A result's anatomy is sampled from its own T1ce, which gives nearly 1. On the BraTS grid 18 pairs of patients gave
# 0.05 at most, and one patient's two exams 0.46.
_SAME_SCAN = 0.6


def with_study(exam: Exam, study: Study, *, bias_correction: bool, trust_roles: bool) -> Exam:
    """The exam with its study's age, and with aligned images, made anew unless it holds those that are asked for."""
    from bratskit.preprocessing.prepare import prepare

    _require_own_study(exam, study)
    if study.dicom and not exam.patient.age:
        exam = replace(exam, patient=replace(exam.patient, age=study.dicom.age_years))
    if exam.sequences and exam.run.bias_corrected == bias_correction and exam.sequences.keys() >= study.images.keys():
        return exam
    prepared = prepare(study, bias_correction=bias_correction, trust_roles=trust_roles)
    return replace(exam, sequences=prepared.images(), brain=prepared.grid.image(prepared.brain))


def _require_own_study(exam: Exam, study: Study) -> None:
    """Public data lies on one grid, so that any patient's mask fits any other patient's images."""
    anatomy = sitk.GetArrayFromImage(exam.anatomy).astype(np.float32)
    # Until the images are prepared, the two T1s of a study may stand in each other's roles.
    for image in reversed(study.images.values()):
        sampled = sitk.GetArrayFromImage(resample(image, Grid.of(exam.anatomy), pixel_type=sitk.sitkFloat32))
        positive = np.nan_to_num(sampled - np.nanmin(sampled)) + 1
        if fold_correlation(anatomy, positive) >= _SAME_SCAN:
            return
    raise BratsError("The result was made from another scan than this study. Give the study's own result.")
