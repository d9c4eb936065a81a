"""Cut streaming text into chunks for the voice: at a sentence's end, or after N words.

It takes one character at a time, so the result cannot depend on how the text was split into tokens.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from stages.llm.markup import Visible, is_unfinished, plain
from stages.llm.spoken import ABBREVIATIONS, MONTHS, spoken
from stages.settings import TtsSettings

LONGEST_CHARS = 400  # the voice's memory grows with the square of a chunk's length
_SENTENCE_END = re.compile(r"[.?!…。？！][\"'”’)]*$")
_INITIALS = re.compile(r"(?:[A-Z]\.|(?:[A-Za-z]\.){2,}|\d[\d:]*[ap]\.m\.)")
_LEADS_ON = {*MONTHS, *"×+=÷/<>^-$€£¥&", "per", "degrees", "in", "In", "since", "year", "until"}


class Phrase(NamedTuple):
    written: str
    spoken: str


class Chunker:
    def __init__(self, settings: TtsSettings) -> None:
        """A `flush_words` of 0 cuts only at the ends of sentences."""
        self._words = settings.flush_words
        self._limit = min(settings.first_flush_words or self._words, self._words)
        self._english = not re.match(r"(?!en_)[a-z]{2}_[A-Z]{2}-", Path(settings.voice).name)
        self._visible, self._pending = Visible(), ""
        self._at_line_start = True

    def feed(self, text: str) -> Iterator[Phrase]:
        for character in self._visible.feed(text):
            if character == "\n":
                yield from self._cut()
                self._at_line_start = True
            elif len(self._pending) > LONGEST_CHARS - 40 * character.isspace() or (
                character.isspace() and self._may_cut()
            ):
                yield from self._cut()
                self._pending = character
            else:
                self._pending += character

    def flush(self) -> Iterator[Phrase]:
        self._pending += self._visible.flush()
        yield from self._cut()
        self._visible, self._at_line_start = Visible(), True

    def _cut(self) -> Iterator[Phrase]:
        written = plain(self._pending, self._at_line_start)
        if self._at_line_start and re.fullmatch(r"\s*\d+[.)]\s*", self._pending):
            written = self._pending.strip()  # an answer, since no list item followed
        self._pending, self._at_line_start = "", False
        if any(map(str.isalnum, written)):
            self._limit = self._words
            yield Phrase(written, spoken(written) if self._english else written)

    def _may_cut(self) -> bool:
        words = plain(self._pending, self._at_line_start).split()
        if not words or is_unfinished(self._pending) or self._pending.endswith(" *"):
            return False
        last = words[-1].lstrip("(\"'“")
        if last in ABBREVIATIONS or _INITIALS.fullmatch(last) or (last == "No." and len(words) > 1):
            return False
        if _SENTENCE_END.search(last):
            return True
        # What follows a number may be its unit, and what follows a month its day.
        return 0 < self._limit <= len(words) and last not in _LEADS_ON and not any(map(str.isdigit, last))
