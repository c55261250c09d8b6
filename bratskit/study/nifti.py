"""Reading and writing NIfTI in memory.

SimpleITK needs a file on disk, reads a truncated one as if it were whole, writes one to a full disk without an error,
and knows no NIfTI-2. Importing nibabel takes longer than reading a study. The tests hold this file against both.
"""

from math import prod
from pathlib import Path
from typing import IO, cast

import numpy as np
import SimpleITK as sitk
from isal import igzip

from bratskit.base.errors import BratsError
from bratskit.spatial.geometry import Grid
from bratskit.study.limits import check_voxel_count
from bratskit.study.nifti_header import as_version_1, grid_of, is_oriented, new_header, read_header

_GZIP_MAGIC = b"\x1f\x8b"
_DATATYPES = {
    **{2: "u1", 512: "u2", 768: "u4", 1280: "u8", 256: "i1", 4: "i2", 8: "i4", 1024: "i8"},
    **{16: "f4", 64: "f8", 32: "c8", 1792: "c16"},
}
_DATATYPE_CODES = {np.dtype(kind): code for code, kind in _DATATYPES.items()}
_MAX_EXTENSION_BYTES = 10**9
_SLAB_VOXELS = 2**20
# A header has two positions, and viewers differ in which they trust. A mask that repeats both overlays in all of them.
_PLACEMENT_KEY = "bratskit_nifti_placement"
_PLACEMENT_BYTES = np.r_[76:92, 123, 252:328]
_UNORIENTED_KEY = "bratskit_unoriented"


def read_nifti(file: IO[bytes], name: str) -> sitk.Image:
    """The image of an open file, compressed or not, whatever its name says. Raises EOFError where it is cut short."""
    is_compressed = file.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC
    file.seek(0)
    stream = cast(IO[bytes], igzip.IGzipFile(fileobj=file, mode="rb")) if is_compressed else file
    header = read_header(stream, name)
    size = _size(header, name)
    with np.errstate(all="ignore"):  # A damaged header may hold any number.
        grid = grid_of(header, size[:3], name)
        stored = _seek_voxels(stream, header, name)
        volumes = [_read_volume(stream, header, stored, grid) for _ in range(prod(size[3:]))]
        placement = np.frombuffer(as_version_1(header), np.uint8)[_PLACEMENT_BYTES]
    stream.read(1)  # Reaching its end makes gzip verify its checksum.

    image: sitk.Image = volumes[0] if len(volumes) == 1 else sitk.JoinSeries(volumes)
    image.SetMetaData(_PLACEMENT_KEY, placement.tobytes().hex())
    if not is_oriented(header):
        image.SetMetaData(_UNORIENTED_KEY, "yes")
    return image


def lacks_orientation(image: sitk.Image) -> bool:
    """Whether the image came from a NIfTI file with neither a qform nor an sform."""
    return bool(image.HasMetaDataKey(_UNORIENTED_KEY))


def _size(header: np.void, name: str) -> tuple[int, ...]:
    """The size along each axis, of which there are at least three."""
    count, *sizes = header["dim"].tolist()
    if not 1 <= count <= len(sizes) or min(sizes[:count]) < 1:
        raise BratsError(f"{name} has a damaged size in its header. Copy or export it again.")
    check_voxel_count(sizes[:count], name)
    return (*sizes[:count], 1, 1)


def _seek_voxels(stream: IO[bytes], header: np.void, name: str) -> np.dtype:
    """Go to the first voxel, and return the type that they are stored in."""
    if header["datatype"] not in _DATATYPES:
        raise BratsError(f"{name} holds colours or an unknown type of number, where grey values are expected.")
    if not 0 <= header["vox_offset"] <= _MAX_EXTENSION_BYTES:
        raise BratsError(f"{name} has a damaged header. Copy or export it again.")
    native = np.dtype(_DATATYPES[header["datatype"]])
    # Some writers leave the offset at zero. Their voxels follow the header and its four closing bytes.
    stream.seek(max(int(header["vox_offset"]), int(header["size"]) + 4))
    return native if header.dtype["size"].isnative else native.newbyteorder()


def _read_volume(stream: IO[bytes], header: np.void, stored: np.dtype, grid: Grid) -> sitk.Image:
    """A few slices at a time, so that the image is the only copy of the whole."""
    depth, *plane = grid.shape
    step = max(1, _SLAB_VOXELS // prod(plane))
    image = None
    for start in range(0, depth, step):
        count = min(step, depth - start)
        size = count * prod(plane) * stored.itemsize
        content = stream.read(size)
        if len(content) < size:
            raise EOFError
        values = _real_values(np.frombuffer(content, stored).astype(stored.newbyteorder("="), copy=False), header)
        slab = sitk.GetImageFromArray(values.reshape(count, *plane), isVector=False)
        if image is None:
            image = sitk.Image(grid.size, slab.GetPixelID())
        image[:, :, start : start + count] = slab
    assert image is not None
    return grid.place(image)


def _real_values(stored: np.ndarray, header: np.void) -> np.ndarray:
    slope = np.float32(header["slope"])
    intercept = np.nan_to_num(np.float32(header["intercept"]))
    values = stored
    # A slope of zero or NaN means that there is no scaling.
    if np.isfinite(slope) and slope != 0 and (slope != 1 or intercept != 0):
        values = stored * slope
        values += intercept
    if values.dtype.kind in "fc" and not np.isfinite(values.sum()):
        values = np.nan_to_num(values, nan=0, posinf=0, neginf=0)
    return values


def copy_placement(source: sitk.Image, target: sitk.Image) -> None:
    """Have the target, which lies on the source's grid, written with the very header fields that placed the source."""
    if source.HasMetaDataKey(_PLACEMENT_KEY):
        target.SetMetaData(_PLACEMENT_KEY, source.GetMetaData(_PLACEMENT_KEY))


def write_nifti_gz(image: sitk.Image, path: Path) -> None:
    """Write one grey-scale volume. A full disk raises OSError."""
    voxels = sitk.GetArrayViewFromImage(image)
    header = new_header(Grid.of(image), _DATATYPE_CODES[voxels.dtype], 8 * voxels.itemsize)
    start = np.frombuffer(as_version_1(header), np.uint8).copy()
    if image.HasMetaDataKey(_PLACEMENT_KEY):
        start[_PLACEMENT_BYTES] = list(bytes.fromhex(image.GetMetaData(_PLACEMENT_KEY)))
    path.write_bytes(igzip.compress(b"".join([start.data, voxels.data]), compresslevel=1, mtime=0))
