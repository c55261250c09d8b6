"""Reading a result folder."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import SimpleITK as sitk

from bratskit.base.choices import MaskFile
from bratskit.base.conventions import LabelConvention
from bratskit.base.errors import BratsError
from bratskit.base.files import read_json
from bratskit.base.records import from_plain
from bratskit.exam.exam import Exam
from bratskit.formats.masks import read_mask_file
from bratskit.segmentation.run import FORMAT_VERSION, Run
from bratskit.storage import layout
from bratskit.storage.mask_files import read_masks
from bratskit.storage.reader_files import read_reader_files
from bratskit.study.dicom.link import DicomLink
from bratskit.study.image_files import read_image, read_volume
from bratskit.study.study import Location


def result_folder_of(location: Location) -> Path | None:
    """The result that a folder is, or that a mask file belongs to."""
    path = Path(location)
    folder = path.parent if path.name in list(MaskFile) else path
    return folder if layout.is_result_folder(folder) else None


def read_summary(folder: Path) -> dict[str, Any]:
    summary = read_json(folder / layout.SUMMARY)
    version = summary.get("format_version")
    if version not in range(1, FORMAT_VERSION + 1):
        raise BratsError(f"{folder} has result format {version}; this bratskit reads 1 to {FORMAT_VERSION}.")
    return summary


def load_result(location: Location, with_aligned: bool = True, *, mask: MaskFile | str | None = None) -> Exam:
    """The exam in a result folder, with its mask as last edited and all of the reader's work.

    Args:
        location: The folder, or one of its two mask files.
        with_aligned: Whether to read the aligned images too, which features need.
        mask: `segmentation.seg.nrrd` or `segmentation.nii.gz`, to say which counts where both were edited.

    Example:
        >>> bratskit.load_result("demo").run.model
        <Model.UNET3D: 'unet3d'>
    """
    folder = _require_result(location)
    summary = read_summary(folder)
    original = read_mask_file(folder / layout.ORIGINAL)
    labels, extra_segments = read_masks(folder, summary, original, _choice(location, mask))
    run, link = _records(folder, summary)
    reader = read_reader_files(folder)
    has_probabilities = (folder / layout.PROBABILITIES).is_file()
    exam = Exam(
        labels=labels,
        original=original,
        anatomy=read_volume(folder / layout.ANATOMY),
        run=run,
        probabilities=read_image(folder / layout.PROBABILITIES) if has_probabilities else None,
        date=reader.date or (link.date if link else None),
        dicom_link=link,
        patient=reader.patient,
        work=replace(reader.work, extra_segments=extra_segments),
        brain_map_file=folder.absolute() / layout.BRAIN_MAP,
    )
    # The brain mask tells our aligned images from any of the same names that a user keeps there.
    if not with_aligned or not (folder / layout.BRAIN_MASK).is_file():
        return exam
    paths = {sequence: folder / layout.ALIGNED_SEQUENCES[sequence] for sequence in run.sequences}
    sequences = {sequence: read_volume(path) for sequence, path in paths.items() if path.is_file()}
    return replace(exam, sequences=sequences, brain=read_volume(folder / layout.BRAIN_MASK))


def load_mask(
    location: Location, *, labels: LabelConvention | str | None = None, mask: MaskFile | str | None = None
) -> sitk.Image:
    """A mask of `Label` values, from a NIfTI, NRRD, MHA or .seg.nrrd file, or from a result folder.

    Args:
        location: The file or the folder. A result's NIfTI copy gives way to its other mask, unless it was edited.
        labels: `brats2018`, `brats2023`, `brats2024` or `decathlon`, where the file's values alone do not say.
        mask: As for `load_result`.

    Example:
        >>> bratskit.load_mask("demo").GetPixelIDTypeAsString()
        '8-bit unsigned integer'
    """
    if not result_folder_of(location) and not Path(location).is_dir():
        return read_mask_file(Path(location), LabelConvention(labels) if labels else None)
    folder = _require_result(location)
    summary = read_summary(folder)
    original = read_mask_file(folder / layout.ORIGINAL)
    return read_masks(folder, summary, original, _choice(location, mask))[0]


def _require_result(location: Location) -> Path:
    if not Path(location).exists():
        raise BratsError(f"{location} does not exist.")
    if folder := result_folder_of(location):
        return folder
    raise BratsError(f"{location} is not a result folder.")


def _choice(location: Location, mask: MaskFile | str | None) -> MaskFile | None:
    name = mask or Path(location).name
    return MaskFile(name) if mask or name in list(MaskFile) else None


def _records(folder: Path, summary: dict[str, Any]) -> tuple[Run, DicomLink | None]:
    link_file = folder / layout.DICOM_LINK
    try:
        link = from_plain(DicomLink, read_json(link_file)) if link_file.is_file() else None
        return Run.from_json(summary), link
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise BratsError(f"The record of the run in {folder} is damaged. Restore it from a backup.") from error
