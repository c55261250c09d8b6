"""Writing 8-bit NRRD images. ITK's writer can leave half a file on a full disk and say nothing."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from isal import igzip

from bratskit.spatial.geometry import Grid


def write_nrrd(voxels: np.ndarray, grid: Grid, path: Path, fields: Mapping[str, str] | None = None) -> None:
    """`voxels` run (z, y, x), or (z, y, x, components). `fields` are the header's free key-value pairs."""
    sizes = voxels.shape[::-1]
    directions = [_vector(axis) for axis in grid.affine[:3, :3].T]
    kinds = ["domain"] * 3
    if voxels.ndim == 4:
        directions.insert(0, "none")
        kinds.insert(0, "list")
    lines = [
        "NRRD0004",
        "type: unsigned char",
        f"dimension: {voxels.ndim}",
        "space: left-posterior-superior",
        f"sizes: {' '.join(map(str, sizes))}",
        f"space directions: {' '.join(directions)}",
        f"kinds: {' '.join(kinds)}",
        "encoding: gzip",
        f"space origin: {_vector(grid.origin)}",
        *(f"{key}:={_escaped(value)}" for key, value in (fields or {}).items()),
    ]
    header = "\n".join([*lines, "", ""]).encode()
    content = np.ascontiguousarray(voxels, np.uint8)
    path.write_bytes(header + igzip.compress(content.data, compresslevel=1, mtime=0))


def _vector(numbers: np.ndarray) -> str:
    return f"({','.join(map(repr, numbers.tolist()))})"


def _escaped(value: str) -> str:
    """A segment's name is the reader's own text, and must not start a header line."""
    return "\\n".join(value.replace("\\", "\\\\").splitlines())
