"""Fill in the fixed replies of `replies.toml`, which are Jinja templates."""

import functools
import tomllib
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from pathlib import Path

import jinja2

_TEXTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def listed(items: Iterable[str], conjunction: str = "and") -> str:
    *others, last = items
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def counted(count: float, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    counts = {"hour": hours, "minute": minutes, "second": seconds}
    return listed([counted(count, unit) for unit, count in counts.items() if count] or ["0 seconds"])


def clock_time(moment: datetime) -> str:
    return f"{moment.hour % 12 or 12}:{moment:%M} {'AM' if moment.hour < 12 else 'PM'}"


def whole_date(day: date) -> str:
    return f"{day:%A, %B} {day.day}, {day.year}"


_ENVIRONMENT = jinja2.Environment(undefined=jinja2.StrictUndefined)
_ENVIRONMENT.filters |= {f.__name__: f for f in (listed, counted, duration, clock_time, whole_date)}


@functools.cache
def _template(name: str) -> jinja2.Template:
    section, _, key = name.partition(".")
    return _ENVIRONMENT.from_string(_TEXTS[section][key])


def say(name: str, values: Mapping[str, object]) -> str:
    return " ".join(_template(name).render(values).split())
