"""One daemon for each user, and none of the last one's processes."""

import contextlib
import fcntl
import time
from collections.abc import Iterable, Iterator
from typing import Literal

import psutil
from msgspec import Struct

from fastvoice import paths, stored
from stages.errors import FastVoiceError


class _Children(Struct):
    version: Literal[1] = 1
    started: dict[int, float] = {}  # by process id; the time tells a reused id


def is_locked(name: str = "daemon.lock") -> bool:
    with (paths.state_dir() / name).open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        return False


@contextlib.contextmanager
def only_daemon() -> Iterator[None]:
    with (paths.state_dir() / "daemon.lock").open("a") as lock:
        for tries_left in reversed(range(5)):  # `is_locked` holds it for a moment
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if not tries_left:
                    raise FastVoiceError("a daemon is running already; end it with `fastvoice stop`") from None
                time.sleep(0.05)
        _clear_leftovers()
        yield


def note_children(pids: Iterable[int]) -> None:
    started = {}
    for pid in pids:
        with contextlib.suppress(psutil.Error):
            started[pid] = psutil.Process(pid).create_time()
    with contextlib.suppress(OSError):
        stored.write(paths.state_dir() / "children.json", _Children(started=started))


def _clear_leftovers() -> None:
    """Stages exit with their supervisor, unless they were frozen at the time."""
    for pid, started in stored.read(paths.state_dir() / "children.json", _Children).started.items():
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            if abs(process.create_time() - started) < 2 and "stages" in process.cmdline():
                process.kill()
