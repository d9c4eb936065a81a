"""Timers. The one that was touched last is last in the file."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Any, Literal

from msgspec import Struct, field

from fastvoice.dialogue.events import Alarm
from fastvoice.storage.clocks import Anchored
from fastvoice.storage.stored import Store
from fastvoice.tools.skills.common import LATE_AFTER_S, Unclear, key_words, new_key, say

MOST_TIMERS = 50
LONGEST_S = 7 * 24 * 3600


class Timer(Struct):
    seconds: int
    ends_at: float  # on the wall clock, so that it survives a reboot
    name: str = ""
    key: str = ""
    paused_with_s: float | None = None  # left

    @property
    def title(self) -> str:
        return say("timer.title", name=self.name, seconds=self.seconds)

    @property
    def paused(self) -> bool:
        return self.paused_with_s is not None

    @property
    def left_s(self) -> float:
        return max(0, self.ends_at - time.time()) if self.paused_with_s is None else self.paused_with_s

    def describe(self) -> str:
        return say("timer.left", title=self.title, seconds=self.left_s, paused=self.paused)

    def leave(self, seconds: float) -> None:
        self.ends_at = time.time() + seconds
        if self.paused:
            self.paused_with_s = seconds


class _File(Anchored):
    version: Literal[1, 2] = 2
    timers: list[Timer] = field(default_factory=list)

    def update(self) -> None:
        if not self.timers or not self.is_outdated():
            return
        self.version = 2
        shift_s = self.anchor()
        for index, timer in enumerate(self.timers):
            timer.key = timer.key or f"{timer.ends_at}/{index}"  # version 1 has none
            timer.ends_at += shift_s


_STORE = Store("timers.json", _File)


def running() -> list[Timer]:
    file = _STORE.read()
    file.update()
    return file.timers


@contextlib.contextmanager
def editing() -> Iterator[list[Timer]]:
    with _STORE.editing() as file:
        file.update()
        was_empty = not file.timers
        yield file.timers
        if was_empty and file.timers:
            file.version = 2
            file.anchor()


def due() -> list[Alarm]:
    file = _STORE.read()
    if file.timers and file.is_outdated():
        with contextlib.suppress(OSError), editing():  # so that a reboot finds the right times
            pass
    file.update()
    return [_alarm(timer) for timer in file.timers if not timer.paused and not timer.left_s]


def heard(key: str) -> None:
    with editing() as timers:
        timers[:] = [timer for timer in timers if timer.key != key or timer.left_s]


def _alarm(timer: Timer) -> Alarm:
    late_s = time.time() - timer.ends_at
    words = say("timer.missed" if late_s > LATE_AFTER_S else "timer.done", title=timer.title, seconds=late_s // 60 * 60)
    return Alarm(timer.key, words, "timer", {"name": timer.name, "seconds": timer.seconds})


def _matching(timers: list[Timer], name: str, seconds: int, latest: bool) -> list[Timer]:
    found = [timer for timer in timers if seconds in (0, timer.seconds)]
    if name:
        exact = [timer for timer in found if key_words(name) == key_words(timer.name)]
        found = exact or [timer for timer in found if key_words(name) & key_words(timer.name)]
    return found[-1:] if latest else found


def _change(
    change: Callable[[list[Timer], list[Timer]], str],
    name: str,
    seconds: int,
    latest: bool,
    all: bool = False,
    suits: Callable[[Timer], bool] = lambda timer: True,
) -> str:
    """`change` is given all the timers, and those that are meant. Of several, those that `suits` come first."""
    with editing() as timers:
        found = _matching(timers, name, seconds, latest)
        found = list(filter(suits, found)) or found
        if not found:
            return say("timer.no_such" if timers else "timer.none")
        if not all and len({timer.title for timer in found}) > 1:
            raise Unclear(say("timer.which", titles=[timer.title for timer in found]))
        meant = found if all else found[-1:]
        timers.sort(key=meant.__contains__)
        return change(timers, meant)


def set_timer(seconds: int, name: str = "") -> str:
    if not 1 <= seconds <= LONGEST_S:
        return say("timer.out_of_range")
    with editing() as timers:
        if len(timers) >= MOST_TIMERS:
            return say("timer.too_many", count=MOST_TIMERS)
        timers.append(Timer(seconds, time.time() + seconds, name.lower(), new_key()))
    return say("timer.set", name=name, seconds=seconds)


def cancel_timer(name: str = "", seconds: int = 0, all: bool = False, latest: bool = False) -> str:
    def cancel(timers: list[Timer], meant: list[Timer]) -> str:
        del timers[-len(meant) :]
        return say("timer.cancelled", titles=[timer.title for timer in meant])

    return _change(cancel, name, seconds, latest, all)


def pause_timer(name: str = "", seconds: int = 0, all: bool = False, latest: bool = False) -> str:
    def pause(_: list[Timer], meant: list[Timer]) -> str:
        for timer in meant:
            timer.paused_with_s = timer.left_s
        return say("timer.paused", titles=[timer.title for timer in meant])

    return _change(pause, name, seconds, latest, all, suits=lambda timer: not timer.paused)


def resume_timer(name: str = "", seconds: int = 0, all: bool = False, latest: bool = False) -> str:
    def resume(_: list[Timer], meant: list[Timer]) -> str:
        for timer in meant:
            timer.leave(timer.left_s)
            timer.paused_with_s = None
        return say("timer.resumed", titles=[timer.title for timer in meant])

    return _change(resume, name, seconds, latest, all, suits=lambda timer: timer.paused)


def change_timer(
    name: str = "", seconds: int = 0, latest: bool = False, add: int = 0, subtract: int = 0, length: int = 0
) -> str:
    """With no amount, it starts again from its full length."""

    def change(_: list[Timer], meant: list[Timer]) -> str:
        (timer,) = meant
        difference_s = add - subtract
        left_s = timer.left_s + difference_s if difference_s else length or timer.seconds
        if left_s < 1:
            return say("timer.too_little_left", title=timer.title, seconds=timer.left_s)
        if left_s > LONGEST_S:
            return say("timer.out_of_range")
        timer.seconds = length or timer.seconds + difference_s
        timer.leave(left_s)
        return say("timer.changed", name=timer.name, seconds=left_s)

    return _change(change, name, seconds, latest)


def list_timers(name: str = "", seconds: int = 0, latest: bool = False) -> str:
    timers = running()
    reports = [timer.describe() for timer in _matching(timers, name, seconds, latest)]
    return " ".join(reports) or say("timer.no_such" if timers else "timer.none")


def undo_set(arguments: dict[str, Any]) -> None:
    cancel_timer(**arguments, latest=True)


TOOLS = (set_timer, cancel_timer, list_timers, pause_timer, resume_timer, change_timer)
