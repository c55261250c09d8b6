"""A study's files, on disk or in a zip. Nothing is unpacked, so a killed run leaves no DICOM behind."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from lzma import LZMAError
from pathlib import Path, PurePosixPath
from typing import IO, Literal

from bratskit.base.errors import BratsError
from bratskit.study.limits import MAX_UNZIPPED_BYTES, check_file_count

# A password raises RuntimeError, and so does an unknown method of compression.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, LZMAError, EOFError, RuntimeError, ValueError)


@dataclass(frozen=True)
class ZipMember:
    """A file in an open zip. `path` is the zip's own path, followed by the file's name within it."""

    archive: zipfile.ZipFile
    entry: zipfile.ZipInfo
    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    def open(self, mode: Literal["rb"] = "rb") -> IO[bytes]:
        """The whole content, since only that can be held against its checksum."""
        try:
            return BytesIO(self.archive.read(self.entry))
        except _ZIP_ERRORS as error:
            raise _unreadable(str(self.archive.filename)) from error

    def namesakes(self) -> "list[ZipMember]":
        """This file, and those beside it whose names differ only from the first dot on."""
        stem = self.name.partition(".")[0]
        return [
            member
            for member in _members(self.archive)
            if member.path.parent == self.path.parent and member.name.partition(".")[0] == stem
        ]


StudyFile = Path | ZipMember


def path_of(file: StudyFile) -> Path:
    """The file's path, which leads through its zip if it is in one."""
    return file.path if isinstance(file, ZipMember) else file


@contextmanager
def zip_members(location: Path) -> Iterator[list[ZipMember]]:
    """The zip's files, which can be read for the length of the block."""
    try:
        archive = zipfile.ZipFile(location)
    except _ZIP_ERRORS as error:
        raise _unreadable(str(location)) from error
    with archive:
        check_file_count(len(archive.infolist()), str(location))
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNZIPPED_BYTES:
            raise BratsError(f"{location} unpacks to more than the limit of {MAX_UNZIPPED_BYTES // 10**9} GB.")
        yield _members(archive)


def _members(archive: zipfile.ZipFile) -> list[ZipMember]:
    members = []
    for entry in archive.infolist():
        # Some Windows tools write backslashes.
        name = entry.filename.replace("\\", "/")
        if not name.endswith("/"):
            parts = PurePosixPath(name.lstrip("/")).parts
            members.append(ZipMember(archive, entry, Path(str(archive.filename), *parts)))
    return sorted(members, key=lambda member: member.path)


def _unreadable(name: str) -> BratsError:
    return BratsError(f"{name} is truncated, damaged or password-protected. Unpack it, or export it again.")
