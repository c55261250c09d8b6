"""How the process gets its memory."""

import ctypes
import platform

_M_TRIM_THRESHOLD = -1
_M_MMAP_MAX = -4
_M_ARENA_MAX = -8


def tune_heap_for_arrays() -> None:
    """Reuse freed arrays. glibc would hand each back, and have it zeroed again.

    The heap is not put in huge pages: where a virtual machine's host takes back free memory, they double a run's time.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL("libc.so.6")
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)
        # Otherwise each thread has a heap of its own, and what one frees is of no use to the next.
        libc.mallopt(_M_ARENA_MAX, 1)
