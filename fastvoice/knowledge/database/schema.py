"""What a SQLite file holds: its tables, how they link, and the texts that a question could name."""

import contextlib
import re
import sqlite3
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from stages.text.language import Language

SAMPLED_ROWS = 1000
MOST_TEXTS, MOST_TEXTS_IN_A_COLUMN = 20_000, 5000
LONGEST_TEXT_CHARS = 80
DIFFERENT_SHARE = 0.7  # of the values in a column that names rows
YES, NO = ("1", "yes", "y", "true", "t"), ("0", "no", "n", "false", "f")
YEARS = range(1000, 2200)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")

Stems = tuple[str, ...]


class Kind(Enum):
    KEY = auto()
    TEXT = auto()
    NUMBER = auto()
    YEAR = auto()
    DATE = auto()
    FLAG = auto()  # 0 or 1, or the words for those


@dataclass(frozen=True)
class Column:
    table: str
    name: str
    kind: Kind
    stems: Stems

    @property
    def sql(self) -> str:
        return f"{quoted(self.table)}.{quoted(self.name)}"

    @property
    def is_time(self) -> bool:
        return self.kind in (Kind.YEAR, Kind.DATE)


@dataclass
class Table:
    name: str
    names: set[Stems]  # its own, and those of the columns that link to it
    columns: list[Column]
    key: Column | None
    label: tuple[Column, ...]  # what a row is called
    parents: dict[str, str] = field(default_factory=dict)  # each table that a row links to, with the condition


def quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def spaced(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower().strip()


@contextlib.contextmanager
def reading(file: Path, patience_s: float) -> Iterator[sqlite3.Connection]:
    """Whatever runs for longer than this raises."""
    deadline = time.monotonic() + patience_s
    with contextlib.closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", patience_s, uri=True)) as connection:
        connection.text_factory = lambda raw: raw.decode(errors="replace")
        connection.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
        connection.execute("PRAGMA query_only = ON")
        yield connection


class Schema:
    def __init__(self, connection: sqlite3.Connection, language: Language, stems: Callable[[str], Stems]) -> None:
        self._sql = connection
        self._stems = stems
        self._words = {name: set(stems(words)) for name, words in language.grammar.data["column_words"].items()}
        listed = (
            "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT GLOB 'sqlite_*'"
        )
        self.tables = {name: self._table(name) for (name,) in connection.execute(listed).fetchall()}
        self.texts = defaultdict[Stems, dict[Column, list[str]]](dict)  # with each way that it is written there
        self.parts = defaultdict[str, set[Stems]](set)  # the longer texts that have this word
        for table in self.tables.values():
            self._link(table)
            self._collect_texts(table)

    def has_word(self, column: Column, kind: str) -> bool:
        return not self._words[kind].isdisjoint(column.stems)

    def _table(self, name: str) -> Table:
        rows = self._sql.execute("SELECT name, pk FROM pragma_table_info(?)", [name]).fetchall()
        linking = {own for (own,) in self._sql.execute('SELECT "from" FROM pragma_foreign_key_list(?)', [name])}
        columns = [self._column(name, column, column in linking) for column, _ in rows]
        keys = [column for column, (_, is_key) in zip(columns, rows, strict=True) if is_key]
        texts = [column for column in columns if column.kind is Kind.TEXT]
        parts_of_a_name = [column for column in texts if self.has_word(column, "part_of_a_name")]
        own_words = {*self._stems(spaced(name)), *self._words["label"]}
        named = [column for column in texts if set(column.stems) <= own_words]
        label = parts_of_a_name or (named or list(filter(self._tells_rows_apart, texts)))[:1]
        return Table(name, {self._stems(spaced(name))}, columns, keys[0] if len(keys) == 1 else None, tuple(label))

    def _tells_rows_apart(self, column: Column) -> bool:
        sample = f"SELECT {column.sql} AS value FROM {quoted(column.table)} LIMIT {SAMPLED_ROWS}"
        different, count = self._sql.execute(f"SELECT count(DISTINCT value), count(*) FROM ({sample})").fetchone()
        return bool(different >= DIFFERENT_SHARE * count)

    def _column(self, table: str, name: str, links: bool) -> Column:
        stems = self._stems(spaced(name))
        sample = f"SELECT {quoted(name)} FROM {quoted(table)} WHERE {quoted(name)} NOT NULL LIMIT {SAMPLED_ROWS}"
        values = [value for (value,) in self._sql.execute(sample)]
        return Column(table, name, self._kind(stems, values, links), stems)

    def _kind(self, stems: Stems, values: list[object], links: bool) -> Kind:
        """By its values, since SQLite holds anything in any column."""
        if links or not values or self._words["key"].intersection(stems[-1:]):
            return Kind.KEY
        if {str(value).lower() for value in values} <= {*YES, *NO} and self._words["quantity"].isdisjoint(stems):
            return Kind.FLAG
        if all(isinstance(value, str) for value in values):
            return Kind.DATE if all(_ISO_DATE.match(str(value)) for value in values) else Kind.TEXT
        if not all(isinstance(value, int | float) for value in values):
            return Kind.KEY  # nothing true can be said of a mixture
        if self._words["year"].intersection(stems) and all(value in YEARS for value in values):
            return Kind.YEAR
        return Kind.NUMBER

    def _link(self, table: Table) -> None:
        """A link to its own table is left out, and so are two to the same one: a question could mean either way."""
        links = [link for link in self._links(table) if link[1] is not table]
        count = Counter(parent.name for _, parent, _ in links)
        for column, parent, theirs in links:
            if count[parent.name] == 1:
                table.parents[parent.name] = f"{column.sql} = {quoted(parent.name)}.{quoted(theirs)}"
                parent.names.add(tuple(stem for stem in column.stems if stem not in self._words["key"]))

    def _links(self, table: Table) -> Iterator[tuple[Column, Table, str]]:
        """Those that are declared, and columns that are named after another table's key."""
        rows = self._sql.execute('SELECT "from", "table", "to" FROM pragma_foreign_key_list(?)', [table.name])
        declared = {own: (parent.lower(), theirs) for own, parent, theirs in rows}
        for column in table.columns:
            name, theirs = declared.get(column.name, ("", None))
            for parent in self.tables.values():
                is_named = column.kind is Kind.KEY and column.stems[:-1] == self._stems(spaced(parent.name))
                if (parent.name.lower() == name or (is_named and not name)) and (theirs or parent.key):
                    yield column, parent, theirs or parent.key.name  # type: ignore[union-attr]

    def _collect_texts(self, table: Table) -> None:
        for column in table.columns:
            if column.kind is not Kind.TEXT and column is not table.key:
                continue
            short = f"typeof({column.sql}) = 'text' AND length({column.sql}) <= {LONGEST_TEXT_CHARS}"
            listed = f"SELECT DISTINCT {column.sql} FROM {quoted(table.name)} WHERE {short} LIMIT ?"
            for (text,) in self._sql.execute(
                listed, [min(MOST_TEXTS_IN_A_COLUMN, max(0, MOST_TEXTS - len(self.texts)))]
            ):
                stems = self._stems(text)
                self.texts[stems].setdefault(column, []).append(text)
                for stem in stems if len(stems) > 1 else ():
                    self.parts[stem].add(stems)
