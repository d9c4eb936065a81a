"""Small versioned JSON files in the state folder."""

import logging
import time
from pathlib import Path
from typing import TypeVar

import msgspec

from fastvoice.storage.paths import write_atomically

log = logging.getLogger(__name__)

S = TypeVar("S", bound=msgspec.Struct)


def read(path: Path, kind: type[S]) -> S:
    """A missing file reads as the defaults; so does one that cannot be understood, which is set aside."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except FileNotFoundError:
        return kind()
    except (msgspec.DecodeError, UnicodeError, RecursionError, IsADirectoryError) as error:
        set_aside(path, str(error))
        return kind()


def write(path: Path, value: msgspec.Struct) -> None:
    write_atomically(path, msgspec.json.encode(value) + b"\n")


def set_aside(path: Path, reason: str) -> None:
    """Raises `OSError` if it cannot, so that the caller does not go on to overwrite the file."""
    kept = path.rename(f"{path}.{time.time_ns()}.unreadable")
    log.warning("%s is damaged or from a newer release (%s); it is kept as %s", path.name, reason, kept.name)
