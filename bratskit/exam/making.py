"""Making an exam of a prepared study and a mask, whether a network or a person drew it."""

from dataclasses import replace

import numpy as np
import SimpleITK as sitk

from bratskit.exam.exam import Exam
from bratskit.preprocessing.cuts import sequences_that_cut
from bratskit.preprocessing.prepare import PreparedStudy, prepare
from bratskit.preprocessing.recognition import load_study
from bratskit.segmentation.labels import TUMOR_PARTS, Label, Region
from bratskit.segmentation.probabilities import probability_image
from bratskit.segmentation.result import Segmentation, record_of
from bratskit.segmentation.run import Run
from bratskit.study.dicom.link import DicomLink
from bratskit.study.study import Location, Study
from bratskit.survival.patient import Patient


def exam_of_segmentation(result: Segmentation, keep_aligned: bool) -> Exam:
    exam = _exam(result.prepared, result.labels, result.run(), keep_aligned)
    return replace(exam, probabilities=probability_image(result.probabilities, result.prepared.grid))


def exam_of_mask(study: Study | Location, mask: sitk.Image, *, bias_correction: bool, trust_roles: bool) -> Exam:
    """The mask stays on its own grid, so that its volumes are the ones that its maker saw."""
    from bratskit.radiomics.features import labels_on_images

    loaded = study if isinstance(study, Study) else load_study(study)
    prepared = prepare(loaded, bias_correction=bias_correction, trust_roles=trust_roles)
    labels = mask if mask.GetPixelID() == sitk.sitkUInt8 else sitk.Cast(mask, sitk.sitkUInt8)
    is_whole_only = np.any(sitk.GetArrayViewFromImage(labels) == Label.UNSPECIFIED.value)
    segments = (Label.UNSPECIFIED,) if is_whole_only else TUMOR_PARTS
    # This also refuses a mask that does not lie on the brain.
    on_images, _ = labels_on_images(labels, prepared.images())
    cut_by = sequences_that_cut(Region.WHOLE.mask(on_images), prepared)
    return _exam(prepared, labels, record_of(prepared, labels, segments, cut_by), keep_aligned=True)


def _exam(prepared: PreparedStudy, labels: sitk.Image, run: Run, keep_aligned: bool) -> Exam:
    exam = Exam(labels, labels, prepared.anatomy(), run)
    if origin := prepared.study.dicom:
        link = DicomLink.to(origin)
        exam = replace(exam, date=link.date, dicom_link=link, patient=Patient(origin.age_years))
    if not keep_aligned:
        return exam
    return replace(exam, sequences=prepared.images(), brain=prepared.grid.image(prepared.brain))
