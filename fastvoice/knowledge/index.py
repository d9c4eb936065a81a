"""Passages in SQLite, by their words and their meanings. All of it can be made again from the documents."""

import contextlib
import os
import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fastvoice.knowledge.passages import Passage
from fastvoice.storage import paths
from stages.text.embeddings import Vectors

VERSION = 1
_TABLES = """
CREATE TABLE IF NOT EXISTS made_with (format TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp TEXT, problem TEXT);
CREATE TABLE IF NOT EXISTS passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB, title TEXT, text TEXT, vector BLOB
);
CREATE INDEX IF NOT EXISTS by_path ON passages (path);
CREATE INDEX IF NOT EXISTS without_vector ON passages (id) WHERE vector IS NULL;
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(title, text, content=passages, content_rowid=id, tokenize=porter);
CREATE TRIGGER IF NOT EXISTS added AFTER INSERT ON passages BEGIN
    INSERT INTO words (rowid, title, text) VALUES (new.id, new.title, new.text);
END;
CREATE TRIGGER IF NOT EXISTS removed AFTER DELETE ON passages BEGIN
    INSERT INTO words (words, rowid, title, text) VALUES ('delete', old.id, old.title, old.text);
END;
"""


def index_file() -> Path:
    return paths.state_dir() / "documents.sqlite"


def delete(file: Path) -> None:
    for ending in "", "-wal", "-shm":
        Path(f"{file}{ending}").unlink(missing_ok=True)


def open_index(file: Path, model: str) -> "Index":
    """One that is damaged, or of another version or model, starts again."""
    wanted = f"{VERSION} {model}"
    with contextlib.suppress(sqlite3.DatabaseError):
        if (index := Index(file)).format(wanted) == wanted:
            return index
        index.close()
    delete(file)
    index = Index(file)
    index.format(wanted)
    return index


class Index:
    def __init__(self, file: Path | None = None) -> None:
        """With no file, it is in memory."""
        if file:
            file.touch(0o600)  # its journals take the same mode
        self._sql = sqlite3.connect(file or ":memory:", check_same_thread=False)
        self._sql.executescript(
            f"PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON;{_TABLES}"
        )

    def close(self) -> None:
        self._sql.close()

    def format(self, if_new: str) -> str:
        if found := self._sql.execute("SELECT format FROM made_with").fetchone():
            return str(found[0])
        with self._sql:
            self._sql.execute("INSERT OR IGNORE INTO made_with VALUES (?)", [if_new])
        return if_new

    # Keeping it up to date

    def stamps(self) -> dict[Path, str]:
        return {_path(path): stamp for path, stamp in self._sql.execute("SELECT path, stamp FROM files")}

    def problems(self) -> dict[Path, str]:
        rows = self._sql.execute("SELECT path, problem FROM files WHERE problem != ''")
        return {_path(path): problem for path, problem in rows}

    def put(self, file: Path, stamp: str, passages: Iterable[Passage], problem: str = "") -> None:
        path = os.fsencode(file)
        with self._sql:
            self._sql.execute("DELETE FROM passages WHERE path = ?", [path])
            self._sql.execute("REPLACE INTO files VALUES (?, ?, ?)", [path, stamp, problem])
            rows = ((path, *passage) for passage in passages)
            self._sql.executemany("INSERT INTO passages (path, title, text) VALUES (?, ?, ?)", rows)

    def remove(self, file: Path) -> None:
        with self._sql:
            self._sql.execute("DELETE FROM passages WHERE path = ?", [os.fsencode(file)])
            self._sql.execute("DELETE FROM files WHERE path = ?", [os.fsencode(file)])

    def compact(self) -> None:
        """Until then, the words of a removed document stay in the file."""
        self._sql.executescript("INSERT INTO words (words) VALUES ('optimize'); PRAGMA wal_checkpoint(TRUNCATE)")

    def without_vectors(self, most: int) -> dict[int, Passage]:
        rows = self._sql.execute("SELECT id, title, text FROM passages WHERE vector IS NULL LIMIT ?", [most])
        return {number: Passage(title, text) for number, title, text in rows}

    def put_vectors(self, vectors: dict[int, Vectors]) -> None:
        rows = [(vector.astype(np.float16).tobytes(), number) for number, vector in vectors.items()]
        with self._sql:
            self._sql.executemany("UPDATE passages SET vector = ? WHERE id = ?", rows)

    # Searching

    def vectors(self) -> tuple[NDArray[np.int64], Vectors]:
        """The passages' numbers, and a row for each."""
        rows = self._sql.execute("SELECT id, vector FROM passages WHERE vector IS NOT NULL").fetchall()
        flat = np.frombuffer(b"".join(vector for _, vector in rows), np.float16).astype(np.float32)
        return np.array([number for number, _ in rows], np.int64), flat.reshape(len(rows), -1 if rows else 0)

    def with_words(self, words: Sequence[str], most: int) -> list[int]:
        """The numbers of the passages that have any of them, best first."""
        phrases = " OR ".join('"{}"'.format(word.replace('"', '""')) for word in words)
        rows = self._sql.execute("SELECT rowid FROM words(?) ORDER BY rank LIMIT ?", [phrases or '""', most])
        return [number for (number,) in rows]

    def passage(self, number: int) -> tuple[Path, Passage] | None:
        row = self._sql.execute("SELECT path, title, text FROM passages WHERE id = ?", [number]).fetchone()
        return (_path(row[0]), Passage(*row[1:])) if row else None


def _path(stored: bytes) -> Path:
    return Path(os.fsdecode(stored))
