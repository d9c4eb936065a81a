"""Run a converter once, in a process of its own, and publish its output only when it is whole."""

import errno
import glob
import hashlib
import json
import logging
import os
import pkgutil
import shutil
import subprocess
import sys
import time
from pathlib import Path

from filelock import FileLock

from fastvoice.storage import paths
from stages.support.errors import BadInput, FastVoiceError

VERSIONS = {"llama_gguf": 1, "llama_onnx": 1, "piper_cut": 1, "whisper_onnx": 5}  # raise one when its output changes
PROGRESS_EVERY_S = 5
RECEIPT = "receipt.json"
SHORTAGES = (errno.ENOSPC, errno.EDQUOT, errno.ENOMEM, errno.EMFILE, errno.ENFILE)

log = logging.getLogger(__name__)


def converted(converter: str, source: Path, name: str) -> Path:
    files = sorted(source.glob("*.safetensors")) if source.is_dir() else [source]
    identity = [
        VERSIONS.get(converter, 1),
        converter,
        *((file.resolve(), file.stat().st_size, file.stat().st_mtime) for file in files),
    ]
    digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:12]
    target = _folder() / f"{_stem(name)}-{digest}"
    if not _is_whole(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if not _is_whole(target):
                _convert(converter, source, target, name)
    return target


def remove_conversions(name: str) -> bool:
    """False if there were none."""
    found = list(_folder().glob(f"{glob.escape(_stem(name))}-{'?' * 12}"))
    for folder in found:
        shutil.rmtree(folder)
    return bool(found)


def _folder() -> Path:
    return paths.model_cache() / "converted"


def _stem(name: str) -> str:
    return Path(name).name.removesuffix(".onnx")


def _is_whole(folder: Path) -> bool:
    try:
        sizes = json.loads((folder / RECEIPT).read_bytes())["sizes"]
        return all((folder / file).stat().st_size == size for file, size in sizes.items())
    except (OSError, ValueError, KeyError):
        return False


def _convert(converter: str, source: Path, target: Path, name: str) -> None:
    partial = target.with_name(f"{target.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    log.info("Converting %s, once", name)
    started = time.monotonic()
    command = [sys.executable, "-P", "-m", __name__, converter, str(source), str(partial)]
    # Its own process, because the gigabytes it needs would otherwise stay with the daemon.
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        while process.returncode is None:
            try:
                _, errors = process.communicate(timeout=PROGRESS_EVERY_S)
            except subprocess.TimeoutExpired:
                log.info("Converting %s: %.0f s", name, time.monotonic() - started)
    if process.returncode:
        shutil.rmtree(partial)
        cause = errors.strip().rpartition("\n")[2].removeprefix("stages.support.errors.BadInput: ") or "out of memory?"
        may_pass = process.returncode == os.EX_TEMPFAIL or process.returncode < 0  # killed, as for lack of memory
        raise (FastVoiceError if may_pass else BadInput)(f"cannot convert {name}: {cause}")
    sizes = {file.name: file.stat().st_size for file in partial.iterdir()}
    (partial / RECEIPT).write_text(json.dumps({"version": 1, "sizes": sizes}))
    os.sync()
    shutil.rmtree(target, ignore_errors=True)  # it was damaged
    partial.rename(target)


def _run(converter: str, source: str, target: str) -> None:
    try:
        pkgutil.resolve_name(f"fastvoice.models.{converter}:convert")(Path(source), Path(target))
    except MemoryError:
        sys.exit(os.EX_TEMPFAIL)
    except OSError as error:
        if error.errno not in (*SHORTAGES, None):  # numpy gives a short write no number
            raise
        print(error.strerror or error, file=sys.stderr)
        sys.exit(os.EX_TEMPFAIL)


if __name__ == "__main__":
    _run(*sys.argv[1:])
