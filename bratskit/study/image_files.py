"""Reading NIfTI, NRRD and MHA files."""

import locale
import os
import sys
from pathlib import Path

import SimpleITK as sitk
from isal import isal_zlib

from bratskit.base.errors import BratsError
from bratskit.study.limits import check_voxel_count
from bratskit.study.nifti import read_nifti

NIFTI_SUFFIXES = (".nii.gz", ".nii")
IMAGE_SUFFIXES = (*NIFTI_SUFFIXES, ".nrrd", ".nhdr", ".mha", ".mhd")

# Some ITK builds refuse a NIfTI whose axes are a little off perpendicular, unless told otherwise.
os.environ.setdefault("ITK_NIFTI_SFORM_PERMISSIVE", "1")
if sys.platform == "win32":
    # ITK hands UTF-8 paths to the C runtime, which reads them in the code page of this locale.
    locale.setlocale(locale.LC_CTYPE, ".UTF-8")


def is_image_file(path: Path) -> bool:
    return path.name.lower().endswith(IMAGE_SUFFIXES)


def image_stem(path: Path) -> str:
    suffix = next((suffix for suffix in IMAGE_SUFFIXES if path.name.lower().endswith(suffix)), "")
    return path.name[: len(path.name) - len(suffix)]


def read_image(path: Path) -> sitk.Image:
    """The file's image as it is stored, with any number of dimensions and components."""
    if not path.is_file():
        raise BratsError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    if not is_image_file(path):
        raise BratsError(f"{path} is not a NIfTI, NRRD or MHA file.")
    if not path.stat().st_size:
        raise BratsError(f"{path} is empty. Copy or export it again.")
    try:
        if path.name.lower().endswith(NIFTI_SUFFIXES):
            return read_nifti(path)
        reader = sitk.ImageFileReader()
        reader.SetFileName(str(path))
        reader.ReadImageInformation()
        check_voxel_count((*reader.GetSize(), reader.GetNumberOfComponents()), str(path))
        return reader.Execute()
    except EOFError as error:
        raise BratsError(f"{path} is truncated. Copy or export it again.") from error
    except PermissionError as error:
        raise BratsError(f"{path} cannot be read: permission denied.") from error
    except (OSError, RuntimeError, isal_zlib.error) as error:
        raise BratsError(f"{path} is truncated, damaged or not an image. Copy or export it again.") from error


def split_channels(image: sitk.Image) -> list[sitk.Image]:
    """The volumes along a fourth axis, or in a vector image's components. A plain volume gives itself."""
    if image.GetDimension() > 3:
        return [volume for index in range(image.GetSize()[-1]) for volume in split_channels(image[..., index])]
    if "vector" in image.GetPixelIDTypeAsString():
        return [sitk.VectorIndexSelectionCast(image, index) for index in range(image.GetNumberOfComponentsPerPixel())]
    return [image]


def read_volume(path: Path) -> sitk.Image:
    volumes = split_channels(read_image(path))
    if len(volumes) != 1:
        raise BratsError(f"{path} holds {len(volumes)} volumes where one is expected.")
    return volumes[0]
