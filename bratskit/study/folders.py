"""Listing the files of a study that is given as a folder, a zip or a DICOMDIR."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bratskit.base.choices import DEFAULT_EXPORT_NAMES, MaskFile
from bratskit.base.errors import BratsError
from bratskit.study.files import StudyFile as StudyFile
from bratskit.study.files import path_of, zip_members
from bratskit.study.image_files import image_stem, is_image_file
from bratskit.study.limits import check_file_count
from bratskit.study.sequences import Sequence

_RESULT_RECORD = "bratskit-record"
_RESULT_FILES = (*MaskFile, *DEFAULT_EXPORT_NAMES.values())
_ALIGNED_BRAIN = "aligned/brain_mask.nii.gz"
_ALIGNED_FILES = (_ALIGNED_BRAIN, *(f"aligned/{sequence}.nii.gz" for sequence in Sequence))
_HIDDEN = (".", "__MACOSX")


@contextmanager
def study_files(location: Path) -> Iterator[tuple[Path, list[StudyFile]]]:
    """The study's root and every file below it. A zip stays open for the length of the block."""
    if not location.exists():
        raise BratsError(f"{location} does not exist.")
    if location.suffix.lower() == ".zip" and location.is_file():
        with zip_members(location) as members:
            shown = [m for m in members if not any(p.startswith(_HIDDEN) for p in m.path.relative_to(location).parts)]
            yield location, _without_results([*shown])
    elif location.is_dir() or location.name.upper() == "DICOMDIR":
        root = location if location.is_dir() else location.parent
        yield root, _without_results([*_walk(root)])
    else:
        yield location.parent, [location]


def study_name(location: Path) -> str:
    """What to call a study's result: the name of its folder or file."""
    path = Path(os.path.abspath(location))  # noqa: PTH100 (resolve() would follow a link to another name)
    if path.is_dir():
        return path.name
    return path.parent.name if path.name.upper() == "DICOMDIR" else image_stem(path).removesuffix(".zip") or path.name


def _walk(root: Path) -> list[Path]:
    files: list[Path] = []
    visited = set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        real = Path(folder).resolve()
        if real in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(_HIDDEN))
        files += [Path(folder, name) for name in sorted(names) if not name.startswith(_HIDDEN)]
        check_file_count(len(files), str(root))
    # An image that is only a dead link must be reported, not taken for a sequence that was never acquired.
    return [path for path in files if path.is_file() or is_image_file(path)]


def _without_results(files: list[StudyFile]) -> list[StudyFile]:
    """A result saved in a study's folder holds images that are not the study's. All else there still is."""
    paths = {path_of(file) for file in files}
    records = {path.parent for path in paths if path.parent.name == _RESULT_RECORD}
    written = {path for path in paths if records.intersection(path.parents)} if records else set()
    for result in (record.parent for record in records):
        written.update(result / name for name in _RESULT_FILES)
        if result / _ALIGNED_BRAIN in paths:
            written.update(result / name for name in _ALIGNED_FILES)
    return [file for file in files if path_of(file) not in written]
