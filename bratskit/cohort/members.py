"""Which studies make up a cohort, and which of them are one job's."""

import glob
import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from bratskit.base.errors import BratsError
from bratskit.study.files import path_of
from bratskit.study.folders import study_files, study_name

# Downloads and our own results keep such files beside the images.
_DOCUMENT_SUFFIXES = (".csv", ".tsv", ".xlsx", ".txt", ".md", ".json", ".html", ".pdf", ".png", ".jpg")
_SAMPLE_BYTES = 2**16


@dataclass(frozen=True)
class Shard:
    """The `number`-th of `count` jobs that share a cohort, from 1."""

    number: int = 1
    count: int = 1

    def __post_init__(self) -> None:
        if not 1 <= self.number <= self.count:
            raise BratsError(f"There is no shard {self.number} of {self.count}: they are numbered from 1.")

    def share_of(self, names: Iterable[str]) -> list[str]:
        """Every name goes to just one of the jobs, in whatever order each was given them."""
        return sorted(names)[self.number - 1 :: self.count]


def is_document(path: Path) -> bool:
    """Whether it is a table, a note or a picture, and so neither a study nor a part of one."""
    return path.suffix.lower() in _DOCUMENT_SUFFIXES and not path.is_dir()


def expanded(locations: Iterable[Path]) -> list[Path]:
    """With each pattern replaced by its matches. Windows's shells leave that to the program."""
    found: list[Path] = []
    for location in locations:
        matches = [] if location.exists() else sorted(glob.glob(str(location)))  # noqa: PTH207 (it may be absolute)
        found += map(Path, matches or [str(location)])
    return found


def check_distinct(names: Iterable[str]) -> None:
    """Refuse names that one folder cannot tell apart, also where it ignores case."""
    names = list(names)
    counts = Counter(name.casefold() for name in names)
    for name in names:
        if counts[name.casefold()] > 1:
            raise BratsError(f"Several studies are named '{name}' and would share one result folder. Rename them.")


def studies_by_name(locations: Iterable[Path], folder: Path) -> dict[str, Path]:
    """The studies among what a pattern such as `studies/*` gave, which may include the cohort's own folder."""
    output = folder.resolve()
    studies = [path for path in expanded(locations) if not is_document(path) and path.resolve() != output]
    names = [study_name(path) for path in studies]
    check_distinct(names)
    return dict(zip(names, studies, strict=True))


def source_signature(location: Path) -> str:
    """Tells a study from another of its name, wherever it is moved, at the cost of listing its files."""
    if location.is_file() and location.name.upper() != "DICOMDIR":
        paths = [location]
    else:
        with study_files(location) as (_, files):
            paths = [path for path in map(path_of, files) if not is_document(path)]
    sizes = {path: path.stat().st_size for path in paths}
    digest = hashlib.sha256(str(sorted(sizes.values())).encode())
    if sizes:
        # Uncompressed images of two patients have the same sizes, but differ in the middle of the head.
        largest = max(sizes, key=sizes.__getitem__)
        with largest.open("rb") as file:
            file.seek(sizes[largest] // 2)
            digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()
