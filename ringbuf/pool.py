"""One preallocated block of shared memory, handed out by a bump allocator."""

import contextlib
import mmap
import os
import sys
from multiprocessing import resource_tracker
from multiprocessing.shared_memory import SharedMemory
from typing import NamedTuple, Self

from atomicshm import AtomicView

CACHE_LINE = 128  # Apple Silicon's; twice x86's
POOL_BYTES = 64 << 20


class Region(NamedTuple):
    offset: int
    size: int


def _nameless_segment(size: int) -> int:
    """A descriptor for a segment whose name is gone already, so no crash can leave it behind."""
    # The tracker would be a process of its own, there only to remove that name.
    register, unregister = resource_tracker.register, resource_tracker.unregister
    resource_tracker.register = resource_tracker.unregister = lambda name, rtype: None
    try:
        segment = SharedMemory(create=True, size=size)
        segment.unlink()
    finally:
        resource_tracker.register, resource_tracker.unregister = register, unregister
    with contextlib.closing(segment):
        return os.dup(segment._fd)  # type: ignore[attr-defined]


class Pool:
    """Another process attaches by inheriting `fd` and calling `Pool(fd, size)`."""

    def __init__(self, fd: int, size: int) -> None:
        self.fd, self.size = fd, size
        self.memory = mmap.mmap(fd, size)
        self.atomics = AtomicView(self.memory)
        self._used = 0

    @classmethod
    def create(cls, size: int = POOL_BYTES) -> Self:
        fd = _nameless_segment(size)
        pool = cls(fd, size)
        if sys.platform == "linux":
            with contextlib.suppress(OSError):
                pool.memory.madvise(mmap.MADV_HUGEPAGE)
            try:
                os.posix_fallocate(fd, 0, size)  # an error now, not SIGBUS later
            except OSError:
                pool.close()
                raise
        pool.memory[:: mmap.PAGESIZE] = bytes(-(-size // mmap.PAGESIZE))  # fault every page in
        return pool

    @classmethod
    def private(cls, size: int) -> Self:
        """For one process alone. It has no descriptor, and needs no closing."""
        return cls(-1, size)

    def allocate(self, size: int) -> Region:
        if self._used + size > self.size:
            raise MemoryError(f"the pool has {self.size - self._used} bytes left, not {size}")
        region = Region(self._used, size)
        self._used += -(-size // CACHE_LINE) * CACHE_LINE
        return region

    def close(self) -> None:
        self.atomics.close()
        self.memory.close()
        os.close(self.fd)
