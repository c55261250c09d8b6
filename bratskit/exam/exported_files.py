"""Which files of a folder an earlier export wrote. They go when it is replaced; any other file is the user's own."""

from pathlib import Path

from bratskit.exam.structures import is_structure_key
from bratskit.segmentation.labels import MEMBERS

IMAGE_NAME = "outlines-{:04d}.dcm"
# The start of the file. A surface that the user saved by name, or has edited, starts otherwise.
SURFACE_TITLE = "bratskit exported surface"


def exported_images(folder: Path) -> list[Path]:
    """The slices of a burnt-in series."""
    return sorted(folder.glob("outlines-[0-9][0-9][0-9][0-9].dcm"))


def exported_surfaces(folder: Path) -> list[Path]:
    """The tumor's and the brain's surfaces, and those of the reader's work that an export wrote."""
    return [path for path in sorted(folder.glob("*.stl")) if path.is_file() and _is_exported(path)]


def _is_exported(path: Path) -> bool:
    if path.stem in (*MEMBERS, "brain"):
        return True
    with path.open("rb") as file:
        return is_structure_key(path.stem) and file.read(len(SURFACE_TITLE)) == SURFACE_TITLE.encode()
