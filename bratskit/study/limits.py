"""Sizes that no real study reaches. Each is checked from headers, before memory or disk is taken."""

from collections.abc import Iterable
from math import prod

from bratskit.base.errors import BratsError

MAX_VOXELS = 500_000_000
MAX_FIELD_OF_VIEW_MM = 700
MAX_FILES = 100_000
MAX_UNZIPPED_BYTES = 20 * 10**9


def check_voxel_count(size: Iterable[int], name: str) -> None:
    if (count := prod(size)) > MAX_VOXELS:
        raise BratsError(f"{name} has {count:,} voxels, past the limit of {MAX_VOXELS:,}.")


def check_file_count(count: int, name: str) -> None:
    if count > MAX_FILES:
        raise BratsError(f"{name} holds more than the limit of {MAX_FILES:,} files. Give the folder of one exam.")
