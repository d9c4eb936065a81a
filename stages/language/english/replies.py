"""Fill in the fixed replies of `replies.toml`, which are Jinja templates."""

import functools
import math
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from pathlib import Path

import jinja2

from stages.language.english import units
from stages.language.english.days import WEEKDAYS

MOST_NAMED = 3
_TEXTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_YOU = {
    "i": "you",
    "me": "you",
    "my": "your",
    "mine": "yours",
    "myself": "yourself",
    "i'm": "you're",
    "i've": "you've",
    "i'll": "you'll",
    "we": "you",
    "our": "your",
    "we're": "you're",
}
_I_AM = re.compile(r"\bI am\b", re.IGNORECASE)
_I_WAS = re.compile(r"\bI was\b", re.IGNORECASE)
_WORD = re.compile(r"[A-Za-z']+")
_NEAR_DAYS = {0: "today", 1: "tomorrow", -1: "yesterday"}


def listed(items: Iterable[str], conjunction: str = "and") -> str:
    *others, last = items
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def some(items: Sequence[str]) -> str:
    """A long list is cut short."""
    if len(items) <= MOST_NAMED + 1:
        return listed(items)
    return listed([*items[:MOST_NAMED], f"{len(items) - MOST_NAMED} more"])


def counted(count: float, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    counts = {"hour": hours, "minute": minutes, "second": seconds}
    return listed([counted(count, unit) for unit, count in counts.items() if count] or ["0 seconds"])


def number(value: float) -> str:
    """Two decimals, or three significant digits if those are more."""
    if abs(value) >= 1e15:
        mantissa, exponent = f"{value:.2e}".split("e")
        return f"{mantissa} times 10 to the power of {int(exponent)}"
    decimals = 2 - math.floor(math.log10(abs(value))) if 0 < abs(value) < 1 else 2
    return f"{value:.{decimals}f}".rstrip("0").removesuffix(".")


def quantity(amount: float, unit: str) -> str:
    return f"{number(amount)} {units.in_words(unit, round(amount, 2))}"


def as_you(text: str) -> str:
    """The user's own words, said back to them."""
    text = _I_WAS.sub("you were", text)
    text = _I_AM.sub("you are", text)
    return _WORD.sub(lambda word: _YOU.get(word[0].lower(), word[0]), text)


def tool_words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name.rpartition("__")[2]).lower()


def repeats(weekdays: list[int]) -> str:
    if tuple(weekdays) == tuple(range(7)):
        return "every day"
    if tuple(weekdays) == tuple(range(5)):
        return "every weekday"
    return f"every {listed(WEEKDAYS[day].title() for day in weekdays)}"


def near_day(day: date, today: date) -> str:
    ahead = (day - today).days
    if ahead in _NEAR_DAYS:
        return _NEAR_DAYS[ahead]
    if 0 < ahead < 7:
        return f"on {day:%A}"
    return f"on {day:%A, %B} {day.day}"


def clock_time(moment: datetime) -> str:
    hour = moment.hour % 12 or 12
    half = "AM" if moment.hour < 12 else "PM"
    return f"{hour}:{moment:%M} {half}"


def whole_date(day: date) -> str:
    return f"{day:%A, %B} {day.day}, {day.year}"


_FILTERS = (
    *(listed, some, counted, duration, number, quantity, as_you, tool_words),
    *(repeats, near_day, clock_time, whole_date),
)
_ENVIRONMENT = jinja2.Environment(undefined=jinja2.StrictUndefined)
_ENVIRONMENT.filters |= {function.__name__: function for function in _FILTERS}


@functools.cache
def _template(name: str) -> jinja2.Template:
    section, _, key = name.partition(".")
    return _ENVIRONMENT.from_string(_TEXTS[section][key])


def say(name: str, values: Mapping[str, object]) -> str:
    return " ".join(_template(name).render(values).split())
