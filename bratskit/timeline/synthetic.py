"""Made-up later exams of a tumor, painted into its first exam, for the demo and for tests."""

import datetime
from dataclasses import replace

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from bratskit.analysis.focus import tumor_focus
from bratskit.analysis.treatment import Treatment
from bratskit.exam.exam import Exam
from bratskit.exam.work import ReaderWork
from bratskit.segmentation.labels import Label, Region
from bratskit.segmentation.volumes import volumes_ml
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, labels_on, resample
from bratskit.study.sequences import Sequence

# As shares of the brain's median, in FLAIR, T1, T1ce and T2.
_BRIGHTNESS = {
    0: (1.0, 1.0, 1.0, 1.0),
    Label.NECROSIS: (1.4, 0.6, 0.6, 2.4),
    Label.EDEMA: (1.9, 0.85, 0.85, 2.0),
    Label.ENHANCING: (1.6, 0.8, 2.1, 1.6),
    Label.CAVITY: (0.4, 0.35, 0.35, 2.8),
}
_SEQUENCES = (Sequence.FLAIR, Sequence.T1, Sequence.T1CE, Sequence.T2)
_TREATMENT = Treatment(surgeries=(datetime.date(2024, 1, 10),), radiotherapy_ends=(datetime.date(2024, 3, 20),))
# The day, and the diameters in mm of the nodule that surgery left and of one in the other hemisphere.
_LATER_EXAMS = (("2024-01-12", 13, 0), ("2024-04-15", 20, 0), ("2024-06-17", 12, 0), ("2024-08-19", 19, 13))
_EDEMA_MM = 4


def painted(exam: Exam, voxels: np.ndarray) -> Exam:
    """An exam with another mask, and with images that show it wherever the two masks differ."""
    labels = Grid.of(exam.labels).image(voxels)
    grid = Grid.of(exam.brain)
    new = sitk.GetArrayFromImage(labels_on(labels, grid))
    is_changed = new != sitk.GetArrayFromImage(labels_on(exam.labels, grid))
    box = boxes.grow(boxes.bounding_box(is_changed) or boxes.whole((1, 1, 1)), 2, grid.shape)
    sequences = {}
    for sequence, image in exam.sequences.items():
        values = sitk.GetArrayFromImage(image)
        sample = values[::3, ::3, ::3]
        shares = np.ones(max(Label) + 1)
        shares[list(_BRIGHTNESS)] = [row[_SEQUENCES.index(sequence)] for row in _BRIGHTNESS.values()]
        paint = ndimage.gaussian_filter(shares[new[box]] * np.median(sample[sample != 0]), 0.6)
        values[box] = np.where(is_changed[box] & (values[box] != 0), paint, values[box])
        sequences[sequence] = grid.image(values)
    anatomy = _anatomy_like(exam, sequences[exam.run.reference])
    return replace(with_true_mask(exam, labels), anatomy=anatomy, sequences=sequences)


def with_true_mask(exam: Exam, labels: sitk.Image) -> Exam:
    """The exam's images with a mask that no network made."""
    run = replace(exam.run, volumes_ml=volumes_ml(labels, exam.run.segments), model=None, device=None, precision=None)
    return Exam(labels, labels, exam.anatomy, run, sequences=exam.sequences, brain=exam.brain)


def _anatomy_like(exam: Exam, reference: sitk.Image) -> sitk.Image:
    """The new reference image at 2 mm, on the exam's own scale of brightness."""
    grid = Grid.of(exam.anatomy)
    levels = sitk.GetArrayFromImage(exam.anatomy)
    old = sitk.GetArrayFromImage(resample(exam.sequences[exam.run.reference], grid))
    new = sitk.GetArrayFromImage(resample(reference, grid))
    is_unclipped = (levels > 1) & (levels < 255)
    scaled = np.polyval(np.polyfit(old[is_unclipped], levels[is_unclipped], 1), new).clip(1, 255)
    return grid.image(np.where((old != new) & (levels > 0), scaled, levels).astype(np.uint8))


def synthetic_course(first: Exam) -> list[Exam]:
    """Five dated exams: this one, one after surgery, the baseline after radiotherapy, a response and progression.

    The exam after surgery is as a network would leave it: its cavity is labelled necrosis, and it is not reviewed.
    """
    grid = Grid.of(first.labels)
    core = Region.CORE.mask(sitk.GetArrayViewFromImage(first.labels))
    focus = tumor_focus(first.labels)
    back_mm = grid.points(np.argwhere(core)[:, ::-1])[:, 1].max()
    from_other = grid.distances_mm(np.array([-focus[0], back_mm, focus[2]]))
    exams = [replace(first, date=datetime.date(2024, 1, 8), work=ReaderWork()).marked_reviewed()]
    for day, nodule_mm, other_mm in _LATER_EXAMS:
        # It touches the back of the cavity at any size.
        from_nodule = grid.distances_mm(np.array([focus[0], back_mm + nodule_mm / 2, focus[2]]))
        beyond_mm = np.minimum(from_nodule - nodule_mm / 2, from_other - other_mm / 2 if other_mm else np.inf)
        parts = [beyond_mm <= 0, core, beyond_mm <= _EDEMA_MM]
        voxels = np.select(parts, [Label.ENHANCING, Label.CAVITY, Label.EDEMA]).astype(np.uint8)
        exams.append(replace(painted(first, voxels), date=datetime.date.fromisoformat(day)).marked_reviewed())
    exams[1] = _with_cavity_as_necrosis(exams[1])
    return [exam.with_work(treatment=_TREATMENT) for exam in exams]


def _with_cavity_as_necrosis(exam: Exam) -> Exam:
    labels = sitk.ChangeLabel(exam.labels, {Label.CAVITY.value: Label.NECROSIS.value})
    return replace(exam, labels=labels, original=labels, run=replace(exam.run, volumes_ml=volumes_ml(labels)))
