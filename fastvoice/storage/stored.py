"""Small versioned JSON files in the state folder, which every fastvoice process of this user shares."""

import contextlib
import logging
import time
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Generic, TypeVar

import msgspec
from filelock import FileLock

from fastvoice.storage import paths

LOCK_WITHIN_S = 2

log = logging.getLogger(__name__)

S = TypeVar("S", bound=msgspec.Struct)
_rehearsing = ContextVar("rehearsing", default=False)


class Store(Generic[S]):
    def __init__(self, name: str, kind: type[S]) -> None:
        self._name = name
        self._kind = kind

    @property
    def path(self) -> Path:
        return paths.state_dir() / self._name

    def read(self) -> S:
        """A missing file reads as the defaults; so does one that cannot be understood, which is set aside."""
        try:
            return msgspec.json.decode(self.path.read_bytes(), type=self._kind)
        except FileNotFoundError:
            return self._kind()
        except (msgspec.DecodeError, UnicodeError, RecursionError, IsADirectoryError) as error:
            set_aside(self.path, str(error))
            return self._kind()

    def write(self, value: S) -> None:
        paths.write_atomically(self.path, msgspec.json.encode(value) + b"\n")

    @contextlib.contextmanager
    def editing(self) -> Iterator[S]:
        """What the block changes is saved, unless it raises."""
        if _rehearsing.get():
            yield self.read()
            return
        with FileLock(f"{self.path}.lock", timeout=LOCK_WITHIN_S, mode=0o600):
            value = self.read()
            before = msgspec.json.encode(value)
            yield value
            if msgspec.json.encode(value) != before:
                self.write(value)


@contextlib.contextmanager
def rehearsal() -> Iterator[None]:
    """Within this, no edit is saved."""
    token = _rehearsing.set(True)
    try:
        yield
    finally:
        _rehearsing.reset(token)


def set_aside(path: Path, reason: str) -> None:
    """Raises `OSError` if it cannot, so that the caller does not go on to overwrite the file."""
    kept = path.rename(f"{path}.{time.time_ns()}.unreadable")
    log.warning("%s is damaged or from a newer release (%s); it is kept as %s", path.name, reason, kept.name)
