"""Steer a small model away from phrases that it has used lately, and from echoing a statement."""

from collections import defaultdict
from collections.abc import Sequence

from stages.llm.expectations import Doubt, Expectations
from stages.text.words import words

PHRASE_WORDS = 4
TELLING_LETTERS = 3  # of a word's start, enough to take it for the word
_START = [""] * (PHRASE_WORDS - 1)


class Repeats:
    def __init__(self, recent_replies: Sequence[str], expected: Expectations) -> None:
        """A fact may be said any number of times, and steering away from it would make it false."""
        self._next = defaultdict[tuple[str, ...], set[str]](set)
        if expected.doubt is not Doubt.NOTHING:
            return
        asked = set(_phrases(expected.said))
        used = {phrase for reply in recent_replies for phrase in _phrases(words(reply))} - asked
        for *start, last in used | set(_phrases(_START + expected.said) if expected.is_statement else ()):
            self._next[tuple(start)].add(last)

    def ends_in_one(self, text: str) -> bool:
        if not self._next or not text[-1:].isalnum():
            return False
        *start, last = (_START + words(text))[-PHRASE_WORDS:]
        banned = self._next.get(tuple(start), ())
        return last in banned or (len(last) >= TELLING_LETTERS and any(word.startswith(last) for word in banned))


def _phrases(said: list[str]) -> list[tuple[str, ...]]:
    return [tuple(said[start : start + PHRASE_WORDS]) for start in range(len(said) - PHRASE_WORDS + 1)]
