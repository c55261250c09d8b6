"""Writing a result folder, whole or not at all."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import SimpleITK as sitk

from bratskit.base.errors import OVERWRITE, BratsError
from bratskit.base.files import check_writable, files_below, staged_folder, write_json
from bratskit.base.records import to_plain
from bratskit.base.stages import Stage
from bratskit.exam.exam import Exam
from bratskit.exam.exported_files import exported_images, exported_surfaces
from bratskit.formats.nrrd import write_nrrd
from bratskit.formats.seg_nrrd import write_seg_nrrd
from bratskit.segmentation.labels import BRATS_2023_ENHANCING
from bratskit.spatial.geometry import Grid
from bratskit.storage import layout
from bratskit.storage.mask_files import write_masks
from bratskit.storage.reader_files import READER_FILES, write_reader_files
from bratskit.study.image_files import read_image
from bratskit.study.nifti import copy_placement, write_nifti_gz
from bratskit.study.study import Location

if TYPE_CHECKING:
    from bratskit.segmentation.result import Segmentation


def check_can_save(folder: Path, overwrite: bool) -> None:
    """Refuse now what `save_result` would refuse after the work."""
    if not overwrite:
        _refuse_taken(folder, (layout.MASK, layout.NIFTI_COPY, layout.SUMMARY, layout.RECORD))
    check_writable(folder)


def save_result(
    result: "Segmentation | Exam",
    folder: Location,
    *,
    overwrite: bool = False,
    brats2023: bool = False,
    keep_aligned: bool = False,
    also_write: Callable[[Path], object] | None = None,
) -> dict[str, Any]:
    """Write a result folder, whole or not at all, and return its summary.

    Args:
        result: A network's answer, or an exam with all of the reader's work.
        folder: Where to write. Files of the user's own there are left alone.
        overwrite: Replace an earlier result, with any edits in it.
        brats2023: Write enhancing tumor as 3, not 4, in the NIfTI file.
        keep_aligned: Also write a `Segmentation`'s aligned images. An exam's are written if it has them.
        also_write: Is given the complete folder before it is moved into place, and may add files.

    Example:
        >>> bratskit.save_result(exam.marked_reviewed(), "checked")["tumor_found"]
        True
    """
    folder = Path(folder)
    start = time.perf_counter()
    check_can_save(folder, overwrite)
    exam = result if isinstance(result, Exam) else Exam.from_segmentation(result, keep_aligned)
    outdated = _outdated_files(folder)
    with staged_folder(folder, outdated) as staged:
        digests = _write_images(exam, staged, brats2023)
        write_reader_files(exam, staged)
        if exam.dicom_link:
            write_json(staged / layout.DICOM_LINK, to_plain(exam.dicom_link))
        timings = exam.run.timings_s | {Stage.WRITE: round(time.perf_counter() - start, 3)}
        summary = replace(exam.run, timings_s=timings).as_json() | digests
        write_json(staged / layout.SUMMARY, summary)
        if also_write:
            also_write(staged)
        written = files_below(staged)
        _refuse_own_images(folder, set(written) - set(outdated))
        if not overwrite:
            _refuse_taken(folder, written)
    return summary


def save_work(exam: Exam, folder: Path) -> None:
    """Update the reader's work in the folder that the exam was read from. Neither mask file is touched."""
    with staged_folder(folder, READER_FILES) as staged:
        write_reader_files(exam, staged)


def save_edits(exam: Exam, folder: Path) -> None:
    """Update both mask files, and the reader's work, in the folder that the exam was read from."""
    labels = sitk.Image(exam.labels)
    brats2023 = False
    if (folder / layout.NIFTI_COPY).is_file():
        earlier = read_image(folder / layout.NIFTI_COPY)
        brats2023 = BRATS_2023_ENHANCING in sitk.GetArrayViewFromImage(earlier)
        if Grid.of(earlier).matches(Grid.of(labels)):
            copy_placement(earlier, labels)
    with staged_folder(folder, READER_FILES) as staged:
        digests = write_masks(replace(exam, labels=labels), staged, brats2023)
        write_reader_files(exam, staged)
        write_json(staged / layout.SUMMARY, exam.run.as_json() | digests)


def _outdated_files(folder: Path) -> list[str]:
    """Files of our names are known to be ours only beside an earlier result; aligned ones, beside its brain mask."""
    if not (folder / layout.RECORD).is_dir():
        return []
    has_aligned = (folder / layout.BRAIN_MASK).is_file()
    names = [name for name in layout.OPTIONAL if has_aligned or not name.startswith(layout.ALIGNED)]
    exported = [*exported_surfaces(folder / layout.SURFACES), *exported_images(folder / layout.BURNT_IN)]
    return [*names, *(path.relative_to(folder).as_posix() for path in exported)]


def _refuse_own_images(folder: Path, names: Iterable[str]) -> None:
    for name in sorted(names):
        if name.startswith(f"{layout.ALIGNED}/") and (folder / name).exists():
            raise BratsError(f"{folder / name} exists and is not part of a result. Choose another output folder.")


def _refuse_taken(folder: Path, names: Iterable[str]) -> None:
    if taken := [name for name in names if (folder / name).exists()]:
        raise BratsError(f"{folder} already holds {taken[0]}, which may have been edited.", OVERWRITE)


def _write_images(exam: Exam, folder: Path, brats2023: bool) -> dict[str, str]:
    """Returns the digests of the masks."""
    niftis = {layout.ALIGNED_SEQUENCES[sequence]: image for sequence, image in exam.sequences.items()}
    niftis[layout.ANATOMY] = exam.anatomy
    if exam.brain is not None:
        niftis[layout.BRAIN_MASK] = exam.brain
    for name in niftis:
        (folder / name).parent.mkdir(exist_ok=True)
    with ThreadPoolExecutor() as pool:
        masks = pool.submit(write_masks, exam, folder, brats2023)
        jobs = [pool.submit(write_nifti_gz, image, folder / name) for name, image in niftis.items()]
        jobs.append(pool.submit(write_seg_nrrd, exam.original, exam.run.segments, folder / layout.ORIGINAL))
        if exam.probabilities is not None:
            chances = sitk.GetArrayViewFromImage(exam.probabilities)
            jobs.append(pool.submit(write_nrrd, chances, Grid.of(exam.probabilities), folder / layout.PROBABILITIES))
    for job in jobs:
        job.result()
    return masks.result()
