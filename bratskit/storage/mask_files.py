"""A result's two mask files. A reader may edit either, so `summary.json` says what each held when it was saved."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import SimpleITK as sitk

from bratskit.base.choices import MaskFile
from bratskit.base.errors import BratsError, Choice, Option
from bratskit.exam.exam import Exam
from bratskit.formats.masks import read_brats_mask
from bratskit.formats.seg_nrrd import labels_from_segments, other_segments, write_seg_nrrd
from bratskit.segmentation.changes import mask_digest
from bratskit.segmentation.labels import BRATS_2023_ENHANCING, Label
from bratskit.segmentation.segments import ExtraSegment
from bratskit.spatial.geometry import Grid, labels_on
from bratskit.storage.layout import MASK, NIFTI_COPY
from bratskit.study.image_files import read_image
from bratskit.study.nifti import copy_placement, write_nifti_gz

_WHICH_MASK = Choice(
    "mask",
    "choose one",
    (Option(MaskFile.SEG_NRRD, "as edited in Slicer"), Option(MaskFile.NIFTI, "as edited in another program")),
)


def write_masks(exam: Exam, folder: Path, brats2023: bool) -> dict[str, str]:
    """Write both files, and return the summary's fields that later show which of them was edited."""
    write_seg_nrrd(exam.labels, exam.run.segments, folder / MASK, exam.work.extra_segments)
    copy = exam.labels
    if brats2023:
        copy = sitk.ChangeLabel(exam.labels, {Label.ENHANCING.value: BRATS_2023_ENHANCING})
        copy_placement(exam.labels, copy)
    write_nifti_gz(copy, folder / NIFTI_COPY)
    return {"nifti_sha256": _file_digest(folder / NIFTI_COPY), "mask_sha256": mask_digest(exam.labels)}


def read_masks(
    folder: Path, summary: Mapping[str, Any], original: sitk.Image, choice: MaskFile | None
) -> tuple[sitk.Image, tuple[ExtraSegment, ...]]:
    """The mask from whichever file was edited, and the reader's other segments. `choice` settles it if both were."""
    # Slicer may save a mask cropped, or with its slices reversed.
    grid = Grid.of(original)
    copy = folder / NIFTI_COPY
    if copy.is_file() and not (folder / MASK).exists():
        return labels_on(read_brats_mask(copy), grid), ()
    segmentation = read_image(folder / MASK)
    from_slicer = labels_on(labels_from_segments(segmentation, folder / MASK), grid)
    extra_segments = other_segments(segmentation)
    if choice is MaskFile.SEG_NRRD or not copy.is_file() or _file_digest(copy) == summary.get("nifti_sha256"):
        return from_slicer, extra_segments

    from_copy = labels_on(read_brats_mask(copy), grid)
    # Format 1 did not record the mask as it was saved. Unless Slicer saved it with edits, it was the original.
    as_saved = summary.get("mask_sha256") or mask_digest(original)
    if mask_digest(from_copy) in (as_saved, mask_digest(from_slicer)):
        return from_slicer, extra_segments
    if choice is MaskFile.NIFTI or mask_digest(from_slicer) == as_saved:
        return from_copy, extra_segments
    raise BratsError(f"In {folder}, both {MASK} and {NIFTI_COPY} were edited, and they differ.", _WHICH_MASK)


def _file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
