"""Files that users name."""

import contextlib
import os.path
from pathlib import Path


def user_path(written: str) -> Path:
    """With `~` expanded. Unlike `Path.expanduser`, it leaves an unknown user's as it is."""
    return Path(os.path.expanduser(written))  # noqa: PTH111


def beginning(file: Path) -> bytes:
    """Enough to tell its format, or nothing if it cannot be read."""
    with contextlib.suppress(OSError), file.open("rb") as stream:
        return stream.read(8)
    return b""
