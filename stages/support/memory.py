"""Return freed memory to the system."""

import ctypes

_LIBC = ctypes.CDLL(None)


def give_back() -> None:
    """glibc would keep it."""
    if hasattr(_LIBC, "malloc_trim"):
        _LIBC.malloc_trim(0)
