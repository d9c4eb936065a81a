"""Amounts such as "two and a half", and lengths of time."""

from fractions import Fraction
from typing import NamedTuple

from stages.text.grammar import Grammar
from stages.text.patterns import Found
from stages.text.tokens import Tokens

UNIT_S = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}


class Duration(NamedTuple):
    seconds: int
    start: int
    end: int

    @property
    def indices(self) -> range:
        return range(self.start, self.end)


def amount_of(found: Found) -> float:
    """Of a match that holds the rule `amount`."""
    share = found.get("numerator", 1) * found.get("share", 0)
    return float(found.get("count", 0) + share + Fraction(found.get("ratio", 0)))


def duration_at(tokens: Tokens, start: int, grammar: Grammar) -> Duration | None:
    """Its parts go from the larger unit to the smaller, so "5 minutes and 8 minutes" are two."""
    seconds, end, last_unit_s = 0.0, start, 0
    while part := grammar["next_duration_part" if last_unit_s else "duration_part"].at(tokens, end):
        unit_s = UNIT_S[part.get("time_unit")]
        if last_unit_s and unit_s >= last_unit_s:
            break
        seconds += amount_of(part) * unit_s
        end, last_unit_s = part.end, unit_s
    if last_unit_s in (60, 3600) and (rest := grammar["duration_rest"].at(tokens, end)):  # "an hour twenty"
        seconds += rest.get("minute") * last_unit_s / 60
        end = rest.end
    return Duration(round(seconds), start, end) if last_unit_s else None


def durations(tokens: Tokens, grammar: Grammar) -> list[Duration]:
    found: list[Duration] = []
    start = 0
    while part := grammar["duration_part"].find(tokens, start):
        duration = duration_at(tokens, part.start, grammar)
        assert duration
        found.append(duration)
        start = duration.end
    return found
