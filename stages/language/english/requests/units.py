"""Conversions between units."""

import re
from collections.abc import Mapping
from typing import Any

from stages.language.english import durations
from stages.language.english.requests.common import call
from stages.language.english.units import PATTERN, unit_named
from stages.language.meaning import Clause, Reading, Situation, Topic

_AMOUNT = r"(?P<amount>-?\d+(?:\.\d+)?)"
_SOURCE = rf"(?P<source>{PATTERN})(?: of [a-z ]+?)?"
_TARGET = rf"(?P<target>{PATTERN})(?: of [a-z]+)?"
_LINKING_WORD = (
    r"is|are|there|in|to|into|expressed|converted|make|makes|up|go|goes|fit|equal|equals"
    r"|does|do|would|be|per|i|you|get|have|as"
)
_LINK = rf"(?: (?:{_LINKING_WORD}))*"
_FORMS = [
    # "convert 5 miles to km"
    re.compile(
        r"(?:^|\b(?:is|are|convert|change|turn|express|me|does|would|out|get) )"
        rf"{_AMOUNT} {_SOURCE}{_LINK} (?:in|to|into|as|what in) {_TARGET}$"
    ),
    # "how many km are in 5 miles"
    re.compile(
        r"^(?:how many|how much|(?:what is )?(?:the )?number of) "
        rf"{_TARGET}{_LINK} (?:{_AMOUNT} )?{_SOURCE}{_LINK}$"
    ),
    # "5 miles is how many km"
    re.compile(
        rf"{_AMOUNT} {_SOURCE}{_LINK}(?: what is that| that is| that)?"
        rf" (?:how many|how much in|what in|in) {_TARGET}(?: is that| is it)?$"
    ),
    re.compile(rf"^convert {_AMOUNT} from {_SOURCE} to {_TARGET}$"),
]
_FOLLOW_UPS = [
    re.compile(rf"(?:(?:what|how much) is (?:that|it) |convert (?:that|it) |that )?(?:in|to|into) {_TARGET}"),
    re.compile(rf"how many (?P<target>{PATTERN}) is (?:that|it)"),
    re.compile(rf"(?:in |for )?{_AMOUNT}(?: {_SOURCE})?"),
]
_MAY_CONVERT = re.compile(r"\b(?:in|to|into|as|many|much)\b|^\d")
_MINUS = re.compile(r"\b(?:minus|negative) (?=\d)")
_FEET_AND_INCHES = re.compile(r"\b(\d+) (?:foot|feet) (\d+)(?: inch(?:es)?)?")


def read(clause: Clause, situation: Situation) -> Reading | None:
    if not _MAY_CONVERT.search(clause.text):
        return None
    text = _with_plain_amounts(clause.text)
    for form in _FORMS:
        if found := form.search(text):
            return _conversion(found, {"amount": 1.0})
    if last := situation.just_about("units"):
        for form in _FOLLOW_UPS:
            if found := form.fullmatch(text):
                return _conversion(found, last.arguments)
    return None


def _with_plain_amounts(text: str) -> str:
    text = durations.with_decimals(text, rf"(?:{PATTERN})\b")
    text = _MINUS.sub("-", text)
    return _FEET_AND_INCHES.sub(lambda found: f"{12 * int(found[1]) + int(found[2])} inches", text)


def _conversion(found: re.Match[str], defaults: Mapping[str, Any]) -> Reading:
    arguments = dict(defaults)
    for key, said in found.groupdict().items():
        if said:
            arguments[key] = float(said) if key == "amount" else unit_named(said)
    return call("convert_units", Topic("units", arguments=arguments), **arguments)
