"""Reading a result folder. Its one authoritative mask is segmentation.seg.nrrd, the file that Slicer edits."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import SimpleITK as sitk

from bratskit.base.choices import RESULT_MASK_NAME
from bratskit.base.errors import BratsError
from bratskit.base.files import read_json, staged_folder, write_json
from bratskit.formats.masks import read_mask_file
from bratskit.segmentation.stored import BRAIN_MASK, StoredResult, mask_digest
from bratskit.spatial.geometry import Grid, labels_on
from bratskit.study.image_files import read_image, read_volume
from bratskit.study.sequences import Sequence
from bratskit.study.study import Location

FORMAT_VERSION = 1
MASK = RESULT_MASK_NAME
NIFTI_COPY = "segmentation.nii.gz"
SUMMARY = "summary.json"
REVIEW = "review.json"
REPORT, MEASUREMENTS, SURVIVAL, FEATURES = "report.html", "measurements.json", "survival.json", "features.csv"
ALIGNED = "aligned"
# What the model gave, which no edit changes.
RECORD = "bratskit-record"
ORIGINAL, PROBABILITIES, ANATOMY, DICOM_LINK = (
    f"{RECORD}/{name}" for name in ("original.seg.nrrd", "probabilities.nrrd", "anatomy.nii.gz", "dicom.json")
)


def file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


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
        return copy.is_file() and file_digest(copy) != recorded

    @cached_property
    def mask(self) -> sitk.Image:
        """The mask as it was last saved, on the grid that the model's result had."""
        edited_copy = self.nifti_was_edited
        mask = self.on_own_grid(self.path / MASK)
        if edited_copy and mask_digest(self.on_own_grid(self.path / NIFTI_COPY)) not in map(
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

    def on_own_grid(self, path: Path) -> sitk.Image:
        # Slicer may save a mask cropped, or with its slices reversed.
        return labels_on(read_mask_file(path), Grid.of(self.original))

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

    def stored(self, with_aligned: bool = True) -> StoredResult:
        aligned = {name: self.path / ALIGNED / f"{name}.nii.gz" for name in (*Sequence, BRAIN_MASK)}
        return StoredResult(
            self.mask,
            self.original,
            read_image(self.path / PROBABILITIES),
            self.anatomy(),
            self.summary,
            {name: read_volume(path) for name, path in aligned.items() if with_aligned and path.is_file()},
            read_json(self.path / DICOM_LINK) if (self.path / DICOM_LINK).is_file() else None,
            self.is_reviewed,
        )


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
    return result.on_own_grid(path) if path.name == MASK else result.mask


def load_result(folder: Location, with_aligned: bool = True) -> StoredResult:
    """Everything in a result folder, with its mask as last saved."""
    return ResultFolder(Path(folder)).stored(with_aligned)
