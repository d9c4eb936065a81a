"""Times of day, ranges of them, and durations."""

from stages.text.en.aloud import numbers
from stages.text.en.aloud.abbreviations import SENTENCE_FOLLOWS
from stages.text.en.aloud.numbers import DASH, END, START
from stages.text.en.aloud.rules import Rule, phrase

_HOUR = r"(?:2[0-4]|[01]?\d)"
_SIXTY = r"[0-5]\d"
_HALF = rf" ?([AaPp])(?:\.[Mm]\b(?:\.(?!{SENTENCE_FOLLOWS}))?|[Mm]\b)"
_ANY_HALF = r" ?[AaPp]\.?[Mm]\b\.?"
_CLOCK = rf"(?:{_HOUR}(?:[:.]{_SIXTY})?{_ANY_HALF}|{_HOUR}:{_SIXTY}|noon|midnight)"


def _time(hour: str, minute: str | None, half: str | None = None) -> str:
    if minute and int(minute):
        past = numbers.two_digits(minute)
    elif half:
        past = ""
    elif int(hour) in (0, 24):
        return "midnight"
    else:
        past = "o'clock" if int(hour) <= 12 else "hundred"
    return phrase(numbers.cardinal(hour), past, half and f"{half.upper()}M")


def _count(number: str | None, unit: str) -> str:
    if not number or numbers.value(number) == 0:
        return ""
    whole, point, decimals = number.partition(".")
    said = numbers.cardinal(f"{int(whole)}{point}{decimals}")
    return f"{said} {unit}" if said == "one" else f"{said} {unit}s"


def _duration(hours: str | None, minutes: str | None, seconds: str | None) -> str:
    return phrase(_count(hours, "hour"), _count(minutes, "minute"), _count(seconds, "second")) or "zero seconds"


def time_with_seconds(hour: str, minute: str, second: str, half: str) -> str:
    said = _time(hour, minute, half)
    return f"{said} and {_count(second, 'second')}" if int(second) else said


RULES = [
    Rule(rf"{START}({_CLOCK}){DASH}(?={_CLOCK}|{_HOUR}{END})", r"\1 to "),
    Rule(rf"{START}({_HOUR}(?:\.{_SIXTY})?){DASH}(?={_CLOCK})", r"\1 to "),
    Rule(rf"{START}({_HOUR}):({_SIXTY}):({_SIXTY}){_HALF}", time_with_seconds),
    Rule(rf"{START}(\d{{1,3}}):({_SIXTY}):({_SIXTY}(?:\.\d{{1,3}})?){END}", _duration),
    Rule(rf"{START}(\d\d?):({_SIXTY}\.\d{{1,3}}){END}", lambda minutes, seconds: _duration(None, minutes, seconds)),
    Rule(rf"{START}(\d{{1,3}}) ?h ?(\d\d?)(?: ?m(?:ins?)?)?(?: ?(\d\d?) ?s(?:ecs?)?)?{END}", _duration),
    Rule(rf"{START}(\d{{1,3}}) ?m(?:ins?)? ?(\d\d?) ?s\b", lambda minutes, seconds: _duration(None, minutes, seconds)),
    Rule(rf"{START}({_HOUR})(?:[:.]({_SIXTY}))?{_HALF}", _time),
    Rule(rf"{START}({_HOUR}):({_SIXTY}){END}", _time),
    Rule(rf"{START}(\d\d):({_SIXTY}){END}", lambda minutes, seconds: _duration(None, minutes, seconds)),
]
