"""Days, by their date, their name or their distance from today."""

import calendar
import functools
import re
from collections.abc import Callable
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_MONTHS = "january february march april may june july august september october november december".split()
_SHORT_MONTHS = [month[:3] for month in _MONTHS]
_MONTH = rf"({'|'.join(_MONTHS)}|{'|'.join(_SHORT_MONTHS)}|sept)\b"
_DAY = r"(?:the )?(\d{1,2}|first|(?:20 )?second)(?:st|nd|rd|th)?\b(?![:.]| [ap]m)"
_YEAR = r"(?: (\d{4})\b)?"
_ORDINALS = {"first": "1", "second": "2", "20 second": "22"}
_NEAR = {"the day after tomorrow": 2, "the day before yesterday": -2, "tomorrow": 1, "yesterday": -1, "today": 0}
_SPAN = r"(\d+|an?|one) (day|week|month|year)s?"
_YEARS_AHEAD = 9  # enough to reach the next 29th of February
_POSSESSIVES_AND_DOTS = re.compile(r"'?s\b|\.")
_NOT_PART_OF_A_NAME = ("the", "day", "sunday", "next", "it", "is", "i")


def find(text: str, today: date) -> tuple[date, str] | None:
    """The day that `text` names, and the rest of the text. With no year, it is the next such day."""
    for pattern, read in _FORMS:
        if found := re.search(rf"\b(?:on |for )?(?:{pattern})", text):
            try:
                day = read(today, *found.groups())
            except (ValueError, OverflowError):  # such as the 31st of April
                return None
            rest = f"{text[: found.start()]} {text[found.end() :]}"
            return day, " ".join(rest.split())
    return None


def _dated(today: date, month: str, day: str, year: str | None) -> date:
    month_number = _SHORT_MONTHS.index(month[:3]) + 1
    day_number = int(_ORDINALS.get(day, day))
    if year:
        return date(int(year), month_number, day_number)
    candidates = (
        date(coming_year, month_number, day_number)
        for coming_year in range(today.year, today.year + _YEARS_AHEAD)
        if day_number <= calendar.monthrange(coming_year, month_number)[1]
    )
    return min(candidate for candidate in candidates if candidate >= today)


def _weekday(today: date, which: str | None, name: str) -> date:
    ahead = (WEEKDAYS.index(name) - today.weekday()) % 7
    if ahead == 0 and which == "next":
        ahead = 7
    return today + timedelta(ahead)


def _away(today: date, count: str, unit: str, direction: int = 1) -> date:
    amount = direction * (int(count) if count.isdigit() else 1)
    step = {
        "day": relativedelta(days=1),
        "week": relativedelta(weeks=1),
        "month": relativedelta(months=1),
        "year": relativedelta(years=1),
    }[unit]
    day: date = today + step * amount
    return day


# Each function is given today's date, and then the groups of its pattern.
_FORMS: list[tuple[str, Callable[..., date]]] = [
    (rf"{_MONTH} {_DAY}{_YEAR}", _dated),
    (rf"{_DAY} (?:of )?{_MONTH}{_YEAR}", lambda today, day, month, year: _dated(today, month, day, year)),
    (rf"{_SPAN} ago\b", lambda today, count, unit: _away(today, count, unit, -1)),
    (rf"{_SPAN} from (?:now|today)\b", _away),
    (rf"in {_SPAN}\b(?: time)?", _away),
    (rf"(?:(next|this) )?({'|'.join(WEEKDAYS)})\b", _weekday),
    (rf"({'|'.join(_NEAR)})(?:'s)?\b", lambda today, name: today + timedelta(_NEAR[name])),
]


def _plain(name: str) -> str:
    """A holiday's name, without what varies between ways of saying it."""
    name = name.lower().replace("saint", "st").replace("xmas", "christmas")
    words = _POSSESSIVES_AND_DOTS.sub("", name).split()
    return " ".join(word for word in words if word not in _NOT_PART_OF_A_NAME)


@functools.lru_cache(1)
def _holidays(year: int) -> list[tuple[date, str]]:
    import holidays

    years = (year, year + 1)
    american = holidays.country_holidays("US", years=years, observed=False, categories=("public", "unofficial"))
    british = holidays.country_holidays("GB", years=years, observed=False)
    return sorted((day, name) for known in (american, british) for day in known for name in known.get_list(day))


def holiday(text: str, today: date) -> tuple[date, str] | None:
    """The next holiday of exactly this name."""
    wanted = _plain(text)
    for day, name in _holidays(today.year):
        if day >= today and _plain(name) == wanted:
            return day, name
    return None
