"""Finding the resection cavity, and blood that would pass for enhancement, on the exam after surgery."""

from dataclasses import dataclass, replace

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from bratskit.analysis.corrections import Edit
from bratskit.exam.exam import Exam
from bratskit.segmentation.labels import Label, Region
from bratskit.spatial import boxes
from bratskit.spatial.geometry import Grid, labels_on, resample
from bratskit.study.sequences import Sequence

# The brain sags after surgery, and a surgeon takes a margin.
_REACH_MM = 8
# Brightness, as a share of the brain's median in the same image.
_DARK_ON_T1 = 0.65
_DARK_ON_FLAIR = 0.6
_AIR_ON_T2 = 0.4
# Ventricles were .22 to .80 on the T1ce and 2.1 to 4.0 on the T2 of 19 training cases, so where there is a T2, fluid is
# whatever lies this far along the way from brain to the brightest hundredth of that T2.
_TOWARDS_FLUID = 0.6
_FLUID_QUANTILE = 0.99
# Blood is this much brighter than white matter, the brain's 80th percentile. In 20 training cases before surgery, that
# takes 5% of an expert's enhancing tumor for blood at most; 1.3 times the median took up to 23%.
_BLOOD_ON_T1 = 1.25
_WHITE_MATTER_QUANTILE = 0.8
# Tissue that is bright before contrast still enhances if it gains this much more.
_ENHANCES_BY = 1.3
_THINNEST_MM = 3
_LEAST_SHARE_IN_TUMOR = 0.5


@dataclass(frozen=True)
class Findings:
    """In a box of the later mask's grid: the fluid where the tumor was, and what is labelled enhancing but is blood."""

    box: boxes.Box
    fluid: np.ndarray
    blood: np.ndarray

    def as_edit(self, mask: sitk.Image) -> Edit:
        """Both become cavity, which no volume or diameter counts."""
        part = sitk.GetArrayViewFromImage(mask)[self.box]
        return Edit(self.box, np.where(self.fluid | self.blood, np.uint8(Label.CAVITY), part))


def find_cavity(before: Exam, after: Exam, resected: Region, may_bleed: bool) -> Findings:
    """The exams lie in one frame, and `after` has its aligned images. `resected` is what the surgeon went for."""
    whole = Grid.of(after.labels)
    former = sitk.GetArrayFromImage(labels_on(before.labels, whole))
    present = sitk.GetArrayViewFromImage(after.labels)
    tight = boxes.bounding_box((former > 0) | (present > 0)) or boxes.whole((1, 1, 1))
    box = whole.box_around(whole.cropped(tight).with_margin(_REACH_MM).corners())
    grid = whole.cropped(box)
    enhancing = present[box] == Label.ENHANCING.value

    tumor = Region.WHOLE.mask(former[box])
    was_fluid = (_relative(before.anatomy, grid) < _DARK_ON_T1) & ~tumor
    near = ndimage.maximum_filter(tumor, _voxels(2 * _REACH_MM, grid))
    is_unsettled = ~enhancing & (present[box] != Label.CAVITY.value)
    # Sulci are thinner than any cavity, and the ventricles were fluid before.
    is_new_fluid = _is_fluid(after.sequences, grid) & near & ~was_fluid & is_unsettled
    pools = ndimage.grey_opening(is_new_fluid, _voxels(_THINNEST_MM, grid))
    fluid = _mostly_within(pools, resected.mask(former[box]))
    blood = enhancing & _is_blood(after.sequences, grid) if may_bleed else np.zeros_like(fluid)
    return Findings(box, fluid, blood)


def without_blood(exam: Exam) -> Exam:
    """The exam with cavity in place of the enhancement that is bright before contrast. That counts as no edit."""
    present = sitk.GetArrayViewFromImage(exam.labels)
    enhancing = present == Label.ENHANCING.value
    tight = boxes.bounding_box(enhancing)
    if not tight:
        return exam
    box = boxes.grow(tight, 1, present.shape)
    grid = Grid.of(exam.labels).cropped(box)
    blood = enhancing[box] & _is_blood(exam.sequences, grid)
    if not blood.any():
        return exam
    findings = Findings(box, np.zeros_like(blood), blood)
    labels, original = (findings.as_edit(mask).applied_to(mask) for mask in (exam.labels, exam.original))
    cleared = replace(exam, labels=labels, original=original)
    return cleared.marked_reviewed() if exam.reviewed else cleared


def _voxels(width_mm: float, grid: Grid) -> tuple[int, ...]:
    return tuple(np.maximum(1, np.rint(width_mm / grid.spacing[::-1])).astype(int).tolist())


def _brain_sample(image: sitk.Image) -> np.ndarray:
    sample = sitk.GetArrayViewFromImage(image)[::2, ::2, ::2]
    return sample[sample != 0]


def _relative(image: sitk.Image, grid: Grid) -> np.ndarray:
    return sitk.GetArrayFromImage(resample(image, grid, pixel_type=sitk.sitkFloat32)) / np.median(_brain_sample(image))


def _is_fluid(images: dict[Sequence, sitk.Image], grid: Grid) -> np.ndarray:
    """Or air. A fresh cavity holds protein, and is often not dark on FLAIR, so FLAIR decides only on its own."""
    if Sequence.T1CE not in images:
        return _relative(images[Sequence.FLAIR], grid) < _DARK_ON_FLAIR
    t1ce = _relative(images[Sequence.T1CE], grid)
    if Sequence.T2 not in images:
        return t1ce < _DARK_ON_T1
    t2 = _relative(images[Sequence.T2], grid)
    dark, bright = 1 + _TOWARDS_FLUID * (_fluid_levels(images[Sequence.T1CE], images[Sequence.T2]) - 1)
    is_air = (t1ce < _DARK_ON_T1) & (t2 < _AIR_ON_T2)
    return is_air | ((t1ce < max(dark, _DARK_ON_T1)) & (t2 > bright))


def _fluid_levels(t1ce: sitk.Image, t2: sitk.Image) -> np.ndarray:
    """The brightness of this patient's fluid in both, as shares of the brain's."""
    samples = np.stack([sitk.GetArrayViewFromImage(image)[::2, ::2, ::2].ravel() for image in (t1ce, t2)])
    brain = samples[:, samples.all(0)]
    fluid = brain[:, brain[1] >= np.quantile(brain[1], _FLUID_QUANTILE)]
    return np.median(fluid, 1) / np.median(brain, 1)


def _is_blood(images: dict[Sequence, sitk.Image], grid: Grid) -> np.ndarray:
    if Sequence.T1 not in images or Sequence.T1CE not in images:
        return np.zeros(grid.shape, bool)
    plain = _relative(images[Sequence.T1], grid)
    median, white_matter = np.quantile(_brain_sample(images[Sequence.T1]), [0.5, _WHITE_MATTER_QUANTILE])
    is_not_enhancing = _relative(images[Sequence.T1CE], grid) < _ENHANCES_BY * plain
    clots = (plain > _BLOOD_ON_T1 * white_matter / median) & is_not_enhancing
    # The edge of a clot is blurred, in both images alike.
    return ndimage.binary_dilation(clots) & is_not_enhancing


def _mostly_within(pools: np.ndarray, tumor: np.ndarray) -> np.ndarray:
    components, count = ndimage.label(pools)
    sizes = np.bincount(components.ravel(), minlength=count + 1)
    inside = np.bincount(components[tumor], minlength=count + 1)
    # A wide resection takes more than the tumor, and then holds most of it.
    is_kept = inside >= _LEAST_SHARE_IN_TUMOR * np.minimum(sizes, max(1, int(tumor.sum())))
    return pools & is_kept[components]
