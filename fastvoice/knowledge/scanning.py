"""Which documents some folders hold, and how to tell that one has changed."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from fastvoice.knowledge.documents import READERS

MOST_DOCUMENTS = 50_000
_HIDDEN = (".", "~$")  # the second is Word's lock on an open file


def stamp(file: Path) -> str:
    about = file.stat()
    return f"{about.st_size} {about.st_mtime_ns} {about.st_ctime_ns}"


def scan(folders: Iterable[Path]) -> tuple[dict[Path, str], list[str]]:
    """Each document's stamp, and warnings."""
    stamps: dict[Path, str] = {}
    warnings: list[str] = []

    def warn(error: OSError) -> None:
        warnings.append(f"cannot read the folder {error.filename}: {error.strerror}")

    for top in folders:
        for folder, inner, names in os.walk(top, onerror=warn):
            inner[:] = [name for name in inner if not name.startswith(_HIDDEN)]
            for file in (Path(folder, name) for name in names if not name.startswith(_HIDDEN)):
                if len(stamps) == MOST_DOCUMENTS:
                    return stamps, [*warnings, f"only the first {MOST_DOCUMENTS:,} documents are read"]
                with contextlib.suppress(OSError):  # it has just gone
                    if file.suffix.lower() in READERS and file.is_file():
                        stamps[file] = stamp(file)
    return stamps, warnings
