"""How the process gets its memory."""

import ctypes
import platform

_M_TRIM_THRESHOLD = -1
_M_MMAP_MAX = -4
_M_ARENA_MAX = -8


def keep_freed_memory() -> None:
    """Have this process reuse the large arrays that it frees. glibc would hand each back, and have it zeroed again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL("libc.so.6")
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)
        # Otherwise each thread has a heap of its own, and what one frees is of no use to the next.
        libc.mallopt(_M_ARENA_MAX, 1)
