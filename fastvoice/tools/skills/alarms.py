"""Alarms, and reminders, which are alarms with something to say. The one that was touched last is last in the file."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from typing import Any, Literal

from msgspec import Struct, field

from fastvoice.dialogue.events import Alarm
from fastvoice.storage.clocks import Anchored
from fastvoice.storage.stored import Store
from fastvoice.tools.skills.common import LATE_AFTER_S, Unclear, key_words, new_key, say

MOST_ENTRIES = 100
SNOOZE_S = 9 * 60


class Entry(Struct):
    """It is due `at` a reading of the local clock, whatever daylight saving does; or else when a duration ends."""

    key: str
    text: str = ""
    at: datetime | None = None
    days: list[int] = []  # on which it repeats; Monday is 0
    ends_at: float = 0

    @property
    def kind(self) -> str:
        return "reminder" if self.text else "alarm"

    @property
    def due_at(self) -> float:
        return self.at.timestamp() if self.at else self.ends_at

    @property
    def local(self) -> datetime:
        return self.at or datetime.fromtimestamp(self.ends_at)

    @property
    def occasion(self) -> str:
        return f"{self.key} {self.at}"

    def when(self, seconds: int = 0) -> str:
        return say("alarm.time", at=self.local, days=self.days, seconds=seconds, today=date.today())

    def describe(self) -> str:
        return say(f"{self.kind}.entry", when=self.when(), text=self.text)

    def move_past(self, now: datetime) -> None:
        assert self.at
        self.at = max(self.at, datetime.combine(now.date(), self.at.time()))
        while self.at <= now or self.at.weekday() not in (self.days or range(7)):
            self.at += timedelta(days=1)


class _File(Anchored):
    version: Literal[1] = 1
    entries: list[Entry] = field(default_factory=list)

    def update(self) -> None:
        if self.is_outdated():
            shift_s = self.anchor()
            for entry in self.entries:
                entry.ends_at += 0 if entry.at else shift_s


_STORE = Store("alarms.json", _File)


def stored() -> list[Entry]:
    file = _STORE.read()
    file.update()
    return sorted(file.entries, key=lambda entry: entry.due_at)


@contextlib.contextmanager
def _editing() -> Iterator[list[Entry]]:
    with _STORE.editing() as file:
        file.update()
        yield file.entries


def due() -> list[Alarm]:
    file = _STORE.read()
    if not file.entries:
        return []
    time.tzset()  # the machine may have moved to another zone
    if file.is_outdated():
        with contextlib.suppress(OSError), _editing():  # so that a reboot finds the right times
            pass
    file.update()
    return [_alarm(entry) for entry in file.entries if entry.due_at <= time.time()]


def heard(occasion: str) -> None:
    with _editing() as entries:
        for entry in [entry for entry in entries if entry.occasion == occasion]:
            if entry.days:
                entry.move_past(datetime.now())
            else:
                entries.remove(entry)


def _alarm(entry: Entry) -> Alarm:
    reply = "missed" if time.time() - entry.due_at > LATE_AFTER_S else "done"
    words = say(f"{entry.kind}.{reply}", at=entry.local, text=entry.text, today=date.today())
    return Alarm(entry.occasion, words, "alarm", {"text": entry.text})


def _add(text: str, at: str, days: Sequence[int], seconds: int) -> str:
    entry = Entry(new_key(), text, datetime.fromisoformat(at) if at else None, sorted(days))
    entry.ends_at = 0 if at else time.time() + seconds
    if entry.due_at <= time.time():
        return say("alarm.past")
    with _editing() as entries:
        if len(entries) >= MOST_ENTRIES:
            return say("alarm.too_many", count=MOST_ENTRIES)
        entries[:] = [old for old in entries if not at or (old.text, old.at, old.days) != (text, entry.at, entry.days)]
        entries.append(entry)
    return say(f"{entry.kind}.set", when=entry.when(seconds), text=text)


def _meant(
    entries: list[Entry], kind: str, times: Sequence[str], days: Sequence[int], words: str, latest: bool, all: bool
) -> list[Entry]:
    found = [
        entry
        for entry in entries
        if entry.kind == kind
        and (not times or f"{entry.local:%H:%M}" in times)
        and (not days or set(days) & set(entry.days or [entry.local.weekday()]))
    ]
    if words:
        best = max((len(key_words(words) & key_words(entry.text)) for entry in found), default=0)
        found = [entry for entry in found if 0 < len(key_words(words) & key_words(entry.text)) == best]
    if len(found) > 1 and not (all or latest):
        raise Unclear(say(f"{kind}.which", entries=[entry.describe() for entry in found]))
    return found[-1:] if latest else found


def _not_found(entries: list[Entry], kind: str) -> str:
    return say(f"{kind}.no_such" if any(entry.kind == kind for entry in entries) else f"{kind}.none")


def _cancel(kind: str, times: Sequence[str], days: Sequence[int], words: str, latest: bool, all: bool) -> str:
    with _editing() as entries:
        if not (meant := _meant(entries, kind, times, days, words, latest, all)):
            return _not_found(entries, kind)
        entries[:] = [entry for entry in entries if entry not in meant]
    return say(f"{kind}.cancelled", entries=[entry.describe() for entry in meant])


def _move(kind: str, to: Sequence[str], times: Sequence[str], days: Sequence[int], words: str, latest: bool) -> str:
    """Of the times in `to`, the nearest to the old one is taken."""
    with _editing() as entries:
        if not (meant := _meant(entries, kind, times, days, words, latest, all=False)):
            return _not_found(entries, kind)
        (entry,) = meant
        options = [datetime.fromisoformat(f"{entry.local.date()}T{option}") for option in to]
        entry.at = min(options, key=lambda option: abs(option - entry.local))
        entry.move_past(datetime.now())
        entries.sort(key=meant.__contains__)
    return say(f"{kind}.moved", entry=entry.describe())


def _list(kind: str) -> str:
    entries = [entry.describe() for entry in stored() if entry.kind == kind]
    return say(f"{kind}.list", entries=entries) if entries else say(f"{kind}.none")


def set_alarm(at: str = "", days: Sequence[int] = (), seconds: int = 0) -> str:
    return _add("", at, days, seconds)


def set_reminder(text: str, at: str = "", days: Sequence[int] = (), seconds: int = 0) -> str:
    return _add(text, at, days, seconds)


def snooze_alarm(seconds: int = SNOOZE_S, text: str = "") -> str:
    with _editing() as entries:
        entries.append(Entry(new_key(), text, ends_at=time.time() + seconds))
    return say("alarm.snoozed", seconds=seconds)


def cancel_alarm(
    times: Sequence[str] = (), days: Sequence[int] = (), words: str = "", latest: bool = False, all: bool = False
) -> str:
    return _cancel("alarm", times, days, words, latest, all)


def cancel_reminder(
    times: Sequence[str] = (), days: Sequence[int] = (), words: str = "", latest: bool = False, all: bool = False
) -> str:
    return _cancel("reminder", times, days, words, latest, all)


def move_alarm(
    to: Sequence[str], times: Sequence[str] = (), days: Sequence[int] = (), words: str = "", latest: bool = False
) -> str:
    return _move("alarm", to, times, days, words, latest)


def move_reminder(
    to: Sequence[str], times: Sequence[str] = (), days: Sequence[int] = (), words: str = "", latest: bool = False
) -> str:
    return _move("reminder", to, times, days, words, latest)


def list_alarms() -> str:
    return _list("alarm")


def list_reminders() -> str:
    return _list("reminder")


def undo_set(arguments: dict[str, Any]) -> None:
    times = [arguments["at"].partition("T")[2]] if "at" in arguments else []
    _cancel("reminder" if "text" in arguments else "alarm", times, (), "", latest=True, all=False)


TOOLS = (
    *(set_alarm, cancel_alarm, move_alarm, list_alarms, snooze_alarm),
    *(set_reminder, cancel_reminder, move_reminder, list_reminders),
)
