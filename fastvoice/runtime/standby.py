"""While the daemon has no models, audio out runs alone, so that alarms can still sound as a tone."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable

from fastvoice.models import Prepared
from fastvoice.runtime.assistant import Assistant
from fastvoice.runtime.tasks import Tasks
from stages.support.settings import Settings

AFTER_S = 2  # a usual start is over sooner, and so pays for no second process


class Standby:
    def __init__(self, adopt: Callable[[Assistant], None]) -> None:
        self.assistant: Assistant | None = None
        self._adopt = adopt

    @contextlib.asynccontextmanager
    async def running(self, settings: Settings) -> AsyncIterator[None]:
        tasks = Tasks()
        tasks.supervise("standing by for alarms", lambda: self._run(settings))
        try:
            yield
        finally:
            await tasks.cancel()

    async def _run(self, settings: Settings) -> None:
        await asyncio.sleep(AFTER_S)
        try:
            async with Assistant.running(Prepared(settings, settings), ["audio_out"]) as self.assistant:
                self._adopt(self.assistant)
                await asyncio.Future()
        finally:
            self.assistant = None
