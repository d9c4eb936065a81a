"""How something repeats, as a recurrence rule of RFC 5545."""

import calendar
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Self

from dateutil.rrule import rrulestr

FREQUENCIES = {
    "minute": "MINUTELY",
    "hour": "HOURLY",
    "day": "DAILY",
    "week": "WEEKLY",
    "month": "MONTHLY",
    "year": "YEARLY",
}
WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
LONGEST_INTERVAL = 1000
SHORTEST_MONTH = 28
LAST = -1
_LEAP_YEAR = 2000


@dataclass(frozen=True)
class Repeat:
    """Only rules that are sure to recur soon can be made, since looking for one that never does takes seconds."""

    unit: str
    every: int = 1
    weekdays: tuple[int, ...] = ()  # Monday is 0
    nth: int = 0  # such weekday of the month
    monthday: int = 0
    month: int = 0
    until: datetime | None = None

    def __post_init__(self) -> None:
        longest_month = calendar.monthrange(_LEAP_YEAR, self.month or 1)[1]
        is_sound = (
            self.unit in FREQUENCIES
            and 1 <= self.every <= LONGEST_INTERVAL
            and set(self.weekdays) <= set(range(7))
            and LAST <= self.monthday <= longest_month
            and LAST <= self.nth <= 4
            and (not self.nth or (self.unit == "month" and len(self.weekdays) == 1))
            and (not self.monthday or (self.unit in ("month", "year") and not self.weekdays))
            and (not self.month or self.unit == "year")
            and not (self.weekdays and self.unit == "day" and self.every > 1)
        )
        if not is_sound:
            raise ValueError("no such repeat")

    @classmethod
    def parse(cls, rule: str) -> Self:
        """Raises `ValueError` for any rule that `str` would not give."""
        parts = dict(part.split("=") for part in rule.split(";"))
        units = {frequency: unit for unit, frequency in FREQUENCIES.items()}
        days = parts.get("BYDAY", "").split(",") if "BYDAY" in parts else []
        repeat = cls(
            units.get(parts.get("FREQ", ""), ""),
            int(parts.get("INTERVAL", 1)),
            tuple(WEEKDAYS.index(day[-2:]) for day in days),
            int(days[0][:-2] or 0) if days else 0,
            max(map(int, parts.get("BYMONTHDAY", "0").split(","))),
            int(parts.get("BYMONTH", 0)),
            datetime.fromisoformat(parts["UNTIL"]) if "UNTIL" in parts else None,
        )
        if set(str(repeat).split(";")) != set(rule.split(";")):
            raise ValueError("not a rule that can be kept")
        return repeat

    def __str__(self) -> str:
        """In a month that is too short for its day, it falls on the last."""
        may_lack_the_day = self.monthday > SHORTEST_MONTH and self.month in (0, 2)
        monthdays = range(SHORTEST_MONTH if may_lack_the_day else self.monthday, self.monthday + 1)
        parts = {
            "FREQ": FREQUENCIES[self.unit],
            "INTERVAL": self.every > 1 and self.every,
            "BYMONTH": self.month,
            "BYMONTHDAY": self.monthday and ",".join(map(str, monthdays)),
            "BYSETPOS": may_lack_the_day and LAST,
            "BYDAY": ",".join(f"{self.nth or ''}{WEEKDAYS[day]}" for day in self.weekdays),
            "UNTIL": self.until and f"{self.until:%Y%m%dT%H%M%S}",
        }
        return ";".join(f"{name}={value}" for name, value in parts.items() if value)

    def after(self, start: datetime, moment: datetime) -> datetime | None:
        """The first occurrence after `moment`, of a series that has one at `start`."""
        following: datetime | None = rrulestr(str(self), dtstart=start).after(moment)
        return following

    def first(self, earliest: datetime, now: datetime) -> datetime | None:
        """At the time of day of `earliest`. "Every other Tuesday" begins with the next one."""
        return replace(self, every=1).after(earliest, now)

    def falls_on(self, start: datetime, day: date) -> bool:
        midnight = datetime.combine(day, datetime.min.time())
        following: datetime | None = rrulestr(str(self), dtstart=start).after(midnight, inc=True)
        return following is not None and following.date() == day
