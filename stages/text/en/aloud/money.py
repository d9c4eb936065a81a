"""Money, with its scale ("$5m") and its rate ("$0.15/kWh")."""

from typing import NamedTuple

from stages.text.en.aloud import measures, numbers
from stages.text.en.aloud.numbers import DASH, NUMBER, SCALE_WORD, START
from stages.text.en.aloud.rules import Rule, either, phrase


class _Currency(NamedTuple):
    one: str
    many: str
    one_cent: str = "cent"
    many_cents: str = "cents"


def _dollars(country: str = "") -> _Currency:
    return _Currency(phrase(country, "dollar"), phrase(country, "dollars"))


_EURO = _Currency("euro", "euros")
_POUND = _Currency("pound", "pounds", "penny", "pence")
_YEN = _Currency("yen", "yen", "sen", "sen")
_RUPEE = _Currency("rupee", "rupees", "paisa", "paise")
CURRENCIES = {
    "$": _dollars(), "US$": _dollars("US"), "USD": _dollars("US"),
    "C$": _dollars("Canadian"), "CA$": _dollars("Canadian"), "CAD": _dollars("Canadian"),
    "A$": _dollars("Australian"), "AU$": _dollars("Australian"), "AUD": _dollars("Australian"),
    "€": _EURO, "EUR": _EURO, "£": _POUND, "GBP": _POUND, "¥": _YEN, "JPY": _YEN, "₹": _RUPEE, "INR": _RUPEE,
    "₩": _Currency("won", "won"), "CNY": _Currency("yuan", "yuan"), "CHF": _Currency("Swiss franc", "Swiss francs"),
}  # fmt: skip
_SCALES = {
    "k": "thousand", "m": "million", "mn": "million", "mm": "million", "b": "billion", "bn": "billion",
    "t": "trillion", "tn": "trillion",
}  # fmt: skip

_CURRENCY = rf"(?<![A-Za-z]){either(CURRENCIES)}(?![A-Za-z])"
_SCALE = rf"(?: ?{SCALE_WORD}|(?i:{either(_SCALES)})| (?:bn|mn|tn|[MB]))\b"
_AMOUNT = rf"({NUMBER})({_SCALE})?(?!\d)"


def _scale(written: str) -> str:
    word = written.strip().lower()
    return _SCALES.get(word, word)


def _sum(currency: _Currency, amount: str, scale: str | None) -> str:
    if scale:
        return phrase(numbers.cardinal(amount), _scale(scale), currency.many)
    whole, _, cents = amount.partition(".")
    if len(cents) != 2:
        return phrase(numbers.cardinal(amount), currency.one if amount == "1" else currency.many)
    said_whole = _sum(currency, whole, None)
    if int(cents) == 0:
        return said_whole
    said_cents = phrase(numbers.cardinal(cents), currency.one_cent if int(cents) == 1 else currency.many_cents)
    return said_cents if whole == "0" else f"{said_whole} and {said_cents}"


def _money(sign: str, amount: str, scale: str | None, code: str | None, rate: str) -> str:
    return phrase(_sum(CURRENCIES[code or sign], amount, scale), measures.per(rate))


def _money_with_sign_last(amount: str, scale: str | None, sign: str, rate: str) -> str:
    return _money(sign, amount, scale, None, rate)


def _range(sign: str, low: str, low_scale: str | None, high: str, high_scale: str | None) -> str:
    """The currency is said once, at the end, unless the low amount has cents."""
    if "." in low and not (low_scale or high_scale):
        start = _sum(CURRENCIES[sign], low, None)
    else:
        start = phrase(numbers.cardinal(low), low_scale and _scale(low_scale))
    return f"{start} to {sign}{high}{high_scale or ''}"


def _adjective(article: str, sign: str, amount: str, scale: str | None) -> str:
    """As in "a five dollar bill"."""
    return phrase(article, numbers.cardinal(amount), scale and _scale(scale), CURRENCIES[sign].one)


RULES = [
    Rule(rf"\b([Aa]n?) ({_CURRENCY})(?!\d+\.\d\d\b){_AMOUNT}(?= (?!to |or |and |{SCALE_WORD})[a-z])", _adjective),
    Rule(rf"({_CURRENCY}) ?{_AMOUNT}(?:{DASH}|(?: to )(?=\d))[$€£¥₹₩]?{_AMOUNT}(?! ?%)", _range),
    Rule(rf"({_CURRENCY}) ?{_AMOUNT}(?: (USD|CAD|AUD|EUR|GBP)\b)?{measures.RATE}", _money),
    Rule(rf"{START}{_AMOUNT} ?({_CURRENCY}){measures.RATE}", _money_with_sign_last),
    Rule(rf"(?<=\d)¢{measures.RATE}", lambda rate: " " + phrase("cents", measures.per(rate))),
    Rule(rf"{START}(\d\d?)p\b{measures.RATE}", lambda pence, rate: phrase(pence, "pence", measures.per(rate))),
    # Without a currency, "m" is meters, "4K" a screen and "221B" a house.
    Rule(rf"{START}({NUMBER})(k|bn|M|(?<=\d\d)K|(?<=\.\d)[BK])\b", lambda number, scale: f"{number} {_scale(scale)}"),
]
