"""ISO 8601 timestamps, weeks and offsets from UTC, as tools and servers write them."""

from datetime import date

from stages.text.en.aloud import dates, numbers, times
from stages.text.en.aloud.numbers import END, START
from stages.text.en.aloud.rules import Rule, phrase

_WEEK_DATE = r"\d{4}-?W\d\d-?[1-7]"
_DATE = rf"(?:\d{{4}}-\d\d-\d\d|\d{{8}}(?=T)|{_WEEK_DATE})"
_SECOND = r"([0-5]\d|60)(?:[.,]\d+)?"  # 60 is a leap second; nobody says the fraction
_HOUR = r"([01]\d|2[0-4])"
_TIME = rf"{_HOUR}(?::?([0-5]\d)(?::?{_SECOND})?)?"
_OFFSET = r"[-+−](?:0\d|1[0-4])(?::?(?:00|30|45))?"
_ZONE = rf"([Zz]|{_OFFSET})"
# After a space, "09:00-10:30" is a range and "09:00 pm" is not on the 24-hour clock. Seconds show that it is ISO's.
_BEFORE_THE_TIME = r"(?:[Tt]| (?=\d\d:\d\d(?::\d\d(?!\s?[AaPp]\.?[Mm]\b)|[Z+])))"
_IS_NO_DURATION = r"(?=\d\d:\d\d(?:Z|:[\d.]+(?:Z|[-+−]\d\d:?\d\d(?!:))))"


def _day(written: str) -> str | None:
    try:
        day = date.fromisoformat(written)
    except ValueError:
        return None
    return dates.month_first(dates.MONTHS[day.month - 1], str(day.day), str(day.year))


def _offset(sign: str, hours: str, minutes: str | None) -> str:
    past = numbers.two_digits(minutes) if minutes and int(minutes) else ""
    if not (int(hours) or past):
        return ""
    return phrase("plus" if sign == "+" else "minus", numbers.cardinal(hours), past)


def _zone(written: str) -> str:
    if written.upper() == "Z":
        return "UTC"
    return phrase("UTC", _offset(written[0], written[1:3], written[3:].lstrip(":")))


def _time(hour: str, minute: str | None, second: str | None, zone: str | None) -> str:
    half = "P" if int(hour) >= 12 else "A"
    clock = times.time_with_seconds(str(int(hour) % 12 or 12), minute or "00", second or "00", half)
    if hour == "24":
        clock = "midnight"  # the one that ends the day
    return phrase(clock, zone and _zone(zone))


def _timestamp(day: str, hour: str, minute: str | None, second: str | None, zone: str | None) -> str | None:
    said = _day(day)
    return said and f"{said} at {_time(hour, minute, second, zone)}"


def _month(year: str, month: str) -> str | None:
    is_range_of_years = int(month) > int(year) % 100  # "2007-08"
    return None if is_range_of_years else f"{dates.MONTHS[int(month) - 1]} {numbers.year(year)}"


def _week(year: str, week: str) -> str:
    return f"week {numbers.cardinal(week)} of {numbers.year(year)}"


RULES = [
    Rule(rf"{START}({_DATE}(?:T[\d:.+Z-]{{2,24}})?)/(?={_DATE})", r"\1 to "),  # an interval
    Rule(rf"{START}({_DATE}){_BEFORE_THE_TIME}{_TIME}(?: ?{_ZONE})?{END}", _timestamp),
    Rule(rf"{START}(?:T(?=\d\d:)|{_IS_NO_DURATION}){_TIME}{_ZONE}?{END}", _time),
    Rule(rf"{START}({_WEEK_DATE}){END}", _day),
    Rule(rf"{START}(\d{{4}})-?W(0[1-9]|[1-4]\d|5[0-3]){END}", _week),
    Rule(rf"{START}(?<!-)(19\d\d|20\d\d)-(0[1-9]|1[0-2]){END}(?!-| ?=)", _month),
    Rule(rf"\b(UTC|GMT) ?([-+−])(\d\d?)(?::?([0-5]\d))?{END}", lambda name, *offset: phrase(name, _offset(*offset))),
]
