"""Dates and years, and ranges of them."""

import re

from stages.text.en.aloud import numbers
from stages.text.en.aloud.measures import UNIT
from stages.text.en.aloud.numbers import DASH, END, START
from stages.text.en.aloud.rules import Rule, either, phrase

MONTHS = "January February March April May June July August September October November December".split()
WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
SHORT_MONTHS = {month[:3]: month for month in MONTHS if month != "May"} | {"Sept": "September"}
_SHORT_WEEKDAYS = {day[:3]: day for day in WEEKDAYS} | {"Tues": "Tuesday", "Thur": "Thursday", "Thurs": "Thursday"}
_FULL_NAMES = SHORT_MONTHS | _SHORT_WEEKDAYS
BEFORE_A_YEAR = "in since year until".split()
_BEFORE_A_COUNT = "is equals makes plus minus times about over under only than number".split()

_MONTH = either(MONTHS)
_SHORT_MONTH = either(SHORT_MONTHS)
_NAME = either([*MONTHS, *WEEKDAYS, *_FULL_NAMES])
_DAY_NUMBER = r"(?:3[01]|[12]\d|0?[1-9])"
_DAY = rf"({_DAY_NUMBER})(?:st|nd|rd|th)?"
_YEAR = r"(?:1\d{3}|20\d\d|2100)"
_AND_YEAR = rf"(?:,? ({_YEAR}){END})?"
_THROUGH = rf"(?:{DASH}| (to|through|and|or) )"
_NO_TIME_OR_UNIT = rf"(?! ?(?:[AaPp]\.?[Mm]\b|%|{UNIT}))"
_ERA = r"(?:BCE?|AD|CE|B\.C\.|A\.D\.)(?!\w)"
_PLURAL_NOUN = r"(?:people|men|women|children|feet|[a-z]{2,}[^\Wsuia]s)\b"
_YEAR_LEAD = rf"\b(?i:{either(BEFORE_A_YEAR)}|year is|year was|{_MONTH}),? "
_COUNT_LEAD = rf"(?:\b(?:{either(_BEFORE_A_COUNT)}|divided by|power of|total of)|[Tt]hat['’]s) "
_COUNTS_SOMETHING = rf"(?: ?(?:%|{UNIT})| (?:{_PLURAL_NOUN}|plus|minus|divided|percent|square|to \w+ thousand))"


def _full(name: str) -> str:
    return _FULL_NAMES.get(name, name)


def month_first(month: str, day: str, year: str | None = None) -> str:
    said = f"{month} {numbers.ordinal(day)}"
    return f"{said}, {numbers.year(year)}" if year else said


def _day_first(day: str, month: str, year: str | None) -> str:
    return phrase("the", numbers.ordinal(day), "of", month, year and numbers.year(year))


def _month_first_range(month: str, first: str, link: str | None, last: str, year: str | None) -> str:
    return month_first(phrase(month_first(month, first), link or "to"), last, year)


def _day_first_range(first: str, link: str | None, last: str, month: str, year: str | None) -> str:
    return phrase("the", numbers.ordinal(first), link or "to", _day_first(last, month, year))


def _year_first(year: str, month: str, day: str) -> str:
    return month_first(MONTHS[int(month) - 1], day, year)


def _year_last(first: str, separator: str, second: str, year: str) -> str | None:
    """Month first, unless the first number is too large for a month or the date has dots."""
    if len(year) == 2:
        if separator != "/":
            return None
        year = f"20{year}" if int(year) < 50 else f"19{year}"
    is_day_first = int(first) > 12 or (separator == "." and int(second) <= 12)
    if not is_day_first:
        return month_first(MONTHS[int(first) - 1], second, year)
    return _day_first(first, MONTHS[int(second) - 1], year) if int(second) <= 12 else None


def _years(first: str, link: str | None, last: str) -> str | None:
    if len(last) == 4:
        return phrase(numbers.year(first), link or "to", numbers.year(last))
    return None if link else f"{numbers.year(first)} to {numbers.two_digits(last)}"


def _decade(number: str) -> str:
    return re.sub("ys$", "ies", f"{numbers.year(number)}s")


def _year_unless_count(lead: str | None, year: str) -> str | None:
    return None if lead else numbers.year(year)


RULES = [
    Rule(rf"\b({_NAME})\.?{DASH}({_NAME})\b", lambda first, last: f"{_full(first)} to {_full(last)}"),
    Rule(rf"\b({_SHORT_MONTH})\b\.?(?= \d)", _full),
    Rule(rf"\b(\d\d?(?:st|nd|rd|th)?(?: of)? )({_SHORT_MONTH})\b", lambda day, month: day + _full(month)),
    Rule(rf"\b({either(_SHORT_WEEKDAYS)})\b\.?(?=,? (?:the )?(?:\S+ )?{_MONTH})", _full),
    Rule(rf"{START}(\d{{4}})[-/](0[1-9]|1[0-2])[-/]({_DAY_NUMBER}){END}", _year_first),
    Rule(rf"{START}(?<!-)({_DAY_NUMBER})([-/.])({_DAY_NUMBER})\2({_YEAR}|\d\d){END}", _year_last),
    Rule(rf"\b({_MONTH}(?: \d\d?(?:st|nd|rd|th)?)?){DASH}(?={_MONTH}|\d\d? {_MONTH})", r"\1 to "),
    Rule(rf"\b({_MONTH}) {_DAY}{_THROUGH}{_DAY}{END}{_NO_TIME_OR_UNIT}{_AND_YEAR}", _month_first_range),
    Rule(rf"{START}(?:[Tt]he )?{_DAY}{_THROUGH}{_DAY}(?: of)? ({_MONTH})\b{_AND_YEAR}", _day_first_range),
    Rule(rf"\b({_MONTH}) {_DAY}{END}{_NO_TIME_OR_UNIT}{_AND_YEAR}", month_first),
    Rule(rf"{START}(?:[Tt]he )?{_DAY}(?: of)? ({_MONTH})\b{_AND_YEAR}", _day_first),
    Rule(rf"{START}(?<![-$€£¥])({_YEAR})(?:{DASH}|/| (to) )({_YEAR}|\d\d){END}(?!-\d|{_COUNTS_SOMETHING})", _years),
    Rule(rf"{START}({_YEAR}){DASH}(?=present|now|today)", r"\1 to "),
    Rule(r"\b(1\d\d0|20\d0)['’]?s-(?=\d)", r"\1s to "),
    Rule(r"\b(1\d\d0|20\d0)['’]?s\b", _decade),
    Rule(r"(?:(?<=\bthe )|(?<=\bmid-)|['’])([2-9]0)['’]?s\b", _decade),
]
# These come last, when every number that is money, a measure or a code has been written out.
YEAR_RULES = [
    Rule(rf"{START}(\d{{3,4}})(?= {_ERA})", numbers.year),
    Rule(rf"{START}({_YEAR}) (and|or) ({_YEAR}){END}", _years),
    Rule(rf"({_YEAR_LEAD})({_YEAR}){END}", lambda lead, year: lead + numbers.year(year)),
    Rule(rf"({_COUNT_LEAD})?{START}({_YEAR}){END}(?!{_COUNTS_SOMETHING})", _year_unless_count),
]
