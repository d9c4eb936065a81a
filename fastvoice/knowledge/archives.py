"""Kiwix archives: find the articles that have a question's words, and the best passages of those."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

import libzim

from fastvoice.knowledge import html
from fastvoice.knowledge.index import Index
from fastvoice.knowledge.passages import Passage, passages
from fastvoice.knowledge.reading import Candidate
from fastvoice.understanding.queries import Query, Source
from stages.support.errors import BadInput

MOST_ARTICLES = 3
MOST_WORDS = 8  # the rarest
FIRST_WORDS = 3  # of those, each starts a search
RANKED = 10
LARGEST_ARTICLE_BYTES = 3 * 10**6


class Archive:
    def __init__(self, file: Path) -> None:
        self._file = file
        try:
            self._archive = libzim.Archive(file)
        except RuntimeError as error:
            raise BadInput(f"cannot read {file}: it is missing, or not a whole ZIM archive") from error
        if not self._archive.has_fulltext_index:
            raise BadInput(f"cannot search {file}: it has no full-text index")
        self._searcher = libzim.Searcher(self._archive)
        self._passages = functools.lru_cache(2 * MOST_ARTICLES)(self._read)  # a question is searched for as it grows
        self._count = functools.lru_cache(256)(self._matches)

    def candidates(self, query: Query) -> Iterator[Candidate]:
        """The best first."""
        articles = self._articles(query.words)
        if not articles:
            return
        with contextlib.closing(Index()) as index:
            for place, path in enumerate(articles):
                index.put(Path(str(place)), "", self._passages(path))
            ranked = list(filter(None, map(index.passage, index.with_words(query.words, RANKED))))
        for file, passage in ranked:
            yield Candidate(passage, self._source(articles[int(file.name)]), likeness=0)

    def opening(self, subject: str) -> Candidate | None:
        """Of the article with this title: its first passage of prose, which follows any box of facts."""
        for title in subject[:1].upper() + subject[1:], subject.title():
            if self._archive.has_entry_by_title(title):
                path = self._archive.get_entry_by_title(title).get_item().path
                lines = (line for passage in self._passages(path)[:RANKED] for line in passage.text.splitlines())
                prose = next((line for line in lines if ": " not in line and len(line.split()) > MOST_WORDS), "")
                return Candidate(Passage(title, prose), self._source(path), likeness=1) if prose else None
        return None

    def _articles(self, words: Sequence[str]) -> list[str]:
        """libzim wants every word, so each is added only if some article still has them all."""
        known = sorted((word for word in words if self._count(word)), key=self._count)[:MOST_WORDS]
        if 2 * len(known) < min(len(words), MOST_WORDS):
            return []
        searches = {self._narrowed(first, known) for first in known[:FIRST_WORDS]}
        longest_first = sorted(searches, key=lambda search: (-len(search), search))
        found = (self._search(" ".join(search)).getResults(0, MOST_ARTICLES) for search in longest_first)
        return list(dict.fromkeys(path for paths in found for path in paths))[:MOST_ARTICLES]

    def _narrowed(self, first: str, words: list[str]) -> tuple[str, ...]:
        chosen = {first}
        for word in words:
            if self._count(" ".join(sorted(chosen | {word}))):
                chosen.add(word)
        return tuple(sorted(chosen))

    def _search(self, words: str) -> libzim.Search:
        return self._searcher.search(libzim.Query().set_query(words))

    def _matches(self, words: str) -> int:
        return int(self._search(words).getEstimatedMatches())

    def _read(self, path: str) -> list[Passage]:
        item = self._archive.get_entry_by_path(path).get_item()
        page = bytes(item.content[:LARGEST_ARTICLE_BYTES]).decode(errors="replace")
        return list(passages(item.title, html.paragraphs(page)))

    def _source(self, path: str) -> Source:
        return Source("article", self._archive.get_entry_by_path(path).title, str(self._file))
