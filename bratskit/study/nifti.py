"""NIfTI through SimpleITK, which alone reads a truncated file as if it were whole, and compresses slowly."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import SimpleITK as sitk
from isal import igzip

from bratskit.base.errors import BratsError
from bratskit.study.limits import check_voxel_count

_CHUNK_BYTES = 1 << 20
_MAX_SHEAR = 0.02
_LITTLE_ENDIAN_NIFTI1 = (348).to_bytes(4, "little")
# A header has two positions, and viewers differ in which they trust. A mask that repeats both overlays in all of them.
_PLACEMENT_KEY = "bratskit_nifti_placement"
_PLACEMENT_BYTES = np.r_[76:92, 123, 252:328]


@contextmanager
def _scratch_file() -> Iterator[Path]:
    with TemporaryDirectory(prefix="bratskit-") as folder:
        yield Path(folder, "image.nii")


def read_nifti(path: Path) -> sitk.Image:
    reader = sitk.ImageFileReader()
    open_source = igzip.open if path.suffix.lower() == ".gz" else open
    with _scratch_file() as scratch:
        reader.SetFileName(str(scratch))
        with open_source(path, "rb") as source, scratch.open("wb", buffering=0) as copy:
            head = source.read(_CHUNK_BYTES)
            copy.write(head)
            reader.ReadImageInformation()
            check_voxel_count((*reader.GetSize(), reader.GetNumberOfComponents()), str(path))
            _refuse_shear(reader, path)
            values = prod(int(reader.GetMetaData(f"dim[{i + 1}]")) for i in range(int(reader.GetMetaData("dim[0]"))))
            expected = int(float(reader.GetMetaData("vox_offset"))) + values * int(reader.GetMetaData("bitpix")) // 8
            while copy.tell() <= expected and (chunk := source.read(_CHUNK_BYTES)):
                copy.write(chunk)
            if copy.tell() < expected:
                raise EOFError
        image = reader.Execute()
    if head.startswith(_LITTLE_ENDIAN_NIFTI1):
        image.SetMetaData(_PLACEMENT_KEY, np.frombuffer(head, np.uint8)[_PLACEMENT_BYTES].tobytes().hex())
    return image


def _refuse_shear(reader: sitk.ImageFileReader, path: Path) -> None:
    if reader.HasMetaDataKey("ITK_sform_corrected") and reader.GetMetaData("ITK_sform_corrected") == "YES":
        axes = np.array([reader.GetMetaData(f"srow_{axis}").split()[:3] for axis in "xyz"], float)
        axes /= np.linalg.norm(axes, axis=0)
        if not np.allclose(axes.T @ axes, np.eye(3), atol=_MAX_SHEAR):
            raise BratsError(f"{path} has a sheared grid. Resample it to perpendicular axes first.")


def copy_placement(source: sitk.Image, target: sitk.Image) -> None:
    """Have the target, which lies on the source's grid, written with the very header fields that placed the source."""
    if source.HasMetaDataKey(_PLACEMENT_KEY):
        target.SetMetaData(_PLACEMENT_KEY, source.GetMetaData(_PLACEMENT_KEY))


def write_nifti_gz(image: sitk.Image, path: Path) -> None:
    with _scratch_file() as scratch:
        sitk.WriteImage(image, str(scratch))
        content = np.fromfile(scratch, np.uint8)
    if image.HasMetaDataKey(_PLACEMENT_KEY):
        content[_PLACEMENT_BYTES] = list(bytes.fromhex(image.GetMetaData(_PLACEMENT_KEY)))
    path.write_bytes(igzip.compress(content.data, compresslevel=1, mtime=0))
