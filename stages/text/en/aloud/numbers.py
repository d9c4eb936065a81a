"""Numbers as words, and the patterns for numbers that the other files share."""

import re

from num2words import num2words

NUMBER = r"(?:\d{1,3}(?:,\d{3}){1,4}(?:\.\d{1,15})?|\d{1,15}(?:\.\d{1,15})?)"
START = r"(?<![\w.])(?<!\d[,:/])"  # not in the middle of a word or of a longer number
END = r"(?!\w|[.,:/]\d)"
DASH = r" ?[-–—] ?"
SCALE_WORD = r"(?i:thousand|million|billion|trillion)"

_DIGIT_NAMES = "zero one two three four five six seven eight nine".split()
_PARTS = {2: ("half", "halves"), 4: ("quarter", "quarters")}


def _words(number: str | int, form: str) -> str:
    return str(num2words(int(number), to=form)).replace(",", "")


def value(number: str) -> float:
    return float(number.replace(",", ""))


def digits(text: str) -> str:
    """Each digit by itself. Anything else is dropped."""
    return " ".join(_DIGIT_NAMES[int(digit)] for digit in re.findall(r"\d", text))


def cardinal(number: str | int) -> str:
    whole, _, decimals = str(number).replace(",", "").partition(".")
    said = _words(whole, "cardinal")
    return f"{said} point {digits(decimals)}" if decimals else said


def ordinal(number: str | int) -> str:
    return _words(str(number).replace(",", ""), "ordinal")


def year(number: str | int) -> str:
    return _words(number, "year")


def two_digits(number: str) -> str:
    """As the minutes of a time are said: "oh five", "forty"."""
    return f"oh {cardinal(number)}" if int(number) < 10 else cardinal(number)


def is_common_fraction(top: str, bottom: str) -> bool:
    """People say it with an ordinal, as in "three eighths"."""
    is_common_part = int(bottom) <= 20 or int(bottom) in (32, 64, 100, 1000)
    return 0 < int(top) < int(bottom) and is_common_part


def fraction(top: str, bottom: str) -> str:
    part = ordinal(bottom).removeprefix("one ")
    one, many = _PARTS.get(int(bottom), (part, f"{part}s"))
    return f"{cardinal(top)} {one if int(top) == 1 else many}"


def with_article(noun: str) -> str:
    starts_with_vowel = noun.startswith(("a", "e", "i", "o", "hour"))
    return f"an {noun}" if starts_with_vowel else f"a {noun}"


def mixed_number(whole: str, top: str, bottom: str) -> str:
    part = fraction(top, bottom)
    if int(top) == 1:
        part = with_article(part.removeprefix("one "))
    return f"{cardinal(whole)} and {part}"
