"""Write times, money, dates, units and abbreviations as an English speaker says them."""

import re
from collections.abc import Callable

from num2words import num2words

MONTHS = "January February March April May June July August September October November December".split()
ABBREVIATIONS = {
    "Dr.": "Doctor", "Mr.": "Mister", "Mrs.": "Missus", "Ms.": "Miz", "Prof.": "Professor", "Mt.": "Mount",
    "Jr.": "Junior", "Sr.": "Senior", "Ave.": "Avenue", "Rd.": "Road", "Inc.": "Incorporated", "Ltd.": "Limited",
    "e.g.": "for example", "i.e.": "that is", "etc.": "et cetera", "vs.": "versus", "approx.": "approximately",
    "St.": "Street", **{f"{month[:3]}.": month for month in MONTHS if len(month) > 3}, "Sept.": "September",
}  # fmt: skip
_UNITS = {
    "km/h": "kilometer per hour", "kph": "kilometer per hour", "mph": "mile per hour", "m/s": "meter per second",
    "km": "kilometer", "cm": "centimeter", "mm": "millimeter", "m": "meter", "mi": "mile", "ft": "foot",
    "kg": "kilogram", "mg": "milligram", "g": "gram", "lbs": "pound", "lb": "pound", "oz": "ounce",
    "ml": "milliliter", "mL": "milliliter", "L": "liter", "tsp": "teaspoon", "tbsp": "tablespoon",
    "°C": "degree Celsius", "°F": "degree Fahrenheit", "°": "degree", "kWh": "kilowatt-hour", "kW": "kilowatt",
    "GB": "gigabyte", "MB": "megabyte", "TB": "terabyte", "GHz": "gigahertz", "MHz": "megahertz", "Hz": "hertz",
    "hrs": "hour", "hr": "hour", "h": "hour", "mins": "minute", "min": "minute", "sec": "second", "ms": "millisecond",
}  # fmt: skip
_MONEY = {"$": ("dollar", "cent"), "€": ("euro", "cent"), "£": ("pound", "penny"), "¥": ("yen", "sen")}
_PLURALS = {"foot": "feet", "penny": "pence", "yen": "yen", "sen": "sen"}
_SCALES = {"k": "thousand", "K": "thousand", "M": "million", "B": "billion", "bn": "billion"}
_OPERATORS = {"*": "times", "×": "times", "+": "plus", "=": "equals", "÷": "divided by", "/": "divided by",
              "-": "minus", "<": "is less than", ">": "is more than", "^": "to the power of"}  # fmt: skip
_FRACTIONS = {"1/2": "one half", "1/3": "one third", "2/3": "two thirds", "1/4": "one quarter", "3/4": "three quarters"}
_NUMBER = r"\d{1,3}(?:,\d{3}){1,4}(?:\.\d+)?|\d{1,15}(?:\.\d+)?"
_MONTH = "|".join(MONTHS)
_INITIALS = re.compile(r"(?:[A-Z]\.|(?:[A-Za-z]\.){2,}|\d[\d:]*[ap]\.m\.)")
_LEADS_ON = {*MONTHS, *"×+=÷/<>^-$€£¥&", "per", "degrees", "in", "In", "since", "year", "until"}


def _either(options: dict[str, str]) -> str:
    return "|".join(map(re.escape, sorted(options, key=len, reverse=True)))


def _say(number: str | int, form: str = "cardinal") -> str:
    whole, _, decimals = str(number).replace(",", "").partition(".")
    said = str(num2words(int(whole), to=form)).replace(",", "")
    return " ".join([said, "point", *map(_say, decimals)]) if decimals else said


def _counted(number: str, unit: str) -> str:
    noun, *rest = unit.split()
    plural = _PLURALS.get(noun, noun if noun.endswith("hertz") else f"{noun}s")
    return " ".join([_say(number), noun if number == "1" else plural, *rest])


def _money(symbol: str, amount: str, scale: str | None = None) -> str:
    major, minor = _MONEY[symbol]
    whole, _, cents = amount.partition(".")
    if scale:
        return f"{_say(amount)} {_SCALES.get(scale, scale.strip())} {_PLURALS.get(major, f'{major}s')}"
    if len(cents) != 2:
        return _counted(amount, major)
    parts = [_counted(whole, major)] if whole != "0" or cents == "00" else []
    return " and ".join(parts + ([_counted(str(int(cents)), minor)] if int(cents) else []))


def _time(hour: str, minute: str | None, half: str | None) -> str:
    minutes = int(minute or 0)
    on_the_hour = "" if half else "o'clock" if 0 < int(hour) <= 12 else "hundred"
    past = on_the_hour if not minutes else f"oh {_say(minutes)}" if minutes < 10 else _say(minutes)
    return " ".join(filter(None, [_say(hour), past, half and f"{half.upper()}M"]))


def _date(month: str, day: str, year: str | None) -> str:
    return f"{month} {_say(day, 'ordinal')}" + (f", {_say(year, 'year')}" if year else "")


_RULES: list[tuple[str, Callable[..., str]]] = [
    (r"\bSt\.(?= [A-Z])", lambda: "Saint"),
    (r"\bNo\.(?= ?\d)|#(?=\d)", lambda: "number "),
    (rf"(?<![\w.])({_either(ABBREVIATIONS)})", ABBREVIATIONS.__getitem__),
    (r"\b(\d{4})-(0[1-9]|1[0-2])-([0-3]\d)\b", lambda year, month, day: _date(MONTHS[int(month) - 1], day, year)),
    (r"\b(0?[1-9]|1[0-2])/([0-3]?\d)/(\d{4})\b", lambda month, day, year: _date(MONTHS[int(month) - 1], day, year)),
    (rf"\b({_MONTH}) ([0-3]?\d)(?:st|nd|rd|th)?\b(?:,? (\d{{4}})\b)?", _date),
    (rf"\b(?:the )?([0-3]?\d)(?:st|nd|rd|th)?(?: of)? ({_MONTH})\b", lambda d, m: f"the {_say(d, 'ordinal')} of {m}"),
    (r"\b([01]?\d)(?::([0-5]\d))? ?([AaPp])(?:\.[Mm]\.?|[Mm]\b)", _time),
    (r"\b([0-2]?\d):([0-5]\d)\b(?!:\d)", lambda hour, minute: _time(hour, minute, None)),
    (r"(?<![\w.)])[-−](?=[$€£¥]?\d)", lambda: "minus "),
    (r"(?<![\d-])(\d+)[-–](?=[$€£]?\d+(?![\d-]))", lambda start: f"{start} to "),
    (rf"([$€£¥]) ?({_NUMBER})( (?:thousand|[mb]illion|trillion)\b|(?:bn|[kKMB])\b)?", _money),
    (rf"({_NUMBER}) ?([€£])", lambda amount, symbol: _money(symbol, amount)),
    (r"(?<=\d) ?%", lambda: " percent"),
    (rf"(?<![\w.])({_NUMBER}) ?({_either(_UNITS)})(?![\w'])", lambda number, unit: _counted(number, _UNITS[unit])),
    (rf"(?<![\d/])({_either(_FRACTIONS)})(?![\d/])", _FRACTIONS.__getitem__),
    (r"(?<=[\w)]) ([*×+=÷<>^]) (?=[\w(])", lambda sign: f" {_OPERATORS[sign]} "),
    (r"(?<=\d)(?:([*×+=÷^])| ([-/]) )(?=\d)", lambda tight, spaced: f" {_OPERATORS[tight or spaced]} "),
    (r"\b(\d{1,6})(?:st|nd|rd|th)\b", lambda number: _say(number, "ordinal")),
    (r"\b(1[1-9]\d0|20\d0)s\b", lambda decade: re.sub("ys$", "ies", f"{_say(decade, 'year')}s")),
    (rf"\b((?:[Ii]n|[Ss]ince|year|until|{_MONTH}),? )(1[1-9]\d\d|20\d\d)\b", lambda w, year: w + _say(year, "year")),
    (r" ?& ?", lambda: " and "),
]


def needs_next_word(words: list[str]) -> bool:
    """What follows a number may be its unit, what follows a month its day, and so on."""
    last = words[-1].lstrip("(\"'“")
    if last in ABBREVIATIONS or _INITIALS.fullmatch(last) or (last == "No." and len(words) > 1):
        return True
    ends_sentence = last.rstrip("\"'”’)").endswith((".", "?", "!"))
    return not ends_sentence and (last in _LEADS_ON or any(map(str.isdigit, last)))


def spoken(text: str) -> str:
    """Plain numbers stay digits, which the voice reads well."""
    for pattern, say in _RULES:
        text = re.sub(pattern, lambda match, say=say: say(*match.groups()), text)  # type: ignore[misc]
    return " ".join(text.split())
