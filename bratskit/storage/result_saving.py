"""Writing a result folder."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import SimpleITK as sitk

from bratskit.base.choices import DEFAULT_EXPORT_NAMES
from bratskit.base.errors import BratsError
from bratskit.base.files import check_writable, staged_folder, write_json
from bratskit.base.stages import Stage
from bratskit.formats.seg_nrrd import write_seg_nrrd
from bratskit.segmentation.labels import BRATS_2023_ENHANCING, Label
from bratskit.segmentation.stored import StoredResult
from bratskit.storage.result_folder import (
    ALIGNED,
    ANATOMY,
    DICOM_LINK,
    FEATURES,
    FORMAT_VERSION,
    MASK,
    MEASUREMENTS,
    NIFTI_COPY,
    ORIGINAL,
    PROBABILITIES,
    RECORD,
    REPORT,
    REVIEW,
    SUMMARY,
    SURVIVAL,
    ResultFolder,
    file_digest,
)
from bratskit.study.nifti import copy_placement, write_nifti_gz
from bratskit.study.study import Location

if TYPE_CHECKING:
    from bratskit.segmentation.result import Segmentation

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
        summary = {"format_version": FORMAT_VERSION, **stored.summary, "nifti_sha256": file_digest(staged / NIFTI_COPY)}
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
