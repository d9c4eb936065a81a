"""Timers, kept in a file that every fastvoice process of this user shares."""

import contextlib
import time
from collections.abc import Iterator
from typing import Literal

from filelock import FileLock
from msgspec import Struct

from fastvoice import paths, stored


class Timer(Struct, frozen=True):
    seconds: int
    ends_at: float  # on the wall clock, so that it survives a reboot
    name: str = ""

    @property
    def title(self) -> str:
        return f"{self.name} timer" if self.name else f"timer for {duration(self.seconds)}"


class _File(Struct):
    version: Literal[1] = 1
    timers: list[Timer] = []


def duration(seconds: int) -> str:
    counts = {"hour": seconds // 3600, "minute": seconds // 60 % 60, "second": seconds % 60}
    parts = [f"{count} {unit}{'s' * (count != 1)}" for unit, count in counts.items() if count] or ["0 seconds"]
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def running() -> list[Timer]:
    return stored.read(paths.state_dir() / "timers.json", _File).timers


@contextlib.contextmanager
def editing() -> Iterator[list[Timer]]:
    file = paths.state_dir() / "timers.json"
    with FileLock(f"{file}.lock", timeout=2):
        timers = running()
        yield timers
        stored.write(file, _File(timers=timers))


def take_due() -> list[Timer]:
    now = time.time()
    if all(timer.ends_at > now for timer in running()):
        return []
    with editing() as timers:
        due = [timer for timer in timers if timer.ends_at <= now]
        timers[:] = [timer for timer in timers if timer.ends_at > now]
    return due
