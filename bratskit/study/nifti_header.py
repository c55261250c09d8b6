"""The fields of a NIfTI-1 or NIfTI-2 header, and where they place the voxels."""

from typing import IO, Any

import numpy as np
import SimpleITK as sitk

from bratskit.base.errors import BratsError
from bratskit.spatial.geometry import Grid, flip_ras_lps
from bratskit.study.limits import refuse_shear

# Each field's type and offset, in version 1 and then in version 2.
_FIELDS = {
    "size": (("i4", 0), ("i4", 0)),
    "magic": (("S3", 344), ("S3", 4)),
    "dim": (("8i2", 40), ("8i8", 16)),
    "datatype": (("i2", 70), ("i2", 12)),
    "bitpix": (("i2", 72), ("i2", 14)),
    "pixdim": (("8f4", 76), ("8f8", 104)),
    "vox_offset": (("f4", 108), ("i8", 168)),
    "slope": (("f4", 112), ("f8", 176)),
    "intercept": (("f4", 116), ("f8", 184)),
    "units": (("u1", 123), ("i4", 500)),
    "qform_code": (("i2", 252), ("i4", 344)),
    "sform_code": (("i2", 254), ("i4", 348)),
    "quaternion": (("3f4", 256), ("3f8", 352)),
    "qoffset": (("3f4", 268), ("3f8", 376)),
    "sform": (("(3,4)f4", 280), ("(3,4)f8", 400)),
}


def _layout(version: int) -> np.dtype[np.void]:
    fields: Any = {name: places[version - 1] for name, places in _FIELDS.items()}
    return np.dtype(fields).newbyteorder("<")


_VERSION_1 = _layout(1)
_LAYOUTS = {
    size.to_bytes(4, order): (size, layout.newbyteorder(order))
    for size, layout in ((348, _VERSION_1), (540, _layout(2)))
    for order in ("little", "big")
}
# The header, and the four bytes that say that no extension follows.
WRITTEN_BYTES = 352

_SCANNER_SPACE = 1
_MILLIMETRES = 2
_SPACE_UNIT_BITS = 0b111
_MM_PER_UNIT = {1: 1000.0, 3: 0.001}
# ITK takes an sform for a rotation up to this error, and for the qform's twin up to the same.
_ROUNDING = 1e-4
_SAME_VOXEL_SIZE = 0.02


def read_header(stream: IO[bytes], name: str) -> np.void:
    """The header, in the file's own byte order."""
    start = stream.read(4)
    if start not in _LAYOUTS:
        raise BratsError(f"{name} is not a NIfTI file, or its header is damaged.")
    size, layout = _LAYOUTS[start]
    content = start + stream.read(size - len(start))
    if len(content) < size:
        raise EOFError
    header: np.void = np.frombuffer(content, layout, count=1)[0]
    return header


def as_version_1(header: np.void) -> bytes:
    """The same fields as they are written: in version 1, little-endian."""
    converted = np.zeros((), _VERSION_1)
    for field in _FIELDS:
        converted[field] = np.asarray(header[field]).astype(converted[field].dtype)
    converted["size"] = 348
    converted["magic"] = b"n+1"
    return converted.tobytes().ljust(WRITTEN_BYTES, b"\0")


def new_header(grid: Grid, datatype: int, bits: int) -> np.void:
    """A header for one volume, whose qform and sform both hold the grid."""
    to_ras = flip_ras_lps(grid.affine[:3].T).T
    rotation = _nearest_perpendicular(to_ras[:, :3] / grid.spacing)
    handedness = np.sign(np.linalg.det(rotation))
    rotation[:, 2] *= handedness
    transform = sitk.VersorTransform()
    transform.SetMatrix(rotation.ravel().tolist(), _ROUNDING)
    *vector, scalar = transform.GetVersor()

    header: np.void = np.zeros(1, _VERSION_1)[0]
    header["dim"] = (3, *grid.size, 1, 1, 1, 1)
    header["datatype"] = datatype
    header["bitpix"] = bits
    header["pixdim"] = (handedness, *grid.spacing, 0, 0, 0, 0)
    header["vox_offset"] = WRITTEN_BYTES
    header["slope"] = 1
    header["units"] = _MILLIMETRES
    header["qform_code"] = header["sform_code"] = _SCANNER_SPACE
    # The scalar part is not stored, and is taken to be positive.
    header["quaternion"] = np.negative(vector) if scalar < 0 else vector
    header["qoffset"] = to_ras[:, 3]
    header["sform"] = to_ras
    return header


def is_oriented(header: np.void) -> bool:
    """Whether the header says at all which way the head lies."""
    return bool(header["qform_code"] > 0 or header["sform_code"] > 0)


def grid_of(header: np.void, size: tuple[int, ...], name: str) -> Grid:
    """Where the voxels lie. Of a qform and an sform, this takes the one that ITK, and so Slicer, takes."""
    spacing = np.abs(header["pixdim"][1:4]).astype(float)
    if not (np.isfinite(spacing).all() and spacing.all()):
        raise BratsError(f"{name} has no voxel size in its header. Export it again.")
    affine = np.diag([*spacing, 1.0])
    if is_oriented(header):
        form = _chosen_form(header, spacing, name)
        refuse_shear(form[:, :3], name)
        lengths = np.linalg.norm(form[:, :3], axis=0)
        if not np.allclose(lengths, spacing, rtol=_SAME_VOXEL_SIZE, atol=0):
            raise BratsError(f"{name} has one voxel size in its sform and another in pixdim. Correct its header.")
        axes = _nearest_perpendicular(form[:, :3] / lengths) * spacing
        affine[:3] = flip_ras_lps(np.vstack([axes.T, form[:, 3]])).T
    affine[:3] *= _MM_PER_UNIT.get(int(header["units"]) & _SPACE_UNIT_BITS, 1.0)
    return Grid(size, affine)


def _chosen_form(header: np.void, spacing: np.ndarray, name: str) -> np.ndarray:
    """A 3 x 4 matrix from indices to RAS."""
    sform = header["sform"].astype(float)
    has_sform = header["sform_code"] > 0 and _is_usable(sform)
    has_qform = header["qform_code"] > 0 and np.isfinite([header["quaternion"], header["qoffset"]]).all()
    if not has_qform:
        if not has_sform:
            raise BratsError(f"{name} has a damaged position in its header. Export it again.")
        return sform
    qform = _qform(header, spacing)
    if not has_sform:
        return qform

    are_mirrored = np.linalg.det(sform[:, :3]) * np.linalg.det(qform[:, :3]) < 0
    if are_mirrored or sform[0, :3] @ qform[0, :3] < 0:
        raise BratsError(
            f"{name} has a qform and an sform that disagree about left and right, so viewers show it mirrored against "
            "each other. Convert it from DICOM again, or copy the right one of the two over the other."
        )
    axes = sform[:, :3] / np.linalg.norm(sform[:, :3], axis=0)
    is_rotation = np.allclose(axes.T @ axes, np.eye(3), rtol=0, atol=_ROUNDING)
    is_preferred = header["sform_code"] == _SCANNER_SPACE or np.allclose(sform, qform, atol=_ROUNDING)
    return sform if is_rotation and is_preferred else qform


def _is_usable(form: np.ndarray) -> bool:
    return bool(np.isfinite(form).all() and np.linalg.det(form[:, :3]) != 0)


def _qform(header: np.void, spacing: np.ndarray) -> np.ndarray:
    vector = header["quaternion"].astype(float)
    remainder = 1 - vector @ vector
    # As in the format's reference library, what rounding leaves of a half turn counts as none.
    scalar = np.sqrt(remainder) if remainder >= 1e-7 else 0.0
    rotation = np.reshape(sitk.VersorTransform([*vector, scalar]).GetMatrix(), (3, 3))
    if header["pixdim"][0] < 0:
        rotation[:, 2] *= -1
    return np.column_stack([rotation * spacing, header["qoffset"]])


def _nearest_perpendicular(axes: np.ndarray) -> np.ndarray:
    left, _, right = np.linalg.svd(axes)
    return left @ right
