"""Sums, comparisons and ranges, which share their signs: a dash may be "minus" or "to"."""

import re

from stages.text.en.aloud import numbers
from stages.text.en.aloud.measures import UNIT
from stages.text.en.aloud.numbers import DASH, END, NUMBER, SCALE_WORD, START
from stages.text.en.aloud.rules import Rule, either

OPERATORS = {
    "*": "times", "×": "times", "·": "times", "÷": "divided by", "+": "plus", "−": "minus", "=": "equals",
    "==": "equals", "≠": "is not equal to", "!=": "is not equal to", "±": "plus or minus", "+/-": "plus or minus",
    "^": "to the power of", "→": "to", "->": "to",
}  # fmt: skip
COMPARISONS = {
    "<": "less than", ">": "more than", "≤": "at most", "<=": "at most", "≥": "at least", ">=": "at least",
    "≈": "about",
}  # fmt: skip
_POWERS = {"2": "squared", "3": "cubed"}
_FROM_SUPERSCRIPT = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")

_TERM = rf"\(?-?(?:{NUMBER}[a-z]?|[a-z]\b)\)?"
_SUM = rf"{_TERM}(?: ?[-−–+*×x÷/^] ?{_TERM}){{1,12}}"
_RESULT_FOLLOWS = r"(?= ?[=≈]| (?:is|equals|makes) -?\d)"
_SIGNED = r"[-−]?[$€£¥]?"
_SLASH = re.compile(r"(\d{0,15})( ?/ ?)(\d{0,15})")
_LEFT_SIDE = r"(?:(?<=[\d)])|(?<=\b[b-zπ]))"  # a number, a bracket or a variable


def _slash(top: str, slash: str, bottom: str) -> str:
    if top and bottom and slash == "/" and numbers.is_common_fraction(top, bottom):
        return f"{top}/{bottom}"
    return f"{top} ÷ {bottom}"


def _left_of_equation(written: str) -> str:
    """Before a result, a dash subtracts, an "x" between numbers multiplies, and a slash divides."""
    written = re.sub(r"(?<=[\w)]) ?[-–] ?", " − ", written)
    written = re.sub(r"(?<=\d) ?x ?(?=\d)", " × ", written)
    return _SLASH.sub(lambda match: _slash(*match.groups()), written)


def _spaced_dash(first: str, second: str) -> str:
    link = "to" if numbers.value(first) < numbers.value(second) else "minus"
    return f"{first} {link} "


def _power(exponent: str) -> str:
    exponent = exponent.translate(_FROM_SUPERSCRIPT)
    return " " + _POWERS.get(exponent, f"to the power of {exponent.replace('-', 'minus ')}")


# Before money and units are written out, while their digits still show where each amount is.
RANGE_RULES = [
    Rule(rf"(?<![\w.])({_SUM}){_RESULT_FOLLOWS}", _left_of_equation),
    Rule(rf"{START}([$€£]{NUMBER}) ?- ?(?=[$€£]?{NUMBER}{_RESULT_FOLLOWS})", r"\1 − "),
    Rule(rf"(?<=\d) ?%{DASH}(?={_SIGNED}{NUMBER} ?%)", " to "),
    Rule(rf"(?<=\d)( ?{UNIT}){DASH}(?={_SIGNED}\d)", r"\1 to "),
    Rule(rf"(?<=\d)(st|nd|rd|th){DASH}(?=\d)", r"\1 to "),
    Rule(rf"{START}(?<![$€£¥])({NUMBER}) - (?=({NUMBER}))", _spaced_dash),
    Rule(rf"{START}(?<![$€£¥])({NUMBER}(?:/\d+)?(?:[kKM]| {SCALE_WORD})?)(?:-| ?[–—] ?)(?={_SIGNED}\d)", r"\1 to "),
    Rule(rf"{START}({NUMBER}):(?={NUMBER}{END})", r"\1 to "),  # a ratio
    Rule(r"(?<![\w.)%/])[-−–](?=[$€£¥]?\d)", "minus "),
    Rule(rf"(?<=\d)( ?{UNIT})? ?x ?(?=\d)", r"\1 by "),
    Rule(rf"{START}({NUMBER})[x×](?= [a-z]{{2}}|[.,]|$)(?! minus)", r"\1 times"),
    Rule(
        rf"{_LEFT_SIDE} ?({either(COMPARISONS)})(?!=)(?: |(?=[\w$€£]))(?<!\d ≈)",
        lambda sign: f" is {COMPARISONS[sign]} ",
    ),
    Rule(rf"(?<!-)({either(COMPARISONS)}) ?(?=[\w$€£¥(])", lambda sign: f" {COMPARISONS[sign]} "),
]
# After units, which have their own powers and slashes.
RULES = [
    Rule(r"(?<=[\w)])(⁻?[⁰¹²³⁴-⁹]+)", _power),
    Rule(rf" ?\^ ?(-?\d+){END}", _power),
    Rule(r"√ ?", " the square root of "),
    Rule(r"π", " pi"),
    Rule(r"(?<=[\d)]) / (?=[\d(])|(?<=\))/|/(?=\()|(?<=\d)/(?=\d)", " divided by "),
    Rule(r"(?<=\b[a-z])/(?=\d)|(?<=\d)/(?=[a-z]\b)|(?<=\b[a-z])/(?=[a-z]\b)", " over "),
    Rule(r"(?<=\b[b-z]) - (?=\d|[b-z]\b)", " minus "),
    Rule(r"(?<=\d)\+(?= [a-z]{2}|[.,]|$)", " or more"),
    Rule(rf" ?({either(OPERATORS)}) ?", lambda sign: f" {OPERATORS[sign]} "),
]
