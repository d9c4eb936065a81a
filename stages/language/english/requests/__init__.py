"""How the built-in skills are asked for in English. Each module reads a clause, or passes it on with None."""

from stages.language.english.requests import alarms, arithmetic, clock, lists, notes, timers, undo, units, voice
from stages.language.meaning import Clause, Reading, Situation

# Those that keep the user's own words come first, since these can be about anything.
_READERS = (undo, notes, alarms, lists, units, timers, arithmetic, clock, voice)


def read(clause: Clause, situation: Situation) -> Reading | None:
    readers = (voice,) if clause.negated else _READERS  # "not so loud" is the one negation that asks for something
    for reader in readers:
        reading: Reading | None = reader.read(clause, situation)
        if reading:
            return reading
    return None
