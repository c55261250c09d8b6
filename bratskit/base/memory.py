"""How the process gets its memory."""

import ctypes
import mmap
import platform

_M_TRIM_THRESHOLD = -1
_M_MMAP_MAX = -4
_M_ARENA_MAX = -8
# More than a study needs. Only the part that is used takes any memory.
_HEAP_BYTES = 1_500_000_000


def tune_heap_for_arrays() -> None:
    """Keep large arrays in huge pages, and reuse freed ones. glibc would hand each back, and have it zeroed again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL("libc.so.6")
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)
        # Otherwise each thread has a heap of its own, and what one frees is of no use to the next.
        libc.mallopt(_M_ARENA_MAX, 1)
        _use_huge_pages(libc)


def _use_huge_pages(libc: ctypes.CDLL) -> None:
    """Grow the heap once, and have Linux fill it in pages of 2 MB. With 4 kB ones, the kernel takes twice as long."""
    libc.malloc.restype = ctypes.c_size_t
    start = libc.malloc(ctypes.c_size_t(_HEAP_BYTES))
    libc.madvise(ctypes.c_size_t(start - start % mmap.PAGESIZE), ctypes.c_size_t(_HEAP_BYTES), mmap.MADV_HUGEPAGE)
    libc.free(ctypes.c_size_t(start))
