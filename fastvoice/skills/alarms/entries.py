"""How alarms and reminders are kept. The one that was touched last is last in the file."""

from datetime import date, datetime
from typing import Self

from msgspec import Struct
from msgspec.structs import force_setattr, replace

from fastvoice.announcements import Alarm
from fastvoice.skills.effects import LATE_AFTER_S, State, Timestamp, kept, say, where_set
from fastvoice.storage.clocks import TimedFormat
from fastvoice.storage.formats import Content, Row
from fastvoice.understanding.values.repeats import Repeat

YEARS = range(1971, 3000)


class Entry(Struct, frozen=True):
    """It is due `at` a reading of the local clock, whatever daylight saving does; or else when a duration ends."""

    key: str
    text: str = ""
    at: datetime | None = None
    rule: str = ""  # of RFC 5545, by which it repeats after `at`
    ends_at: Timestamp = 0
    skipped: tuple[date, ...] = ()
    name: str = ""  # of an alarm

    def __post_init__(self) -> None:
        has_a_time = self.at.year in YEARS if self.at else self.ends_at and not self.rule
        if not has_a_time:
            raise ValueError("it has no time")
        if self.rule:
            Repeat.parse(self.rule)
        if self.at and self.at.tzinfo:
            force_setattr(self, "at", self.at.astimezone().replace(tzinfo=None))

    @property
    def kind(self) -> str:
        return "reminder" if self.text else "alarm"

    @property
    def repeat(self) -> Repeat | None:
        return Repeat.parse(self.rule) if self.rule else None

    @property
    def days(self) -> list[int]:
        """On which it can repeat; Monday is 0."""
        repeat = self.repeat
        return [] if not repeat else list(range(7) if repeat == Repeat("day") else repeat.weekdays)

    @property
    def due_at(self) -> float:
        return self.at.timestamp() if self.at else self.ends_at

    @property
    def local(self) -> datetime:
        return self.at or datetime.fromtimestamp(self.ends_at)

    def when(self, now: datetime, seconds: int = 0) -> str:
        repeat = self.repeat
        skipped = [day for day in self.skipped if day >= now.date()]
        has_a_plain_start = (
            repeat and repeat.every == 1 and (self.local.date() - now.date()).days <= (7 if repeat.weekdays else 1)
        )
        return say(
            "alarm.time",
            at=self.local,
            repeat=repeat,
            how_often=say("repeat.any", repeat=repeat) if repeat else "",
            says_the_start=not (has_a_plain_start or skipped),
            skipped=skipped,
            seconds=seconds,
            today=now.date(),
        )

    def describe(self, now: datetime) -> str:
        return say(f"{self.kind}.entry", when=self.when(now), text=self.text, name=self.name)

    def named(self, now: datetime) -> str:
        return say(f"{self.kind}.named", entry=self.describe(now))

    def rings_on(self, day: date) -> bool:
        repeat = self.repeat
        return repeat.falls_on(self.local, day) and day not in self.skipped if repeat else day == self.local.date()

    def following(self, now: datetime) -> Self | None:
        """At its first time that is still to come. None if there is none."""
        repeat = self.repeat
        at = repeat.after(self.local, now) if repeat else None
        while repeat and at and at.date() in self.skipped:
            at = repeat.after(at, datetime.combine(at.date(), datetime.max.time()))
        if not at or at.year not in YEARS:
            return None
        return replace(self, at=at, skipped=tuple(day for day in self.skipped if day >= now.date()))

    def without(self, day: date, now: datetime) -> Self | None:
        return replace(self, skipped=tuple(sorted({*self.skipped, day}))).following(now)


def weekly_rule(days: list[int]) -> str:
    if not days:
        return ""
    return str(Repeat("day") if set(days) == set(range(7)) else Repeat("week", weekdays=tuple(sorted(set(days)))))


class _Format(TimedFormat[Entry]):
    def rows(self, content: Content) -> list[Row]:
        return list(map(_with_a_rule, super().rows(content)))


def _with_a_rule(row: Row) -> Row:
    """Version 1 has `days`."""
    try:
        return row | {"rule": weekly_rule(row["days"])} if "days" in row else row
    except (ValueError, TypeError):
        return None


ALARMS = kept(_Format("alarms", Entry, version=2, field="entries"))


def in_order(state: State) -> list[Entry]:
    return sorted(state.read(ALARMS), key=lambda entry: entry.due_at)


def due(state: State) -> list[tuple[Alarm, Entry]]:
    return [(_alarm(entry, state), entry) for entry in state.read(ALARMS) if entry.due_at <= state.time]


def _alarm(entry: Entry, state: State) -> Alarm:
    late_s = state.time - entry.due_at
    reply = "missed.any" if late_s > LATE_AFTER_S else f"{entry.kind}.done"
    words = say(reply, kind=entry.kind, at=entry.local, text=entry.text, name=entry.name, now=state.now)
    return Alarm(f"{entry.key} {entry.at}", words, "alarm", {"text": entry.text}, where_set(entry.key), late_s)
