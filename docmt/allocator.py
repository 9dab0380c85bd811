"""Tuning the C library's allocator for work that makes and frees large tensors at every step."""

import ctypes
import platform

# From glibc's malloc.h.
_TRIM_THRESHOLD, _TOP_PAD, _MOST_MAPPINGS = -1, -2, -4
_THREAD_HEAP_BYTES = 2**26


def keep_freed_memory() -> None:
    """glibc hands each large tensor back to the kernel, and faulting it in again costs a tenth of a step."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_TRIM_THRESHOLD, 2**31 - 1)
        mallopt(_MOST_MAPPINGS, 0)
        # Other threads than the first have heaps of their own, and an empty one stays only if this much may.
        mallopt(_TOP_PAD, _THREAD_HEAP_BYTES)
