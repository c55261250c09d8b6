"""What the NVIDIA driver offers, asked without importing torch."""

import ctypes
import sys
from dataclasses import dataclass

_COMPUTE_CAPABILITY_ATTRIBUTES = (75, 76)


@dataclass(frozen=True)
class NvidiaDriver:
    """`capability` is the first GPU's, or None where the driver cannot reach one."""

    cuda_version: tuple[int, int]
    capability: tuple[int, int] | None


def nvidia_driver() -> NvidiaDriver | None:
    try:
        cuda = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None
    version, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    cuda.cuDriverGetVersion(ctypes.byref(version))
    failed = cuda.cuInit(0) or any(
        cuda.cuDeviceGetAttribute(ctypes.byref(value), attribute, 0)
        for value, attribute in zip((major, minor), _COMPUTE_CAPABILITY_ATTRIBUTES, strict=True)
    )
    return NvidiaDriver(
        (version.value // 1000, version.value % 1000 // 10), None if failed else (major.value, minor.value)
    )
