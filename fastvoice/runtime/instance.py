"""One daemon for each user, one listener at the microphone, and none of the last one's processes."""

import contextlib
import fcntl
import os
import time
from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

import msgspec
import psutil
from msgspec import Meta, Struct

from fastvoice.storage import paths
from stages.support.errors import FastVoiceError

CHILDREN_FILE = "children.json"

ProcessId = Annotated[int, Meta(gt=0, lt=2**31)]


class _Children(Struct):
    version: Literal[1] = 1
    started: dict[ProcessId, float] = {}  # the time tells a reused id


@contextlib.contextmanager
def _lock_file(name: str) -> Iterator[int]:
    """Opened for reading, which is enough to lock it, and works in a read-only folder too."""
    descriptor = os.open(paths.state_dir() / name, os.O_RDONLY | os.O_CREAT, 0o600)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def is_locked(name: str = "daemon.lock") -> bool:
    if not (paths.state_dir() / name).exists():
        return False
    with _lock_file(name) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        return False


@contextlib.contextmanager
def talking() -> Iterator[None]:
    """While this is held, the daemon neither listens nor rings. The lock dies with its process."""
    with _lock_file("talk.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        yield


def someone_is_talking() -> bool:
    return is_locked("talk.lock")


@contextlib.contextmanager
def only_daemon() -> Iterator[None]:
    with _lock_file("daemon.lock") as lock:
        for tries_left in reversed(range(5)):  # `is_locked` holds it for a moment
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if not tries_left:
                    raise FastVoiceError("a daemon is running already; end it with `fastvoice stop`") from None
                time.sleep(0.05)
        with contextlib.suppress(OSError, ValueError, RecursionError):  # the file holds nothing of the user's
            _clear_leftovers()
        yield


def note_children(pids: Iterable[int]) -> None:
    started = {}
    for pid in pids:
        with contextlib.suppress(psutil.Error):
            started[pid] = psutil.Process(pid).create_time()
    with contextlib.suppress(OSError):
        paths.write_atomically(paths.state_dir() / CHILDREN_FILE, msgspec.json.encode(_Children(started=started)))


def _clear_leftovers() -> None:
    """Stages exit with their supervisor, unless they were frozen at the time."""
    children = msgspec.json.decode((paths.state_dir() / CHILDREN_FILE).read_bytes(), type=_Children)
    for pid, started in children.started.items():
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            if abs(process.create_time() - started) < 2 and "stages" in process.cmdline():
                process.kill()
