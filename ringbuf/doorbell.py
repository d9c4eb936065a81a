"""Wake a sleeping process through a pipe. Nobody holds a lock, so a killed process wedges nobody."""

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
        try:  # noqa: SIM105 - `suppress` would add to every hop
            os.write(self.write_fd, b"\0")
        except BlockingIOError:
            pass  # a full pipe has been rung already

    def wait(self, timeout_s: float | None = None) -> bool:
        """Sleep until rung. Look for work after this returns, or a ring can be missed.

        The next call empties the pipe and returns at once, which keeps that cost off the waking path.
        """
        return self.clear() or bool(select.select([self.read_fd], [], [], timeout_s)[0])

    def clear(self) -> bool:
        try:
            return bool(os.read(self.read_fd, 4096))
        except BlockingIOError:
            return False

    def close(self) -> None:
        for fd in self:
            os.close(fd)
