"""Timers, kept in a file that every fastvoice process of this user shares."""

import contextlib
import secrets
import time
from collections.abc import Iterator
from typing import Literal

from filelock import FileLock
from msgspec import Struct

from fastvoice.dialogue.events import Alarm
from fastvoice.storage import clocks, paths, stored
from stages.language import Language

LATE_AFTER_S = 60
CLOCK_WAS_SET_S = 1


class Timer(Struct):
    seconds: int
    ends_at: float  # on the wall clock, so that it survives a reboot
    name: str = ""
    key: str = ""

    def title(self, language: Language) -> str:
        return language.say("timer.title", name=self.name, seconds=self.seconds)


class _File(Struct):
    version: Literal[1, 2] = 2
    timers: list[Timer] = []
    # If this boot now seems to have begun at another time, the wall clock was set by the difference.
    boot: str = ""
    booted_at: float = 0


def new_key() -> str:
    return secrets.token_hex(6)


def _read() -> tuple[list[Timer], bool]:
    """The timers by today's wall clock, and whether the file needs writing again to say the same."""
    file = stored.read(paths.state_dir() / "timers.json", _File)
    same_boot = file.boot == clocks.boot_id()
    shift_s = clocks.booted_at() - file.booted_at if same_boot else 0
    for index, timer in enumerate(file.timers):
        timer.key = timer.key or f"{timer.ends_at}/{index}"  # version 1 has none
        timer.ends_at += shift_s
    return file.timers, bool(file.timers) and (not same_boot or abs(shift_s) > CLOCK_WAS_SET_S)


def running() -> list[Timer]:
    return _read()[0]


@contextlib.contextmanager
def editing() -> Iterator[list[Timer]]:
    file = paths.state_dir() / "timers.json"
    with FileLock(f"{file}.lock", timeout=2):
        timers = running()
        yield timers
        stored.write(file, _File(timers=timers, boot=clocks.boot_id(), booted_at=clocks.booted_at()))


def due(language: Language) -> list[Alarm]:
    timers, outdated = _read()
    if outdated:
        with contextlib.suppress(OSError), editing():  # so that a reboot finds the right times
            pass
    return [_alarm(timer, language) for timer in timers if timer.ends_at <= time.time()]


def _alarm(timer: Timer, language: Language) -> Alarm:
    late_s = time.time() - timer.ends_at
    reply = "timer.missed" if late_s > LATE_AFTER_S else "timer.done"
    words = language.say(reply, title=timer.title(language), seconds=late_s - late_s % 60)
    return Alarm(timer.key, words, {"name": timer.name, "seconds": timer.seconds})


def remove(key: str) -> None:
    with editing() as timers:
        timers[:] = [timer for timer in timers if timer.key != key]
