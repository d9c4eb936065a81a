"""A model server, reached from a thread of its own so that no request blocks the stage."""

import asyncio
import contextlib
import threading
from collections import deque
from collections.abc import Callable, Iterator

from stages.llm.backend import ModelFailed
from stages.llm.chat_api import PROBE, Body, ChatApi, Delta, Refused
from stages.llm.server_reasoning import Answer, Habit
from stages.support.settings import LlmSettings

LOAD_WITHIN_S = 300  # a server may load its model at the first request, and gives that up if we leave
AWAIT_WARMING_SHARE = 1 / 3  # of `llm.timeout_s`
RETRY_S = 3
GREETING_TOKENS = 400  # enough to reason about a greeting


class ChatServer:
    def __init__(self, settings: LlmSettings, on_news: Callable[[], None], on_problem: Callable[[str], None]) -> None:
        """`on_problem` is told what is wrong, and told nothing once the server works again."""
        self._settings = settings
        self._on_news = on_news
        self._on_problem = on_problem
        self._problem = ""
        self._habit = Habit()
        self._has_greeted = False
        self._to_warm: Body | None = None
        self._warm_request: asyncio.Task[None] | None = None
        self._retry: asyncio.TimerHandle | None = None
        self._must_warm = asyncio.Event()
        self._is_warm = asyncio.Event()
        self._loop = asyncio.new_event_loop()
        self._warming = self._loop.create_task(self._keep_warm())
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def warm(self, body: Body) -> None:
        """Have the server read this prompt into its cache. Of those that pile up, only the latest is sent."""
        self._loop.call_soon_threadsafe(self._want_warm, body)

    def complete(self, body: Body) -> Iterator[Delta | None]:
        """None stands for "nothing yet". Closing this cancels the request."""
        arrived = deque[Delta]()
        request = asyncio.run_coroutine_threadsafe(self._complete(body, arrived), self._loop)
        request.add_done_callback(lambda _: self._on_news())
        try:
            while not request.done() or arrived:
                yield arrived.popleft() if arrived else None
            request.result()
        finally:
            request.cancel()

    async def _complete(self, body: Body, arrived: deque[Delta]) -> None:
        def take(deltas: list[Delta]) -> None:
            arrived.extend(deltas)
            self._note("")
            self._on_news()

        self._to_warm = None
        # A second request at once would land in another of the server's caches, which is cold.
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._is_warm.wait(), AWAIT_WARMING_SHARE * self._settings.timeout_s)
        try:
            await self._stream(body, self._settings.timeout_s, take)
        except ModelFailed as failure:
            self._note(str(failure))
            if failure.reply == "model.unreachable" and self._warm_request:
                self._warm_request.cancel()  # nobody is left to answer it, and probes would queue behind it
            if not isinstance(failure, Refused):  # a probe would pass, and hide the warning
                self._probe_soon()
            raise

    async def _stream(self, body: Body, patience_s: float, take: Callable[[list[Delta]], None]) -> None:
        answer = Answer(self._habit)
        ran_out = body["max_tokens"] == 1  # which not every server admits
        try:
            async with asyncio.timeout(patience_s) as limit:
                async for delta in self._api.stream(body):
                    ran_out |= delta.ran_out
                    if delta.content or delta.tool_calls:
                        limit.reschedule(self._loop.time() + patience_s)
                    if delta.content:
                        take(answer.feed(delta))
                    if delta.tool_calls:
                        take([Delta(tool_calls=delta.tool_calls)])
        except TimeoutError as error:
            raise self._api.failure("slow", f"wrote nothing for {patience_s:g} s; see llm.timeout_s") from error
        if not ran_out:
            take(answer.finish())

    async def _keep_warm(self) -> None:
        self._api = ChatApi(self._settings)
        while True:
            self._is_warm.set()
            await self._must_warm.wait()
            self._must_warm.clear()
            body, self._to_warm = self._to_warm, None
            if body:
                self._is_warm.clear()
                self._warm_request = asyncio.create_task(self._warm(body))
                await asyncio.wait([self._warm_request])

    async def _warm(self, body: Body) -> None:
        started = self._loop.time()
        try:
            await self._greet()
            await self._stream(body | {"max_tokens": 1}, LOAD_WITHIN_S, lambda _: None)  # 0 can mean no limit
        except ModelFailed as failure:
            self._note(str(failure))
        else:
            if self._loop.time() - started < self._settings.timeout_s:
                self._note("")
        self._probe_soon()

    async def _greet(self) -> None:
        """Learn the model's habit while nobody waits, so that the first reply need not be held back."""
        if self._habit.starts_reasoning is None and not self._has_greeted:
            await self._stream(PROBE | {"max_tokens": GREETING_TOKENS}, LOAD_WITHIN_S, lambda _: None)
            self._has_greeted = True

    def _want_warm(self, body: Body) -> None:
        self._to_warm = body
        self._must_warm.set()

    def _probe_soon(self) -> None:
        if self._retry:
            self._retry.cancel()
        self._retry = self._loop.call_later(RETRY_S, self._probe)

    def _probe(self) -> None:
        if self._problem and not self._to_warm:
            self._want_warm(PROBE)

    def _note(self, problem: str) -> None:
        if problem != self._problem:
            self._problem = problem
            self._on_problem(problem)
