"""The result folder. Its one authoritative mask is segmentation.seg.nrrd, the file that Slicer edits."""

import hashlib
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import SimpleITK as sitk

from bratskit.choices import DEFAULT_EXPORT_NAMES, RESULT_MASK_NAME
from bratskit.errors import BratsError
from bratskit.export.masks import read_mask_file
from bratskit.export.seg_nrrd import write_seg_nrrd
from bratskit.files import check_writable, read_json, staged_folder, write_json
from bratskit.geometry import Grid, labels_on
from bratskit.segmentation.labels import BRATS_2023_ENHANCING, Label
from bratskit.segmentation.stored import BRAIN_MASK, StoredResult, mask_digest
from bratskit.stages import Stage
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
REPORT, MEASUREMENTS, SURVIVAL, FEATURES = "report.html", "measurements.json", "survival.json", "features.csv"
ALIGNED = "aligned"
# What the model gave, which no edit changes.
RECORD = "bratskit-record"
ORIGINAL, PROBABILITIES, ANATOMY, DICOM_LINK = (
    f"{RECORD}/{name}" for name in ("original.seg.nrrd", "probabilities.nrrd", "anatomy.nii.gz", "dicom.json")
)
_DERIVED = (
    REVIEW,
    ALIGNED,
    REPORT,
    MEASUREMENTS,
    SURVIVAL,
    FEATURES,
    "features.settings.json",
    *DEFAULT_EXPORT_NAMES.values(),
)


def check_can_save(folder: Path, overwrite: bool) -> None:
    """Refuse now what `save_result` would refuse after the work."""
    _refuse_taken(folder, () if overwrite else (MASK, NIFTI_COPY, SUMMARY, RECORD))
    check_writable(folder)


def _refuse_taken(folder: Path, names: Iterable[str]) -> None:
    if taken := [name for name in names if (folder / name).exists()]:
        raise BratsError(
            f"{folder} already holds {taken[0]}, which may have been edited. Pass --overwrite to replace it."
        )


def save_result(
    result: "Segmentation | StoredResult",
    folder: Location,
    *,
    overwrite: bool = False,
    brats2023: bool = False,
    keep_aligned: bool = False,
    also_write: Callable[[Path], object] | None = None,
) -> dict[str, Any]:
    """Write the result folder, whole or not at all, and return its summary.

    `also_write` is given the complete folder before it is moved into place, and may add files.
    """
    folder, start = Path(folder), time.perf_counter()
    check_can_save(folder, overwrite)
    stored = result if isinstance(result, StoredResult) else result.stored(keep_aligned)
    # Only where an earlier result lies are entries of these names known to be ours.
    outdated = _DERIVED if (folder / RECORD).exists() else ()
    if stored.aligned and not outdated and (folder / ALIGNED).exists():
        raise BratsError(f"{folder / ALIGNED} exists and is not part of a result. Choose another output folder.")
    with staged_folder(folder, outdated) as staged:
        _write_images(stored, staged, brats2023)
        if stored.dicom_link:
            write_json(staged / DICOM_LINK, stored.dicom_link)
        summary = {"format_version": FORMAT_VERSION, **stored.summary, "nifti_sha256": _digest(staged / NIFTI_COPY)}
        summary["timings_s"] = summary["timings_s"] | {Stage.WRITE: round(time.perf_counter() - start, 3)}
        write_json(staged / SUMMARY, summary)
        if stored.reviewed:
            ResultFolder(staged).mark_reviewed()
        if also_write:
            also_write(staged)
        _refuse_taken(folder, () if overwrite else (entry.name for entry in staged.iterdir()))
    return summary


def _write_images(stored: StoredResult, folder: Path, brats2023: bool) -> None:
    copy = (
        sitk.ChangeLabel(stored.labels, {Label.ENHANCING.value: BRATS_2023_ENHANCING}) if brats2023 else stored.labels
    )
    copy_placement(stored.labels, copy)
    niftis = {NIFTI_COPY: copy, ANATOMY: stored.anatomy} | {
        f"{ALIGNED}/{n}.nii.gz": i for n, i in stored.aligned.items()
    }
    for name in niftis:
        (folder / name).parent.mkdir(exist_ok=True)
    with ThreadPoolExecutor() as pool:
        jobs = [
            pool.submit(write_seg_nrrd, stored.labels, stored.segments, folder / MASK),
            pool.submit(write_seg_nrrd, stored.original, stored.segments, folder / ORIGINAL),
            pool.submit(sitk.WriteImage, stored.probabilities, str(folder / PROBABILITIES), True, 1),
            *(pool.submit(write_nifti_gz, image, folder / name) for name, image in niftis.items()),
        ]
    for job in jobs:
        job.result()


def _digest(path: Path) -> str:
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
        return copy.is_file() and _digest(copy) != recorded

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
