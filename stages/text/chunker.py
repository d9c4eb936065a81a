"""Cut streaming text into chunks for the voice: at a sentence's end, or after N words.

It takes one character at a time, so the result cannot depend on how the text was split into tokens.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from stages.support.settings import TtsSettings
from stages.text.language import Language
from stages.text.markup import Visible, is_unfinished, plain

LONGEST_CHARS = 400
LONG_ENOUGH_CHARS = 360  # from here, cut at the next space
_SENTENCE_END = re.compile(r"[.?!…。？！][\"'”’)]*$")


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text))


class Phrase(NamedTuple):
    written: str
    spoken: str


class Chunker:
    def __init__(self, settings: TtsSettings, language: Language) -> None:
        """A `flush_words` of 0 cuts only at the ends of sentences."""
        self._words = settings.flush_words
        self._limit = min(settings.first_flush_words or self._words, self._words)
        self._language = language
        self._writes_out = language.is_spoken_by(Path(settings.voice).name)
        self._visible = Visible()
        self._pending = ""
        self._at_line_start = True

    def feed(self, text: str) -> Iterator[Phrase]:
        for character in self._visible.feed(text):
            if character == "\n":
                yield from self._cut()
                self._at_line_start = True
            elif len(self._pending) > LONGEST_CHARS or (character.isspace() and self._may_cut()):
                yield from self._cut()
                self._pending = character
            else:
                self._pending += character

    def flush(self) -> Iterator[Phrase]:
        self._pending += self._visible.flush()
        yield from self._cut()
        self._visible = Visible()
        self._at_line_start = True

    def split(self, text: str) -> list[Phrase]:
        return [*self.feed(text), *self.flush()]

    def _cut(self) -> Iterator[Phrase]:
        written = plain(self._pending, self._at_line_start)
        if self._at_line_start and re.fullmatch(r"\s*\d+[.)]\s*", self._pending):
            written = self._pending.strip()  # an answer, since no list item followed
        self._pending = ""
        self._at_line_start = False
        if any(map(str.isalnum, written)):
            self._limit = self._words
            yield Phrase(written, self._language.spoken(written) if self._writes_out else written)

    def _may_cut(self) -> bool:
        if len(self._pending) > LONG_ENOUGH_CHARS:
            return True
        words = plain(self._pending, self._at_line_start).split()
        if not words or is_unfinished(self._pending):
            return False
        if self._language.reading_needs_next_word(words):
            return False
        return ends_sentence(words[-1]) or 0 < self._limit <= len(words)
