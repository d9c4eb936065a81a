"""The spans of a sentence that say when: times on the clock, days, repeats and lengths of time."""

from dataclasses import dataclass
from enum import StrEnum, auto

from fastvoice.understanding.values.amounts import duration_at
from stages.text.grammar import Grammar
from stages.text.patterns import Found
from stages.text.tokens import Tokens


class Kind(StrEnum):
    """Each is the name of a rule. Of two that are equally long, the first here is taken."""

    EVERY = auto()
    WEEKDAYS = auto()
    EXCEPT = auto()
    NTH = auto()
    UNTIL = auto()
    STARTING = auto()
    DAY = auto()
    DURATION = auto()
    CLOCK = auto()
    PART = auto()


@dataclass(frozen=True)
class Piece:
    kind: Kind
    start: int
    end: int
    found: Found  # for a duration, only the word before it
    seconds: int = 0

    @property
    def indices(self) -> range:
        return range(self.start, self.end)


def pieces(tokens: Tokens, grammar: Grammar) -> list[Piece]:
    found: list[Piece] = []
    start = 0
    while start < len(tokens):
        candidates = filter(None, (_piece_at(kind, tokens, start, grammar) for kind in Kind))
        piece = max(candidates, key=lambda piece: piece.end, default=None)
        found += [piece] if piece else []
        start = piece.end if piece else start + 1
    return found


def schedules(said: list[Piece]) -> list[list[Piece]]:
    """The halves of "at 6 on weekdays and at 9 on Sundays". Empty unless each has a time and days of its own."""

    def is_whole(part: list[Piece]) -> bool:
        kinds = {piece.kind for piece in part}
        return Kind.CLOCK in kinds and not kinds.isdisjoint((Kind.DAY, Kind.WEEKDAYS, Kind.EVERY))

    cuts = [cut for cut in range(1, len(said)) if is_whole(said[:cut]) and is_whole(said[cut:])]
    cut = max(cuts, key=lambda cut: said[cut].start - said[cut - 1].end, default=0)  # at "and", if there is one
    return [said[:cut], said[cut:]] if cut else []


def _piece_at(kind: Kind, tokens: Tokens, start: int, grammar: Grammar) -> Piece | None:
    if kind is not Kind.DURATION:
        found = grammar[f"when_{kind}"].at(tokens, start)
        return Piece(kind, start, found.end, found) if found else None
    opening = grammar["before_duration"].at(tokens, start)
    if not opening or not (duration := duration_at(tokens, opening.end, grammar)):
        return None
    closing = grammar["after_duration"].at(tokens, duration.end)
    return Piece(kind, start, closing.end if closing else duration.end, opening, duration.seconds)
