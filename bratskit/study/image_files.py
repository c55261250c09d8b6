"""Reading NIfTI, NRRD and MHA files."""

import locale
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import SimpleITK as sitk
from isal import isal_zlib

from bratskit.base.errors import BratsError
from bratskit.study.files import StudyFile, path_of
from bratskit.study.limits import check_voxel_count
from bratskit.study.nifti import read_nifti

NIFTI_SUFFIXES = (".nii.gz", ".nii")
_META_SUFFIXES = (".mha", ".mhd")
IMAGE_SUFFIXES = (*NIFTI_SUFFIXES, ".nrrd", ".nhdr", *_META_SUFFIXES)

if sys.platform == "win32":
    # ITK hands UTF-8 paths to the C runtime, which reads them in the code page of this locale.
    locale.setlocale(locale.LC_CTYPE, ".UTF-8")


def is_image_file(file: StudyFile) -> bool:
    """Whether the name is that of a NIfTI, NRRD or MHA file."""
    return file.name.lower().endswith(IMAGE_SUFFIXES)


def image_stem(file: StudyFile) -> str:
    """The name without its image suffix, which may have two parts."""
    suffix = next((suffix for suffix in IMAGE_SUFFIXES if file.name.lower().endswith(suffix)), "")
    return file.name[: len(file.name) - len(suffix)]


def read_image(file: StudyFile) -> sitk.Image:
    """The file's image as it is stored, with any number of dimensions and components."""
    path = path_of(file)
    if isinstance(file, Path) and not file.is_file():
        raise BratsError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    if not is_image_file(file):
        raise BratsError(f"{path} is not a NIfTI, NRRD or MHA file.")
    try:
        with file.open("rb") as stream:
            if not stream.read(1):
                raise BratsError(f"{path} is empty. Copy or export it again.")
            stream.seek(0)
            if file.name.lower().endswith(NIFTI_SUFFIXES):
                return read_nifti(stream, str(path))
        with _on_disk(file) as readable:
            return _read_with_itk(readable, str(path))
    except EOFError as error:
        raise BratsError(f"{path} is truncated. Copy or export it again.") from error
    except PermissionError as error:
        raise BratsError(f"{path} cannot be read: permission denied.") from error
    except (OSError, RuntimeError, isal_zlib.error) as error:
        raise BratsError(f"{path} is truncated, damaged or not an image. Copy or export it again.") from error


@contextmanager
def _on_disk(file: StudyFile) -> Iterator[Path]:
    """ITK reads only from a disk, and a detached header needs its voxels' file beside it."""
    if isinstance(file, Path):
        yield file
        return
    with ExitStack() as stack:
        try:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="bratskit-")))
            for member in file.namesakes():
                (folder / member.name).write_bytes(member.open().read())
        except OSError as error:
            raise BratsError(f"Cannot write to the temporary folder: {error.strerror}.") from error
        yield folder / file.name


def _read_with_itk(path: Path, name: str) -> sitk.Image:
    reader = sitk.ImageFileReader()
    # Left to choose, ITK knows MHA's suffixes only in lower case.
    reader.SetImageIO("MetaImageIO" if path.suffix.lower() in _META_SUFFIXES else "NrrdImageIO")
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    check_voxel_count((*reader.GetSize(), reader.GetNumberOfComponents()), name)
    return reader.Execute()


def split_channels(image: sitk.Image) -> list[sitk.Image]:
    """The volumes along a fourth axis, or in a vector image's components. A plain volume gives itself."""
    if image.GetDimension() > 3:
        return [volume for index in range(image.GetSize()[-1]) for volume in split_channels(image[..., index])]
    if "vector" in image.GetPixelIDTypeAsString():
        return [sitk.VectorIndexSelectionCast(image, index) for index in range(image.GetNumberOfComponentsPerPixel())]
    return [image]


def read_volume(file: StudyFile) -> sitk.Image:
    """The file's one grey-scale volume."""
    volumes = split_channels(read_image(file))
    if len(volumes) != 1:
        raise BratsError(f"{path_of(file)} holds {len(volumes)} volumes where one is expected.")
    return volumes[0]
