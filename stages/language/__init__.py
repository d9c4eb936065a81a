"""Everything that depends on the user's language. Nothing outside this package and `config/` assumes English."""

import functools
from collections.abc import Callable, Mapping, Set
from enum import Flag, auto
from typing import Protocol

from stages.language.meaning import Clause, Reading, Situation, Thing, Word
from stages.messages.writing import ToolCall, ToolSpec


class Remark(Flag):
    """What a few words do to the conversation. "Yeah" both acknowledges and agrees."""

    NONE = 0
    ACKNOWLEDGES = auto()
    STOPS = auto()
    AGREES = auto()
    DECLINES = auto()
    ASKS_AGAIN = auto()  # for the last reply
    ASKS_FOR_MORE = auto()
    DISMISSES = auto()  # an alarm
    SNOOZES = auto()


class Language(Protocol):
    # Hearing

    def is_never_meant(self, transcript: str) -> bool:
        """Recognisers write this when they hear nothing, and users never say it."""

    def is_often_invented(self, transcript: str) -> bool:
        """Recognisers write this when they hear nothing, but users say it too."""

    # Understanding

    def remark(self, text: str) -> Remark: ...

    def goes_on(self, text: str) -> bool:
        """It cannot stand alone, as in "… and ten minutes"."""

    def joined(self, start: str, rest: str) -> str:
        """Two transcripts as one sentence."""

    def clauses(self, sentence: str) -> list[Clause]: ...

    def quantity_in(self, clause: Clause) -> str:
        """The words that give an amount or a time, if any."""

    def names_a_time(self, clause: Clause) -> bool:
        """It says when, or for how long."""

    def is_plain(self, clause: Clause, things: Set[str]) -> bool:
        """The command says what to do and to what, and no more. `things` are the stems in their names."""

    def things_named(self, text: str) -> Thing: ...

    def analyse(self, text: str) -> tuple[Word, ...]:
        """For text that is no request, such as a tool's name."""

    def read(self, clause: Clause, situation: Situation) -> Reading | None:
        """What the clause asks of a built-in skill, if anything."""

    def names_a_skill(self, clause: Clause) -> bool:
        """It speaks of the user's timers, alarms, reminders or lists."""

    def templates(self, tools: list[ToolSpec]) -> Callable[[str], ToolCall | None]:
        """A function that matches a sentence against the tools' templates."""

    def amount_in(self, clause: Clause, unit: str) -> float | None:
        """The length of time that the clause names, if `unit` is a unit of time."""

    def named_numbers(self, description: str) -> Mapping[str, float]:
        """The values to which a tool's description gives names, as in "warm white is 2700"."""

    def examples(self) -> Mapping[str, list[str]]:
        """Sentences that no tool serves, by what they want."""

    def is_apology(self, reply: str) -> bool: ...

    # Speaking

    def say(self, reply: str, /, **values: object) -> str:
        """The fixed reply with this name, filled in."""

    def is_spoken_by(self, voice: str) -> bool: ...

    def spoken(self, text: str) -> str:
        """With symbols, abbreviations and the like written out for the voice."""

    def reading_needs_next_word(self, words: list[str]) -> bool:
        """How the last of these is read depends on what follows, so no chunk may end here."""


@functools.cache
def load_language() -> Language:
    from stages.language.english import English

    return English()
