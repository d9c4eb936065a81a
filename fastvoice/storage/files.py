"""The state folder's files of entries, which every fastvoice process of this user shares."""

import contextlib
import logging
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock

from fastvoice.storage import paths
from fastvoice.storage.formats import E, Format

LOCK_WITHIN_S = 2
SET_ASIDE = "unreadable"
_DAMAGE = (ValueError, RecursionError)

log = logging.getLogger(__name__)


class Files:
    def __init__(self) -> None:
        self.failures: dict[str, str] = {}  # why each file could not be read when last tried
        self._unsaved: dict[str, list[Any]] = {}

    def lock(self) -> contextlib.AbstractContextManager[object]:
        """To be held from reading an entry until it is written."""
        return FileLock(paths.state_dir() / "state.lock", timeout=LOCK_WITHIN_S, mode=0o600, is_singleton=True)

    def read(self, format: Format[E]) -> list[E]:
        """Of a damaged file, a copy is set aside and the sound entries are kept. Raises `OSError`."""
        if not format.saved:
            return list(self._unsaved.get(format.name, []))
        try:
            entries = self._read_or_mend(format)
        except OSError as error:
            self.failures = self.failures | {format.file: error.strerror or str(error)}  # another thread may be reading
            raise
        if format.file in self.failures:
            self.failures = {file: reason for file, reason in self.failures.items() if file != format.file}
        return entries

    def refresh(self, format: Format[E]) -> None:
        if self.read(format) and format.saved and format.is_outdated(_path(format).read_bytes()):
            with self.lock():
                self.write(format, self.read(format))

    def write(self, format: Format[E], entries: Sequence[E]) -> None:
        if format.saved:
            paths.write_atomically(_path(format), format.encode(entries))
        else:
            self._unsaved[format.name] = list(entries)

    def copies_set_aside(self) -> list[Path]:
        with contextlib.suppress(OSError):  # `status` must work even with no descriptor to spare
            return sorted(paths.state_dir().glob(f"*.{SET_ASIDE}"))
        return []

    def _read_or_mend(self, format: Format[E]) -> list[E]:
        with contextlib.suppress(*_DAMAGE):
            return _decode(format)
        with self.lock():
            with contextlib.suppress(*_DAMAGE):  # another process may have been first
                return _decode(format)
            entries = format.salvage(_path(format).read_bytes())
            copy = set_aside(_path(format))
            try:
                self.write(format, entries)
            except OSError:
                copy.unlink()  # or each try would leave another
                raise
            return entries


def _path(format: Format[Any]) -> Path:
    return paths.state_dir() / format.file


def _decode(format: Format[E]) -> list[E]:
    try:
        return format.decode(_path(format).read_bytes())
    except FileNotFoundError:
        return []


def set_aside(path: Path) -> Path:
    """Keep a copy. Raises `OSError` if it cannot, so that the caller does not go on to overwrite the file."""
    copy = Path(f"{path}.{time.time_ns()}.{SET_ASIDE}")
    paths.write_atomically(copy, path.read_bytes())
    log.warning("%s is damaged or from a newer release; a copy is kept as %s", path.name, copy.name)
    return copy
