"""Every source behind one door."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from fastvoice.knowledge import index
from fastvoice.knowledge.database import Database
from fastvoice.knowledge.dictionary import Dictionary, find_wordnet
from fastvoice.understanding.language import RequestLanguage
from fastvoice.understanding.queries import NOT_SAID, Answer, Query
from stages.support.errors import FastVoiceError
from stages.support.faults import trace_of
from stages.support.files import user_path
from stages.support.settings import Settings

if TYPE_CHECKING:
    from fastvoice.knowledge.archives import Archive
    from fastvoice.knowledge.folders import Folders

PATIENCE_S = 3
SHORTEST_REST_S, LONGEST_REST_S = 2, 120  # between looks for changes
CHECKING_SHARE = 0.005  # of the time, so a large folder is checked less often
FIRST_UPDATE_WITHIN_S = 5

T = TypeVar("T")
Search = Callable[[Query], Iterator[Answer | None]]

log = logging.getLogger(__name__)


class Library:
    def __init__(self, settings: Settings, language: RequestLanguage) -> None:
        self._settings = settings
        self._language = language
        self._problems: list[str] = []
        self._dictionary: Dictionary | None = None
        self._databases: list[Database] = []
        self._folders: Folders | None = None
        self._archives: list[Archive] = []
        self._searching = ThreadPoolExecutor(1)  # libzim's searcher is for one thread
        self._latest: dict[int, asyncio.Future[Answer | None]] = {}  # by conversation
        self._was_updated = asyncio.Event()

    @property
    def warnings(self) -> list[str]:
        changing = (warning for source in (self._folders, *self._databases) if source for warning in source.warnings)
        return [*self._problems, *changing]

    def load(self) -> None:
        """A source that cannot be read gets a warning, and stops nothing."""
        knowledge = self._settings.knowledge
        if wordnet := find_wordnet(user_path(knowledge.wordnet) if knowledge.wordnet else None):
            self._dictionary = Dictionary(wordnet, self._language)
        elif knowledge.wordnet:
            self._problems.append(f"knowledge.wordnet: {knowledge.wordnet} holds no WordNet")
        self._databases = [Database(file, self._language) for file in _paths(knowledge.databases)]
        if not knowledge.folders:
            index.delete(index.index_file())
        if knowledge.reader and (knowledge.folders or knowledge.zim):
            self._load_texts()

    def _load_texts(self) -> None:
        from fastvoice.knowledge.archives import Archive
        from fastvoice.knowledge.folders import Folders
        from fastvoice.knowledge.reading import Reading

        knowledge = self._settings.knowledge
        self._reading = Reading(Path(knowledge.reader), self._language)
        self._archives = list(filter(None, (self._opened(Archive, file) for file in _paths(knowledge.zim))))
        if knowledge.folders:
            self._folders = self._opened(Folders, _paths(knowledge.folders), self._settings.tools.model)

    def _opened(self, source: Callable[..., T], *arguments: object) -> T | None:
        try:
            return source(*arguments)
        except FastVoiceError as error:
            self._problems.append(str(error))
            return None

    async def keep_up_to_date(self) -> None:
        while self._folders or self._databases:
            started = time.monotonic()
            is_outdated = await asyncio.to_thread(self._check)
            rest_s = min((time.monotonic() - started) / CHECKING_SHARE, LONGEST_REST_S)
            if is_outdated and self._folders:
                await self._folders.update()
                await asyncio.to_thread(self._check)  # for its warnings
                rest_s = 0
            self._was_updated.set()
            await asyncio.sleep(max(rest_s, SHORTEST_REST_S))
        self._was_updated.set()

    def _check(self) -> bool:
        """Whether the index of the folders is outdated."""
        for database in self._databases:
            database.refresh()
        return self._folders is not None and self._folders.is_outdated()

    async def settle(self) -> None:
        """So that a few new documents are known at the first question."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._was_updated.wait(), FIRST_UPDATE_WITHIN_S)

    def search_ahead(self, query: Query, conversation: int) -> None:
        """For a question that is still growing. Its articles and pages are then at hand when it ends."""
        self._start(self._candidates, query, conversation)

    async def look_up(self, query: Query, conversation: int) -> Answer | None:
        search = self._start(self._answers, query, conversation)
        await asyncio.wait([search], timeout=PATIENCE_S)
        return search.result() if search.done() and not search.cancelled() else None

    def _start(self, search: Search, query: Query, conversation: int) -> asyncio.Future[Answer | None]:
        """It replaces the conversation's last search, if that has not begun."""
        if conversation in self._latest:
            self._latest[conversation].cancel()
        self._latest = {other: work for other, work in self._latest.items() if not work.done()}
        self._latest[conversation] = asyncio.get_running_loop().run_in_executor(self._searching, _first, search, query)
        return self._latest[conversation]

    def _candidates(self, query: Query) -> Iterator[None]:
        for source in filter(None, (self._folders, *(self._archives if query.is_general else []))):
            next(source.candidates(query), None)
            yield None

    def _answers(self, query: Query) -> Iterator[Answer | None]:
        """The user's own sources go before an encyclopedia."""
        archives = self._archives if query.is_general else []
        if self._dictionary and query.term:
            yield self._dictionary.define(query.term)
        for database in self._databases:
            yield database.answer(query)
        if self._folders:
            yield self._reading.answer(query, self._folders.candidates(query))
        for archive in archives:
            if query.subject and (opening := archive.opening(query.subject)):
                yield self._reading.first_sentence(opening)
            yield self._reading.answer(query, archive.candidates(query))
        for database in self._databases:
            yield database.refusal(query)


def _first(search: Search, query: Query) -> Answer | None:
    found = None
    try:
        for found in filter(None, search(query)):
            if found is not NOT_SAID:
                break
    except Exception as error:  # the model can still answer
        log.error("looking something up failed: %s", trace_of(error))
    return found


def _paths(written: list[str]) -> list[Path]:
    return [user_path(path).absolute() for path in written]
