"""Where files live, and how they are written safely."""

import hashlib
import os
import tempfile
from pathlib import Path

import platformdirs

from stages.support.errors import FastVoiceError
from stages.support.files import user_path

LONGEST_SOCKET_PATH = 100  # macOS allows 104 bytes

_PLATFORM = platformdirs.PlatformDirs("fastvoice")
_PACKAGE = Path(__file__).parent.parent
DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent / "config"


def home() -> Path | None:
    chosen = os.environ.get("FASTVOICE_HOME")
    return user_path(chosen).absolute() if chosen else None


def config_file() -> Path:
    return (home() or _PLATFORM.user_config_path) / "config.toml"


def state_dir() -> Path:
    return _private(home() or _PLATFORM.user_state_path)


def log_file() -> Path:
    return _private(home() or _PLATFORM.user_log_path) / "fastvoice.log"


def model_cache() -> Path:
    return _PLATFORM.user_cache_path


def socket_file() -> Path:
    path = state_dir() / "control.sock"
    if len(os.fsencode(path)) <= LONGEST_SOCKET_PATH:
        return path
    # Not TMPDIR, which can differ between a shell and a service.
    short = _private(Path(f"/tmp/fastvoice-{os.getuid()}"))
    if short.lstat().st_uid != os.getuid():
        raise FastVoiceError(f"{short} belongs to another user; choose a shorter FASTVOICE_HOME")
    return short / f"{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}.sock"


def _private(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def write_atomically(path: Path, content: bytes) -> None:
    """Only its owner can read the file. If the write fails, the old file stays and nothing else is left behind."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
