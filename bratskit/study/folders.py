"""Listing the files of a study that is given as a folder, a zip or a DICOMDIR."""

import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from bratskit.base.choices import RESULT_MASK_NAME
from bratskit.base.errors import BratsError
from bratskit.study.image_files import image_stem
from bratskit.study.limits import MAX_UNZIPPED_BYTES, check_file_count


@contextmanager
def study_files(location: Path) -> Iterator[tuple[Path, list[Path]]]:
    """The study's root and every file below it. A zip stays unpacked for the length of the block."""
    if not location.exists():
        raise BratsError(f"{location} does not exist.")
    if location.suffix.lower() == ".zip" and location.is_file():
        with TemporaryDirectory(prefix="bratskit-") as scratch:
            _unzip(location, Path(scratch))
            yield Path(scratch), _walk(Path(scratch))
    elif location.is_dir() or location.name.upper() == "DICOMDIR":
        root = location if location.is_dir() else location.parent
        yield root, _walk(root)
    else:
        yield location.parent, [location]


def study_name(location: Path) -> str:
    path = Path(os.path.abspath(location))  # noqa: PTH100 (resolve() would follow a link to another name)
    if path.is_dir():
        return path.name
    return path.parent.name if path.name.upper() == "DICOMDIR" else image_stem(path).removesuffix(".zip") or path.name


def _walk(root: Path) -> list[Path]:
    files: list[Path] = []
    visited = set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        real = Path(folder).resolve()
        # A result saved inside a study's folder holds images that are not the study's.
        ends_here = real in visited or RESULT_MASK_NAME in names
        subfolders[:] = (
            [] if ends_here else sorted(name for name in subfolders if not name.startswith((".", "__MACOSX")))
        )
        if real not in visited:
            files += [Path(folder, name) for name in sorted(names) if not name.startswith(".")]
        visited.add(real)
        check_file_count(len(files), str(root))
    return [path for path in files if path.is_file()]


def _unzip(archive: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as opened:
            check_file_count(len(opened.infolist()), str(archive))
            if sum(entry.file_size for entry in opened.infolist()) > MAX_UNZIPPED_BYTES:
                raise BratsError(f"{archive} unpacks to more than the limit of {MAX_UNZIPPED_BYTES // 10**9} GB.")
            opened.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise BratsError(
            f"{archive} is truncated, damaged or password-protected. Unpack it, or export it again."
        ) from error
