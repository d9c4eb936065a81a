"""Where a chunk may not end, because the next word may change how its last words are read.

Each wait delays speech by a word, so common words such as "of" and "is" wait only after a word that needs them.
"""

import re

from stages.text.en.aloud import abbreviations, arithmetic, codes, dates, measures, money, roman
from stages.text.en.aloud.numbers import SCALE_WORD

_OPENING = "(\"'“‘"
_CLOSING = "\"'”’)"
_INITIALS = re.compile(r"[A-Z]\.|(?:[A-Za-z]\.){2,}|\d[\d:.]*[ap]\.m\.")
_SIGNS = {*arithmetic.OPERATORS, *arithmetic.COMPARISONS, *money.CURRENCIES, *"/-–—&√π№"}
_CALENDAR = {*dates.MONTHS, *dates.SHORT_MONTHS, *dates.WEEKDAYS, "noon"}
_BEFORE_A_NUMERAL = {*roman.RULERS, *roman.TITLES, *roman.COUNTED}
_BEFORE_LINKED_DIGITS = {*codes.CODE_WORDS, *measures.SCORE_WORDS, "number", "year", "answer", "total"}
_BEFORE_DIGITS = {*_BEFORE_LINKED_DIGITS, *codes.NUMBERED_THINGS, *codes.CALL_WORDS, *dates.BEFORE_A_YEAR}
_BEFORE_A_STREET = "on at onto along N. S. E. W.".split()
_LEADS_ON = {*codes.STATES, *_SIGNS, *_CALENDAR, *_BEFORE_A_NUMERAL, "Apt", "per", "degrees", "equals"}
_UNIT = rf"{measures.UNIT}(?:/\S+)?"
_CONTINUES_AN_AMOUNT = re.compile(rf"{_UNIT}|{SCALE_WORD}|[AaPp][Mm]|sq|cu|fl|of|to|and|or|through|is|makes|[A-Z]\w*")
_DOTTED_IN_AN_AMOUNT = re.compile(r"(?:sq|cu|fl|ft|oz|lbs?|tsp|[Tt]bsp)\.")
_VARIABLE = re.compile(r"[b-z]")


def _has_number(word: str) -> bool:
    return any(map(str.isnumeric, word))


def _dot_may_not_end_sentence(last: str, before: str) -> bool:
    if last == "No.":
        return bool(before)
    if last in abbreviations.ABBREVIATIONS or last in abbreviations.BEFORE_A_NUMBER:
        return True
    return bool(_INITIALS.fullmatch(last) or _DOTTED_IN_AN_AMOUNT.fullmatch(last))


def _continues_a_name(last: str, before: str) -> bool:
    """It may be a ruler's name or a street's."""
    return last.istitle() and (before in _BEFORE_A_NUMERAL or before in _BEFORE_A_STREET)


def _awaits_a_code(words: list[str]) -> bool:
    return any(word.lower() in codes.DISTANT_CODE_WORDS for word in words[-codes.DISTANCE_WORDS - 1 :])


def needs_next_word(words: list[str]) -> bool:
    last = words[-1].lstrip(_OPENING)
    before = words[-2].lstrip(_OPENING) if len(words) > 1 else ""
    if _dot_may_not_end_sentence(last, before):
        return True
    if last.rstrip(_CLOSING).endswith((".", "?", "!")):
        return False
    if _has_number(last) or last in _LEADS_ON or _VARIABLE.fullmatch(last):
        return True
    if last.lower().rstrip(":") in _BEFORE_DIGITS:
        return True
    if last in (*codes.LINKS, "of") and before.lower() in _BEFORE_LINKED_DIGITS:
        return True
    if _has_number(before) and _CONTINUES_AN_AMOUNT.fullmatch(last):
        return True
    return _continues_a_name(last, before) or _awaits_a_code(words)
