"""Alarms, and reminders, which are alarms with something to say. The one that was touched last is last in the file."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import force_setattr, replace

from fastvoice.announcements import Alarm
from fastvoice.storage.clocks import TimedFormat
from fastvoice.tools.skills import missed
from fastvoice.tools.skills.common import (
    LATE_AFTER_S,
    Access,
    Effect,
    State,
    Timestamp,
    Tool,
    Unclear,
    ask_to_delete,
    key_words,
    keys_of,
    put,
    remove,
    say,
    where_set,
)

MOST_ENTRIES = 100
SNOOZE_S = 9 * 60
YEARS = range(1971, 3000)


class Entry(Struct, frozen=True):
    """It is due `at` a reading of the local clock, whatever daylight saving does; or else when a duration ends."""

    key: str
    text: str = ""
    at: datetime | None = None
    days: tuple[Annotated[int, Meta(ge=0, le=6)], ...] = ()  # on which it repeats; Monday is 0
    ends_at: Timestamp = 0
    skipped: tuple[date, ...] = ()

    def __post_init__(self) -> None:
        if self.at.year not in YEARS if self.at else self.days or not self.ends_at:
            raise ValueError("it has no time")
        if self.at and self.at.tzinfo:
            force_setattr(self, "at", self.at.astimezone().replace(tzinfo=None))

    @property
    def kind(self) -> str:
        return "reminder" if self.text else "alarm"

    @property
    def due_at(self) -> float:
        return self.at.timestamp() if self.at else self.ends_at

    @property
    def local(self) -> datetime:
        return self.at or datetime.fromtimestamp(self.ends_at)

    def when(self, now: datetime, seconds: int = 0) -> str:
        skipped = [day for day in self.skipped if day >= now.date()]
        return say("alarm.time", at=self.local, days=self.days, skipped=skipped, seconds=seconds, today=now.date())

    def describe(self, now: datetime) -> str:
        return say(f"{self.kind}.entry", when=self.when(now), text=self.text)

    def named(self, now: datetime) -> str:
        return say(f"{self.kind}.named", entry=self.describe(now))

    def rings_on(self, day: date) -> bool:
        if not self.days:
            return day == self.local.date()
        return day >= self.local.date() and day.weekday() in self.days and day not in self.skipped

    def after(self, now: datetime) -> "Entry":
        """At its first time that is still to come."""
        at = max(self.local, datetime.combine(now.date(), self.local.time()))
        while at <= now or at.weekday() not in (self.days or range(7)) or at.date() in self.skipped:
            at += timedelta(days=1)
        return replace(self, at=at, ends_at=0, skipped=tuple(day for day in self.skipped if day >= now.date()))

    def without(self, day: date, now: datetime) -> "Entry":
        return replace(self, skipped=tuple(sorted({*self.skipped, day}))).after(now)


ALARMS = TimedFormat("alarms", Entry, version=2, field="entries")


def in_order(state: State) -> list[Entry]:
    return sorted(state.read(ALARMS), key=lambda entry: entry.due_at)


def due(state: State) -> list[tuple[Alarm, Entry]]:
    return [(_alarm(entry, state), entry) for entry in state.read(ALARMS) if entry.due_at <= state.time]


def _alarm(entry: Entry, state: State) -> Alarm:
    late_s = state.time - entry.due_at
    reply = "missed.any" if late_s > LATE_AFTER_S else f"{entry.kind}.done"
    words = say(reply, kind=entry.kind, at=entry.local, text=entry.text, now=state.now)
    return Alarm(f"{entry.key} {entry.at}", words, "alarm", {"text": entry.text}, where_set(entry.key), late_s)


@dataclass
class _Selection:
    kind: str
    times: Sequence[str]
    days: Sequence[int]
    words: str
    latest: bool
    keys: Sequence[str]
    day: str  # of a series, only the occurrence on this day is meant
    all: bool = False

    def among(self, state: State) -> list[Entry]:
        found = list(filter(self._fits, state.read(ALARMS)))
        if self.words:
            shared = [len(key_words(self.words) & key_words(entry.text)) for entry in found]
            most = max([1, *shared])
            found = [entry for entry, count in zip(found, shared, strict=True) if count == most]
        if len(found) > 1 and not (self.all or self.latest):
            raise Unclear(say(f"{self.kind}.which", entries=[entry.describe(state.now) for entry in found]))
        return found[-1:] if self.latest else found

    def matches_partly(self, entry: Entry) -> bool:
        return bool(self.words) and not key_words(self.words) <= key_words(entry.text)

    def _fits(self, entry: Entry) -> bool:
        return (
            entry.kind == self.kind
            and (not self.keys or entry.key in self.keys)
            and (not self.times or f"{entry.local:%H:%M}" in self.times)
            and (not self.days or not set(self.days).isdisjoint(entry.days or [entry.local.weekday()]))
            and (not self.day or entry.rings_on(date.fromisoformat(self.day)))
        )


def _not_found(state: State, kind: str) -> Effect:
    has_some = any(entry.kind == kind for entry in state.read(ALARMS))
    return Effect(say(f"{kind}.no_such" if has_some else f"{kind}.none"))


def _add(state: State, text: str, at: str, days: Sequence[int], seconds: int) -> Effect:
    moment = datetime.fromisoformat(at) if at else state.now + timedelta(seconds=min(seconds, 10**11))
    if moment <= state.now:
        return Effect(say("alarm.past"))
    if moment.year not in YEARS:
        return Effect(say("alarm.too_far"))
    entries = state.read(ALARMS)
    if len(entries) >= MOST_ENTRIES:
        return Effect(say("alarm.too_many", count=MOST_ENTRIES))
    if at:
        entry = Entry(state.new_key(), text, moment, tuple(sorted(days)))
        same = [old.key for old in entries if (old.text, old.at, old.days) == (text, entry.at, entry.days)]
        entry = replace(entry, key=same[0]) if same else entry
    else:
        entry = Entry(state.new_key(), text, ends_at=state.time + seconds)
    reply = say(f"{entry.kind}.set", when=entry.when(state.now, seconds), text=text)
    return Effect(reply, [put(ALARMS, entry)], [entry.key])


def _cancel(state: State, selection: _Selection, once: bool) -> Effect:
    kind, now = selection.kind, state.now
    if not (meant := selection.among(state)):
        return _not_found(state, kind)
    skipping = [entry for entry in meant if entry.days and (once or selection.day)]
    deleting = [entry for entry in meant if entry not in skipping]
    days = [date.fromisoformat(selection.day) if selection.day else entry.local.date() for entry in skipping]
    replies = [say(f"{kind}.cancelled", entries=[entry.describe(now) for entry in deleting])] if deleting else []
    edits = [remove(ALARMS, entry) for entry in deleting]
    for entry, day in zip(skipping, days, strict=True):
        replies.append(say("alarm.skipped", entry=replace(entry, skipped=()).named(now), day=day, today=now.date()))
        edits.append(put(ALARMS, entry.without(day, now)))
    question = ask_to_delete(deleting, now) if any(entry.days for entry in deleting) else ""
    if any(map(selection.matches_partly, meant)):
        question = say("alarm.meant", entries=[entry.named(now) for entry in meant])
    return Effect(" ".join(replies), edits, keys_of(meant), question)


def _move(state: State, selection: _Selection, to: Sequence[str]) -> Effect:
    """Of the times in `to`, the nearest to the old one is taken."""
    now = state.now
    if not (meant := selection.among(state)):
        return _not_found(state, selection.kind)
    (entry,) = meant
    edits = []
    if entry.days and selection.day:
        day = date.fromisoformat(selection.day)
        edits.append(put(ALARMS, entry.without(day, now)))
        entry = Entry(state.new_key(), entry.text, datetime.combine(day, entry.local.time()))
    options = [datetime.combine(entry.local.date(), time.fromisoformat(option)) for option in to]
    moved = replace(entry, at=min(options, key=lambda option: abs(option - entry.local))).after(now)
    reply = say(f"{selection.kind}.moved", entry=moved.describe(now), once=bool(edits))
    question = say("alarm.meant", entries=[meant[0].named(now)]) if selection.matches_partly(entry) else ""
    return Effect(reply, [*edits, put(ALARMS, moved)], [moved.key], question)


def _list(state: State, kind: str) -> Effect:
    entries = [entry for entry in in_order(state) if entry.kind == kind]
    told = [each.words(state.now) for each in missed.recent(state) if each.kind == kind]
    if entries:
        told.append(say(f"{kind}.list", entries=[entry.describe(state.now) for entry in entries]))
    return Effect(" ".join(told) or say(f"{kind}.none"), about=keys_of(entries))


def set_alarm(state: State, at: str = "", days: Sequence[int] = (), seconds: int = 0) -> Effect:
    """Set an alarm, once or repeating."""
    return _add(state, "", at, days, seconds)


def set_reminder(state: State, text: str, at: str = "", days: Sequence[int] = (), seconds: int = 0) -> Effect:
    """Say something at a later time."""
    return _add(state, text, at, days, seconds)


def snooze_alarm(state: State, seconds: int = SNOOZE_S, text: str = "") -> Effect:
    """Ring again in a while."""
    entry = Entry(state.new_key(), text, ends_at=state.time + min(seconds, 10**9))
    return Effect(say("alarm.snoozed", seconds=seconds), [put(ALARMS, entry)], [entry.key])


def cancel_alarm(
    state: State,
    times: Sequence[str] = (),
    days: Sequence[int] = (),
    words: str = "",
    latest: bool = False,
    all: bool = False,
    keys: Sequence[str] = (),
    day: str = "",
    once: bool = False,
) -> Effect:
    """Cancel an alarm, one day of it, or all of them."""
    return _cancel(state, _Selection("alarm", times, days, words, latest, keys, day, all), once)


def cancel_reminder(
    state: State,
    times: Sequence[str] = (),
    days: Sequence[int] = (),
    words: str = "",
    latest: bool = False,
    all: bool = False,
    keys: Sequence[str] = (),
    day: str = "",
    once: bool = False,
) -> Effect:
    """Cancel a reminder, one day of it, or all of them."""
    return _cancel(state, _Selection("reminder", times, days, words, latest, keys, day, all), once)


def move_alarm(
    state: State,
    to: Sequence[str],
    times: Sequence[str] = (),
    days: Sequence[int] = (),
    words: str = "",
    latest: bool = False,
    keys: Sequence[str] = (),
    day: str = "",
) -> Effect:
    """Move an alarm, or one day of it, to another time."""
    return _move(state, _Selection("alarm", times, days, words, latest, keys, day), to)


def move_reminder(
    state: State,
    to: Sequence[str],
    times: Sequence[str] = (),
    days: Sequence[int] = (),
    words: str = "",
    latest: bool = False,
    keys: Sequence[str] = (),
    day: str = "",
) -> Effect:
    """Move a reminder, or one day of it, to another time."""
    return _move(state, _Selection("reminder", times, days, words, latest, keys, day), to)


def list_alarms(state: State) -> Effect:
    """The alarms that are set, and those that were missed."""
    return _list(state, "alarm")


def list_reminders(state: State) -> Effect:
    """The reminders that are set, and those that were missed."""
    return _list(state, "reminder")


TOOLS = (
    Tool(set_alarm, Access.CHANGES),
    Tool(cancel_alarm, Access.DESTROYS),
    Tool(move_alarm, Access.CHANGES),
    Tool(list_alarms, Access.READS),
    Tool(snooze_alarm, Access.CHANGES),
    Tool(set_reminder, Access.CHANGES),
    Tool(cancel_reminder, Access.DESTROYS),
    Tool(move_reminder, Access.CHANGES),
    Tool(list_reminders, Access.READS),
)
