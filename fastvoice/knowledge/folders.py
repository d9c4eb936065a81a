"""The user's documents: keep their index up to date, and find the passages nearest to a question."""

import asyncio
import contextlib
import os
import sqlite3
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fastvoice.knowledge.index import Index, index_file, open_index
from fastvoice.knowledge.reading import Candidate
from fastvoice.knowledge.scanning import scan
from fastvoice.understanding.queries import Query, Source
from stages.support.errors import FastVoiceError
from stages.text.embeddings import Meanings

RANKED = 10  # passages by words, and as many by meaning
RANK_OFFSET = 2  # in fusing the two rankings; a small one lets each put its best first
MOST_FILES_NAMED = 5


class Folders:
    def __init__(self, folders: list[Path], model: str) -> None:
        self.warnings: list[str] = []
        self._folders = folders
        self._model = model
        self._meanings = Meanings(model)
        with contextlib.closing(self._open()) as stored:
            for file in stored.problems():  # the last process may have been stopped while it read one
                stored.remove(file)
        self._reopen()

    def candidates(self, query: Query) -> Iterator[Candidate]:
        """The best first."""
        stored, numbers, vectors = self._searched
        likeness = vectors @ self._meanings.of(query.text) if len(numbers) else np.zeros(0)
        nearest = np.argsort(-likeness)[:RANKED]
        by_meaning = {int(numbers[row]): float(likeness[row]) for row in nearest}
        scores = defaultdict[int, float](float)
        for ranking in stored.with_words(query.words, RANKED), by_meaning:
            for rank, number in enumerate(ranking):
                scores[number] += 1 / (RANK_OFFSET + rank)
        for number in sorted(scores, key=lambda number: -scores[number]):
            if found := stored.passage(number):
                file, passage = found
                name = os.fsencode(file).decode(errors="replace")
                yield Candidate(passage, Source("document", Path(name).name, name), by_meaning.get(number, 0))

    def is_outdated(self) -> bool:
        stamps, warnings = scan(self._folders)
        with contextlib.closing(self._open()) as stored:
            known = stored.stamps()
            problems = [f"cannot read {file}: {problem}" for file, problem in stored.problems().items()]
            lacks_vectors = bool(stored.without_vectors(1))
        warnings += problems[:MOST_FILES_NAMED]
        if more := len(problems[MOST_FILES_NAMED:]):
            warnings.append(f"cannot read {more} more documents; `fastvoice index` names them")
        if unread := len(stamps.items() - known.items()):
            warnings.append(f"{unread:,} of your documents are still to be read")
        self.warnings = warnings
        return stamps != known or lacks_vectors

    def problems(self) -> dict[Path, str]:
        return self._searched[0].problems()

    async def update(self) -> None:
        """Passages can be found by their words as they come in, and by their meanings once this returns."""
        await asyncio.to_thread(self._reopen)  # it may have been deleted
        command = [sys.executable, "-P", "-m", "fastvoice.knowledge.indexer", index_file(), self._model, *self._folders]
        quiet = asyncio.subprocess.DEVNULL  # a parser's messages may quote a document
        indexer = await asyncio.create_subprocess_exec(*map(str, command), stdin=quiet, stdout=quiet, stderr=quiet)
        try:
            status = await indexer.wait()
        finally:
            if indexer.returncode is None:
                indexer.kill()
        await asyncio.to_thread(self._reopen)
        if status > 0:  # a signal comes from one file, which is then left out
            raise FastVoiceError(f"cannot write {index_file()}; check its disk, or run `fastvoice index --rebuild`")

    def _open(self) -> Index:
        try:
            return open_index(index_file(), self._model)
        except (OSError, sqlite3.Error) as error:
            raise FastVoiceError(f"cannot open {index_file()}: {error}") from error

    def _reopen(self) -> None:
        stored = self._open()
        self._searched = stored, *stored.vectors()
