"""Background work that cannot die unseen."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine

RETRY_S = (0.1, 0.5, 2, 5)
HEALTHY_AFTER_S = 30

log = logging.getLogger(__name__)


class Tasks:
    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()
        self._failures: dict[str, tuple[float, str]] = {}  # the last one of each task, with its time

    @property
    def warnings(self) -> list[str]:
        now = time.monotonic()
        return [text for failed_at, text in self._failures.values() if now - failed_at < HEALTHY_AFTER_S]

    def supervise(self, purpose: str, start: Callable[[], Awaitable[None]]) -> None:
        """Start the work again whenever it raises."""
        self.spawn(self._keep_running(purpose, start))

    def spawn(self, work: Coroutine[None, None, None]) -> None:
        """For work that handles its own errors."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _keep_running(self, purpose: str, start: Callable[[], Awaitable[None]]) -> None:
        in_a_row = 0
        while True:
            started = time.monotonic()
            try:
                return await start()
            except Exception as error:
                now = time.monotonic()
                in_a_row = 0 if now - started > HEALTHY_AFTER_S else in_a_row
                if not in_a_row:  # once, or a lasting fault would flood the log
                    log.exception("%s failed", purpose)
                self._failures[purpose] = now, f"{purpose} failed, and is being tried again: {error}"
            await asyncio.sleep(RETRY_S[min(in_a_row, len(RETRY_S) - 1)])
            in_a_row += 1
