"""The gateway's process. It is supervised like a stage, but the local conversation never needs it."""

import asyncio
import gc
import os
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NoReturn

import uvloop

from fastvoice.gateways.link import Link
from fastvoice.gateways.transcriber import RecordingTranscriber
from stages.messages.health import Problem, Ready
from stages.pipeline.actor import HEARTBEAT_S
from stages.pipeline.wiring import SUPERVISOR, Wires
from stages.support import memory
from stages.support.errors import FastVoiceError
from stages.support.settings import Settings

RETRY_S = 2

Listen = Callable[[], Awaitable[object]]


def _give_back_memory() -> None:
    """A lost connection leaves its buffers in a cycle. Python counts objects, not bytes, so it would not hurry."""
    if gc.collect():
        memory.give_back()


class Gateway:
    def __init__(self, name: str, settings: Settings, wires: Wires) -> None:
        self._settings = settings
        self._wires = wires
        self._vitals = wires.vitals[name]
        self._refusals: Callable[[], str] = lambda: ""

    def run(self) -> NoReturn:
        uvloop.run(self._serve())

    async def _serve(self) -> NoReturn:
        link = Link(self._wires)
        waiting = self._listeners(link)
        listening: list[object] = []
        problem = await self._start(waiting, listening)
        link.send(SUPERVISOR, Problem(problem))
        link.send(SUPERVISOR, Ready())
        gc.freeze()  # the protocols' libraries, so that each collection is short
        while True:
            for _ in range(round(RETRY_S / HEARTBEAT_S)):
                self._vitals.beats.fetch_add(1)
                await asyncio.sleep(HEARTBEAT_S)
            _give_back_memory()
            if problem != (problem := await self._start(waiting, listening)):
                link.send(SUPERVISOR, Problem(problem))

    def _listeners(self, link: Link) -> dict[str, Listen]:
        serve, transcriber = self._settings.serve, RecordingTranscriber(link, self._settings)
        listeners: dict[str, Listen] = {}
        if serve.http:
            from fastvoice.gateways import http

            listeners[serve.http] = partial(http.listen, self._settings, link, transcriber)
        if serve.wyoming:
            from fastvoice.gateways.wyoming.server import WyomingServer

            wyoming = WyomingServer(self._settings, link, transcriber)
            listeners[serve.wyoming] = wyoming.listen
            self._refusals = lambda: wyoming.admission.problem
        return listeners

    async def _start(self, waiting: dict[str, Listen], listening: list[object]) -> str:
        """Returns what keeps any of them from listening, or a client from connecting."""
        problems = []
        for address, listen in list(waiting.items()):
            try:
                listening.append(await listen())
                del waiting[address]
            except OSError as error:
                cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
                problems.append(f"cannot listen on {address}: {cause}")
            except FastVoiceError as error:
                problems.append(str(error))
        return "; ".join(filter(None, [*problems, self._refusals()]))
