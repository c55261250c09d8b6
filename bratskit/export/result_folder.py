"""The result folder. Its one authoritative mask is segmentation.seg.nrrd, the file that Slicer edits."""

import hashlib
import shutil
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import SimpleITK as sitk

from bratskit import boxes
from bratskit.errors import BratsError
from bratskit.export.dicom_link import describe_origin
from bratskit.export.masks import read_mask_file
from bratskit.export.seg_nrrd import write_seg_nrrd
from bratskit.files import check_writable, read_json, staged_folder, write_json
from bratskit.geometry import Grid, labels_on
from bratskit.segmentation.labels import BRATS_2023_ENHANCING, Label
from bratskit.stages import Stage
from bratskit.study.folders import RESULT_MASK_NAME
from bratskit.study.image_files import read_image, read_volume
from bratskit.study.nifti import copy_placement, write_nifti_gz
from bratskit.study.sequences import Sequence
from bratskit.study.study import Location

if TYPE_CHECKING:
    from bratskit.segmentation.result import Segmentation

FORMAT_VERSION = 1
MASK = RESULT_MASK_NAME
NIFTI_COPY = "segmentation.nii.gz"
SUMMARY = "summary.json"
REVIEW = "review.json"
REPORT = "report.html"
ALIGNED = "aligned"
# What the model gave, which no edit changes.
RECORD = "bratskit-record"
ORIGINAL, PROBABILITIES, ANATOMY, DICOM_LINK = (
    f"{RECORD}/{name}" for name in ("original.seg.nrrd", "probabilities.nrrd", "anatomy.nii.gz", "dicom.json")
)
_LEAST_STORED_PROBABILITY = 0.01


def check_can_save(folder: Path, overwrite: bool) -> None:
    """Refuse now what `save_result` would refuse after the work."""
    taken = [name for name in (MASK, NIFTI_COPY, SUMMARY, RECORD) if (folder / name).exists()]
    if taken and not overwrite:
        raise BratsError(
            f"{folder} already holds {taken[0]}, which may have been edited. Pass --overwrite to replace it."
        )
    check_writable(folder)


def save_result(
    result: "Segmentation",
    folder: Location,
    *,
    overwrite: bool = False,
    brats2023: bool = False,
    keep_aligned: bool = False,
) -> dict[str, Any]:
    """Write the result folder, whole or not at all, and return its summary."""
    folder = Path(folder)
    check_can_save(folder, overwrite)
    # Only where an earlier result lies are entries of these names known to be ours.
    outdated = (REVIEW, REPORT, ALIGNED) if (folder / RECORD).exists() else ()
    if keep_aligned and not outdated and (folder / ALIGNED).exists():
        raise BratsError(f"{folder / ALIGNED} exists and is not part of a result. Choose another output folder.")
    with staged_folder(folder, outdated) as staged:
        return write_result(result, staged, brats2023, keep_aligned)


def write_result(result: "Segmentation", folder: Path, brats2023: bool, keep_aligned: bool) -> dict[str, Any]:
    start, prepared = time.perf_counter(), result.prepared
    (folder / RECORD).mkdir()
    with ThreadPoolExecutor() as pool:
        jobs = [
            pool.submit(_write_masks, result.labels, result.segments, folder, brats2023),
            pool.submit(_write_probabilities, result.probabilities, prepared.grid, folder / PROBABILITIES),
            pool.submit(lambda: write_nifti_gz(prepared.anatomy(), folder / ANATOMY)),
        ]
        if keep_aligned:
            (folder / ALIGNED).mkdir()
            images = {f"{s}": prepared.image(s) for s in prepared.voxels} | {
                "brain_mask": prepared.grid.image(prepared.brain)
            }
            jobs += [
                pool.submit(write_nifti_gz, image, folder / ALIGNED / f"{name}.nii.gz")
                for name, image in images.items()
            ]
        summary = result.summary()
        for job in jobs:
            job.result()
    shutil.copyfile(folder / MASK, folder / ORIGINAL)
    if prepared.study.dicom:
        write_json(folder / DICOM_LINK, describe_origin(prepared.study.dicom))
    summary["timings_s"][Stage.WRITE] = round(time.perf_counter() - start, 3)
    summary = {"format_version": FORMAT_VERSION, **summary, "nifti_sha256": _digest(folder / NIFTI_COPY)}
    write_json(folder / SUMMARY, summary)
    return summary


def _write_masks(labels: sitk.Image, segments: Iterable[Label], folder: Path, brats2023: bool) -> None:
    write_seg_nrrd(labels, segments, folder / MASK)
    copy = sitk.ChangeLabel(labels, {Label.ENHANCING.value: BRATS_2023_ENHANCING}) if brats2023 else labels
    copy_placement(labels, copy)
    write_nifti_gz(copy, folder / NIFTI_COPY)


def _write_probabilities(probabilities: np.ndarray, grid: Grid, path: Path) -> None:
    box = boxes.bounding_box(probabilities.sum(0) >= _LEAST_STORED_PROBABILITY) or boxes.whole((2, 2, 2))
    levels = np.stack([(channel[box] * 255 + 0.5).astype(np.uint8) for channel in probabilities], axis=-1)
    sitk.WriteImage(grid.cropped(box).image(levels), str(path), useCompression=True, compressionLevel=1)


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def mask_digest(labels: sitk.Image) -> str:
    return hashlib.sha256(np.ascontiguousarray(sitk.GetArrayViewFromImage(labels)).data).hexdigest()


def is_result_folder(folder: Path) -> bool:
    return (folder / SUMMARY).is_file() and ((folder / RECORD).is_dir() or (folder / MASK).is_file())


@dataclass(frozen=True)
class ResultFolder:
    path: Path

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The run as it was. Its volumes are the model's, before any edit."""
        if not is_result_folder(self.path):
            raise BratsError(f"{self.path} is not a result folder of `bratskit segment`.")
        summary = read_json(self.path / SUMMARY)
        if summary.get("format_version") != FORMAT_VERSION:
            raise BratsError(
                f"{self.path} has result format {summary.get('format_version')}; this bratskit reads {FORMAT_VERSION}."
            )
        return summary

    @property
    def nifti_was_edited(self) -> bool:
        recorded, copy = self.summary["nifti_sha256"], self.path / NIFTI_COPY
        return copy.is_file() and _digest(copy) != recorded

    @cached_property
    def mask(self) -> sitk.Image:
        """The mask as it was last saved, on the grid that the model's result had."""
        edited_copy = self.nifti_was_edited
        mask = self._on_own_grid(self.path / MASK)
        if edited_copy and mask_digest(self._on_own_grid(self.path / NIFTI_COPY)) not in map(
            mask_digest, (mask, self.original)
        ):
            raise BratsError(
                f"{self.path / NIFTI_COPY} was edited, but {MASK} is the result's mask. "
                "Name the NIfTI file to use it, or delete it."
            )
        return mask

    @cached_property
    def original(self) -> sitk.Image:
        return read_mask_file(self.path / ORIGINAL)

    def _on_own_grid(self, path: Path) -> sitk.Image:
        # Slicer may save a mask cropped, or with its slices reversed.
        return labels_on(read_mask_file(path), Grid.of(self.original))

    @property
    def segments(self) -> tuple[Label, ...]:
        return tuple(Label[key.upper()] for key in self.summary["segments"])

    @property
    def is_reviewed(self) -> bool:
        """A review holds for the mask that was reviewed: any later edit ends it."""
        return (self.path / REVIEW).is_file() and read_json(self.path / REVIEW).get("mask_sha256") == mask_digest(
            self.mask
        )

    def mark_reviewed(self) -> None:
        with staged_folder(self.path) as staged:
            write_json(staged / REVIEW, {"mask_sha256": mask_digest(self.mask)})

    def anatomy(self) -> sitk.Image:
        return read_volume(self.path / ANATOMY)

    def probabilities(self) -> sitk.Image:
        return read_image(self.path / PROBABILITIES)

    def aligned(self) -> dict[Sequence, Path]:
        paths = {sequence: self.path / ALIGNED / f"{sequence}.nii.gz" for sequence in Sequence}
        return {sequence: path for sequence, path in paths.items() if path.is_file()}

    def dicom_link(self) -> dict[str, Any] | None:
        return read_json(self.path / DICOM_LINK) if (self.path / DICOM_LINK).is_file() else None


def result_folder_of(location: Location) -> ResultFolder | None:
    """The result that a folder is, or that a mask file belongs to."""
    path = Path(location)
    folder = path.parent if path.name in (MASK, NIFTI_COPY) else path
    return ResultFolder(folder) if (folder / RECORD).is_dir() or path.is_dir() else None


def load_mask(location: Location) -> sitk.Image:
    """A mask from a file or a result folder. A result's unedited NIfTI copy gives way to its authoritative mask."""
    path, result = Path(location), result_folder_of(location)
    if not result or (path.name == NIFTI_COPY and result.nifti_was_edited):
        return read_mask_file(path)
    return result._on_own_grid(path) if path.name == MASK else result.mask
