"""Values of the types that have a parser: days, times, lengths of time and lists."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from fastvoice.understanding.meaning import Clause
from fastvoice.understanding.values.amounts import UNIT_S, durations
from fastvoice.understanding.values.pieces import Kind, pieces
from fastvoice.understanding.values.when import Contradiction, When
from stages.text.grammar import Grammar
from stages.text.lexicon import Role

MOMENTS = ("date", "time", "date-time")  # as JSON Schema's formats
EARLIEST_HOUR = 7  # of a time on another day that has no "AM" or "PM"


class Span(NamedTuple):
    value: Any
    start: int
    end: int


def moments(kind: str, clause: Clause, now: datetime, grammar: Grammar) -> list[list[Span]]:
    """Each value of this kind, as the spans that say it."""
    said = pieces(clause.tokens, grammar)
    days = [[piece] for piece in said if piece.kind is Kind.DAY]
    parts = [piece for piece in said if piece.kind is Kind.PART]
    clocks = [[piece, *parts] for piece in said if piece.kind is Kind.CLOCK]
    groups = {"date": days, "time": clocks, "date-time": [said] if said else []}[kind]
    found = []
    for group in groups:
        try:
            value = _moment(kind, When(group, now), now)
        except Contradiction:
            continue
        found.append([Span(value, piece.start, piece.end) for piece in group])
    return found


def _moment(kind: str, when: When, now: datetime) -> str:
    if kind == "date":
        return when.days[0].date.isoformat()
    if when.delays_s and not (when.clocks or when.days):
        return datetime.fromtimestamp(now.timestamp() + when.delays_s[0]).astimezone().isoformat(timespec="seconds")
    if when.repeats or not when.has_a_time or len(series := when.series(EARLIEST_HOUR)) > 1:
        raise Contradiction
    first = series[0].first
    return first.time().isoformat() if kind == "time" else first.astimezone().isoformat()


def length(parameter: str, clause: Clause, grammar: Grammar) -> Span | None:
    """The first length of time, if the parameter is named after a unit of it."""
    unit_s = UNIT_S.get(parameter.rpartition("_")[2].removesuffix("s"))
    found = durations(clause.tokens, grammar)
    return Span(found[0].seconds / unit_s, found[0].start, found[0].end) if unit_s and found else None


def items(clause: Clause, start: int, end: int) -> Iterator[str]:
    """As they were said, cut at commas and at "and"."""
    first = start
    for index in range(start + 1, end + 1):
        is_joined = index < end and clause.words[index].role is Role.AND
        has_a_comma = index < end and "," in clause.sentence[clause.tokens[index - 1].end : clause.tokens[index].start]
        if index == end or is_joined or has_a_comma:
            if first < index:
                yield clause.as_said(first, index)
            first = index + is_joined
