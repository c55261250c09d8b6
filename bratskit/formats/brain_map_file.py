"""A brain map as one file, so that the atlas is fitted once and not for every report."""

import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from bratskit.anatomy.brain_map import BrainMap
from bratskit.base.records import from_plain, to_plain
from bratskit.formats import json_with_images
from bratskit.study.sequences import Sequence

_RECORD = "record"
_DAMAGE = (AttributeError, BadZipFile, EOFError, KeyError, OSError, TypeError, ValueError, zlib.error)


@dataclass(frozen=True)
class KeptMap:
    """A brain map with what it was made from.

    Attributes:
        made_for: Stands for the mask, the anatomy, their place, and the version of bratskit.
        sequences: The aligned images that it was fitted to. With none, it was the 2 mm image.
    """

    made_for: str
    sequences: tuple[Sequence, ...]
    brain_map: BrainMap


def write_kept_map(kept: KeptMap, path: Path) -> None:
    """As a compressed .npz file of the images, with the rest as JSON in it."""
    record, arrays = json_with_images.dumps_apart(to_plain(kept))
    arrays[_RECORD] = np.frombuffer(record.encode(), np.uint8)
    path.parent.mkdir(exist_ok=True)
    np.savez_compressed(path, **arrays)  # type: ignore[arg-type]


def read_kept_map(path: Path) -> KeptMap | None:
    """None for a file that is missing or damaged, since the map can always be made again."""
    with suppress(*_DAMAGE), path.open("rb") as file, np.load(file) as arrays:
        return from_plain(KeptMap, json_with_images.loads(arrays[_RECORD].tobytes(), arrays.__getitem__))
    return None
