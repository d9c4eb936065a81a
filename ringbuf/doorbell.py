"""Wake a sleeping process through a pipe. Nobody holds a lock, so a killed process wedges nobody."""

import contextlib
import os
import select
from typing import NamedTuple, Self


class Doorbell(NamedTuple):
    read_fd: int
    write_fd: int

    @classmethod
    def create(cls) -> Self:
        bell = cls(*os.pipe())
        for fd in bell:
            os.set_blocking(fd, False)
        return bell

    def ring(self) -> None:
        with contextlib.suppress(BlockingIOError):  # a full pipe has been rung already
            os.write(self.write_fd, b"\0")

    def wait(self, timeout_s: float | None = None) -> bool:
        """Sleep until rung. Look for work after this returns, or a ring can be missed."""
        rung = bool(select.select([self.read_fd], [], [], timeout_s)[0])
        if rung:
            self.clear()
        return rung

    def clear(self) -> None:
        with contextlib.suppress(BlockingIOError):
            os.read(self.read_fd, 1 << 16)

    def close(self) -> None:
        for fd in self:
            os.close(fd)
