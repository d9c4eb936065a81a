"""Lengths of time, however they are said."""

import re
from typing import NamedTuple

UNIT_S = {
    **dict.fromkeys(["second", "sec", "s"], 1),
    **dict.fromkeys(["minute", "min", "m"], 60),
    **dict.fromkeys(["hour", "hr", "h"], 3600),
    "day": 86_400,
    "week": 604_800,
}
_SHARES = {"half": 1 / 2, "halve": 1 / 2, "quarter": 1 / 4, "third": 1 / 3, "3rd": 1 / 3}
_UNIT = rf"({'|'.join(UNIT_S)})s?\b"
_COUNT = r"\d+(?:\.\d+)?"
_FRACTION = rf"(?:(?:an?|one|(\d)) )?(?:({'|'.join(_SHARES)})s?|(\d)/([1-9]\d?))\b"
_PART = rf"({_COUNT}) (?:more |extra |fewer |less )?{_UNIT}"
_REST = r"(?: (?:and )?([1-5]?\d)\b(?![.:/]| ?(?:[ap]m|percent|oclock)))?"  # "an hour twenty"
PATTERN = rf"(?<![\w.:/]){_PART}(?: (?:, )?(?:and )?{_PART})*{_REST}"
_A_COUPLE = re.compile(r"\ba couple (?:of )?")
_OF_A = r"(?: of)?(?: an?)?"
_NOT_AN_ORDINAL = r"(?!second (?:\w+ )?(?:timer|alarm|one))"  # "a second timer" is another timer


class Found(NamedTuple):
    seconds: int
    start: int
    end: int


def _share(count: str | None, name: str | None, above: str | None, below: str | None) -> float:
    """The value of the four groups of `_FRACTION`: "3 quarters", or "1 3/4"."""
    if name:
        return int(count or 1) * _SHARES[name]
    return int(count or 0) + int(above or 0) / int(below or 1)


def with_decimals(text: str, units: str = _UNIT) -> str:
    """Amounts before these units become plain numbers: "half an hour" is "0.5 hour"."""
    text = _A_COUPLE.sub("2 ", text)
    text = re.sub(rf"\b(\d+|one) and {_FRACTION}{_OF_A}(?= {units})", _whole_and_fraction, text)
    text = re.sub(rf"\b(?<!and a ){_FRACTION}{_OF_A}(?= {units})", _fraction_alone, text)
    article = rf"\b(?:an?|one|(another))(?= (?:more |extra )?{_NOT_AN_ORDINAL}{units})"  # "an hour"
    text = re.sub(article, r"\1 1", text)
    text = " ".join(text.split())
    return re.sub(rf"\b(\d+) ({units}) and {_FRACTION}", _fraction_after_unit, text)


def _whole_and_fraction(found: re.Match[str]) -> str:
    """As in "2 and a half hours"."""
    whole = 1 if found[1] == "one" else int(found[1])
    return f"{whole + _share(*found.groups()[1:5]):g}"


def _fraction_alone(found: re.Match[str]) -> str:
    """As in "half an hour"."""
    return f"{_share(*found.groups()[:4]):g}"


def _fraction_after_unit(found: re.Match[str]) -> str:
    """As in "2 hours and a half"."""
    amount = int(found[1]) + _share(*found.groups()[-4:])
    return f"{amount:g} {found[2]}"


def find(text: str) -> list[Found]:
    """`text` has been through `with_decimals`."""
    return [Found(_seconds(found), *found.span()) for found in re.finditer(PATTERN, text)]


def _seconds(found: re.Match[str]) -> int:
    parts = [(float(count), UNIT_S[unit]) for count, unit in re.findall(_PART, found[0])]
    last_unit_s = parts[-1][1]
    rest_s = int(found.groups()[-1] or 0) * last_unit_s / 60
    return round(sum(count * unit_s for count, unit_s in parts) + rest_s)


def in_seconds(text: str) -> str:
    """Each duration rewritten as, say, "5400 seconds"."""
    return re.sub(PATTERN, lambda found: f"{_seconds(found)} seconds", with_decimals(text))


def amount_in(text: str, unit: str) -> float | None:
    """The first duration in `text`, if `unit` names a unit of time."""
    unit_s = UNIT_S.get(unit.rpartition("_")[2].removesuffix("s"))
    found = find(with_decimals(text))
    return found[0].seconds / unit_s if unit_s and found else None
