"""What each word of a question may stand for in a database."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from fastvoice.knowledge.database.schema import Column, Kind, Schema, Stems
from stages.text.language import Language
from stages.text.tokens import Token, Tokens

LONGEST_TEXT_WORDS = 12
# Of several readings, the one with the least doubt is taken.
EXACT, BY_ITS_NAME, BY_A_PART, BY_A_RELATED_WORD, IGNORED = range(5)
SHARED_LETTERS, MORE_LETTERS = 4, 3  # as between "plays" and "player"


@dataclass(frozen=True)
class Rows:
    table: str


@dataclass(frozen=True)
class Field:
    column: Column
    sign: int = 1  # -1 if more of the word is less of the column, as with "cheap"


@dataclass(frozen=True)
class Text:
    column: Column
    spellings: tuple[str, ...]


@dataclass(frozen=True)
class Number:
    operator: str  # SQL's
    value: float
    is_time: bool = False
    is_month: bool = False


Operation = str  # count, sum, avg, max, min or not
Mention = Rows | Field | Text | Number | Operation


class Option(NamedTuple):
    mention: Mention | None  # None for a word that may mean nothing
    doubt: int


NOTHING = Option(None, IGNORED)


class Mentions:
    def __init__(self, schema: Schema, language: Language) -> None:
        self._schema = schema
        self._language = language
        self._grammar = grammar = language.grammar
        self._stem = stem = language.lexicon.stem
        self._columns = [column for table in schema.tables.values() for column in table.columns]
        self._related = {
            stem(word): [(stem(name.lstrip("-")), -1 if name[0] == "-" else 1) for name in names.split()]
            for words, names in grammar.data["related_columns"].items()
            for word in words.split()
        }

    def options(self, question: str) -> list[list[Option]]:
        """For each phrase in turn. A word that nothing accounts for has none."""
        tokens, texts = self._without_long_texts(self._language.tokens(question).without_punctuation())
        tokens = self._grammar.rewrite("for_a_database", tokens)
        found: list[list[Option]] = []
        start = 0
        while start < len(tokens):
            length, options = (1, texts[tokens[start]]) if tokens[start] in texts else self._at(tokens, start)
            found.append(options)
            start += length
        return found

    def _without_long_texts(self, tokens: Tokens) -> tuple[Tokens, dict[Token, list[Option]]]:
        """Each becomes one token, so that the words of a title are not taken for anything else."""
        stems = tuple(map(self._stem, tokens.texts))
        kept: list[Token] = []
        texts: dict[Token, list[Option]] = {}
        start = 0
        while start < len(tokens):
            lengths = range(min(LONGEST_TEXT_WORDS, len(tokens) - start), 1, -1)
            length = next((n for n in lengths if stems[start : start + n] in self._schema.texts), 1)
            kept.append(tokens[start]._replace(text="·") if length > 1 else tokens[start])
            if length > 1:
                texts[kept[-1]] = list(self._texts(stems[start : start + length], EXACT))
            start += length
        return Tokens(kept), texts

    def _at(self, tokens: Tokens, start: int) -> tuple[int, list[Option]]:
        stems = tuple(map(self._stem, tokens.texts[start:]))
        if found := self._grammar["compared_number"].at(tokens, start):
            number = Number(
                found.get("relation", found.get("time_relation", "=")),
                float(found.get("digits")),
                found.has("time_relation"),
            )
            as_text = self._texts(stems[:1], EXACT) if len(found.indices) == 1 else ()
            return len(found.indices), [Option(number, BY_ITS_NAME), *as_text]
        for length in range(len(stems), 1, -1):
            ends_loosely = tokens[start + length - 1].text in self._grammar.words("only_grammar")  # "spent on"
            if not ends_loosely and (options := list(self._named(stems[:length]))):
                return length, options
        if (found := self._grammar["operation"].at(tokens, start)) and len(found.indices) > 1:
            may_mean_nothing = tokens[start].text in self._grammar.words("only_linking")  # "the phone number of"
            return len(found.indices), [Option(found.get("operation"), EXACT), *[NOTHING] * may_mean_nothing]
        return 1, [*([Option(found.get("operation"), EXACT)] if found else []), *self._word(tokens[start].text)]

    def _word(self, word: str) -> list[Option]:
        stem = self._stem(word)
        is_grammar = word in self._grammar.words("only_grammar")
        options = [] if is_grammar else [*self._texts((stem,), EXACT), *self._named((stem,)), *self._in_part(stem)]
        if not any(isinstance(option.mention, Rows) and option.doubt == EXACT for option in options):
            options += self._related_to(stem)
        months = [name.lower() for name in self._grammar.data["names"]["month_names"]]
        if word in months and any(column.kind is Kind.DATE for column in self._columns):
            options.append(Option(Number("=", months.index(word), is_time=True, is_month=True), BY_ITS_NAME))
        if is_grammar or word in self._grammar.words("only_linking"):
            return [*options, Option(None, 2 * IGNORED) if word in self._grammar.words("for_a_person") else NOTHING]
        longer_texts = self._schema.parts.get(stem, set())
        if len(longer_texts) == 1 and not options:  # such as a first name
            return list(self._texts(next(iter(longer_texts)), BY_A_PART))
        return options

    def _texts(self, stems: Stems, doubt: int) -> Iterator[Option]:
        for column, spellings in self._schema.texts.get(stems, {}).items():
            yield Option(Text(column, tuple(spellings)), doubt)

    def _named(self, stems: Stems) -> Iterator[Option]:
        yield from (Option(Rows(table.name), EXACT) for table in self._schema.tables.values() if stems in table.names)
        yield from self._fields([column for column in self._columns if column.stems == stems], BY_ITS_NAME)

    def _in_part(self, stem: str) -> Iterator[Option]:
        for table in self._schema.tables.values():
            if any(name != (stem,) and _resembles(stem, name[-1:]) for name in table.names):
                yield Option(Rows(table.name), BY_A_PART)
        similar = [column for column in self._columns if column.stems != (stem,) and _resembles(stem, column.stems)]
        yield from self._fields(similar, BY_A_PART)

    def _related_to(self, stem: str) -> Iterator[Option]:
        for place, (name, sign) in enumerate(self._related.get(stem, ())):
            tables = (table for table in self._schema.tables.values() if (name,) in table.names)
            yield from (Option(Rows(table.name), BY_A_RELATED_WORD) for table in tables)
            means_time = name in map(self._stem, self._grammar.words("any_time_column"))
            columns = [each for each in self._columns if name in each.stems or (means_time and each.is_time)]
            is_a_last_resort = means_time and place > 0  # "old" is about an age sooner than a date
            yield from self._fields(columns, BY_A_RELATED_WORD + is_a_last_resort, sign)

    def _fields(self, columns: list[Column], doubt: int, sign: int = 1) -> Iterator[Option]:
        return (Option(Field(column, sign), doubt) for column in columns if column.kind is not Kind.KEY)


def _resembles(stem: str, stems: Stems) -> bool:
    def extends(longer: str, shorter: str) -> bool:
        return len(shorter) >= max(SHARED_LETTERS, len(longer) - MORE_LETTERS) and longer.startswith(shorter)

    return any(stem == other or extends(stem, other) or extends(other, stem) for other in stems)
