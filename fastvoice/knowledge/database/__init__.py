"""Plain questions about a SQLite file. A query is made only if the schema accounts for every word."""

import contextlib
import functools
import itertools
import math
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fastvoice.knowledge.database.conditions import Unclear
from fastvoice.knowledge.database.mentions import BY_A_PART, Field, Mentions, Option, Rows, Text
from fastvoice.knowledge.database.schema import MOST_TEXTS, Schema, Stems, reading
from fastvoice.knowledge.database.selection import Selection, Selector
from fastvoice.understanding.queries import Answer, Query, Source
from stages.text.language import Language

QUERY_WITHIN_S, SCHEMA_WITHIN_S = 1, 60
MOST_READINGS = 2000
MOST_ROWS, MOST_SAID = 1000, 8


class Database:
    def __init__(self, file: Path, language: Language) -> None:
        self.warnings: list[str] = []
        self._file = file
        self._language = language
        self._stems = functools.lru_cache(2 * MOST_TEXTS)(self._stems_of)
        self._known: tuple[Schema, Mentions] | None = None
        self._stamps: list[tuple[int, int]] | None = None

    def refresh(self) -> None:
        """Learn its tables and texts again if it has changed. Its rows are always read afresh."""
        stamps = [(about.st_size, about.st_mtime_ns) for about in self._stats()]
        if stamps == self._stamps and not self.warnings:
            return
        self._stamps = stamps
        try:
            with reading(self._file, SCHEMA_WITHIN_S) as connection:
                schema = Schema(connection, self._language, self._stems)
        except sqlite3.Error as error:
            self.warnings = [f"cannot read the database {self._file}: {error}"]
        else:
            self._known = schema, Mentions(schema, self._language)
            self.warnings = []

    def answer(self, query: Query) -> Answer | None:
        """None unless the likeliest readings all give one result."""
        selections = self._likeliest(query)
        if not selections:
            return None
        try:
            with reading(self._file, QUERY_WITHIN_S) as connection:
                results = [connection.execute(each.sql, each.values).fetchmany(MOST_ROWS) for each in selections]
        except sqlite3.Error:
            return None
        if any(rows != results[0] for rows in results):
            return None
        return Answer(self._worded(selections[0], results[0]), Source("database", self._file.name, str(self._file)))

    def refusal(self, query: Query) -> Answer | None:
        """For a question that is about this database, lest the model make something up."""
        if not self._known:
            return None
        phrases = self._known[1].options(query.text)
        named = [{type(option.mention) for option in options if option.doubt <= BY_A_PART} for options in phrases]
        known = sum(bool(kinds & {Rows, Field, Text}) for kinds in named)
        unknown = sum(not options for options in phrases)
        names_a_table = any(Rows in kinds for kinds in named)
        points_at_it = names_a_table or (known == unknown and self._says_the_before_a_text(query))
        is_about_it = known > unknown or (points_at_it and not self._names_something_else(query))
        return Answer(self._language.say("database.cannot_tell"), None) if is_about_it else None

    def _says_the_before_a_text(self, query: Query) -> bool:
        """As in "who fixed the oven?"."""
        assert self._known
        schema, definite = self._known[0], self._language.grammar.words("definite")
        pairs = itertools.pairwise(self._stems(query.text))
        return any(
            first in definite and ((second,) in schema.texts or second in schema.parts) for first, second in pairs
        )

    def _names_something_else(self, query: Query) -> bool:
        assert self._known
        names = self._language.names_in(query.text)
        return query.is_general and any(not all(self._known[1].options(name)) for name in names)

    def _likeliest(self, query: Query) -> list[Selection]:
        if not self._known:
            return []
        schema, mentions = self._known
        phrases = [list(dict.fromkeys(options)) for options in mentions.options(query.text)]
        if math.prod(map(len, phrases)) > MOST_READINGS:
            return []
        doubts: dict[Selection, int] = {}
        for options in filter(_names_something, itertools.product(*phrases)):
            with contextlib.suppress(Unclear):
                selector = Selector([o.mention for o in options if o.mention], query.yes_or_no, schema)
                doubt = _doubt(options) + selector.doubt
                selection = selector.selection()
                doubts[selection] = min(doubt, doubts.get(selection, doubt))
        return [selection for selection, doubt in doubts.items() if doubt == min(doubts.values())]

    def _worded(self, selection: Selection, rows: list[tuple[Any, ...]]) -> str:
        if not rows or (selection.reply in ("sum", "avg") and rows[0][0] is None):
            return self._language.say("database.none")
        more = len(rows[MOST_SAID:])
        told = {"rows": rows[:MOST_SAID], "more": more, "is_cut": len(rows) == MOST_ROWS, "about": selection.about}
        return self._language.say(f"database.{selection.reply}", **told)

    def _stats(self) -> Iterator[Any]:
        for file in self._file, Path(f"{self._file}-wal"):
            with contextlib.suppress(OSError):
                yield file.stat()

    def _stems_of(self, text: str) -> Stems:
        return tuple(map(self._language.lexicon.stem, self._language.tokens(text).without_punctuation().texts))


def _names_something(options: tuple[Option, ...]) -> bool:
    """A related word alone, as in "how far is it", does not show that the database is meant."""
    return any(option.mention and option.doubt <= BY_A_PART for option in options)


def _doubt(options: tuple[Option, ...]) -> int:
    """Two words that stand for the same thing bear each other out."""
    mentions = {option.mention for option in options if option.mention}
    least = (min(option.doubt for option in options if option.mention == mention) for mention in mentions)
    return sum(least) + sum(option.doubt for option in options if not option.mention)
