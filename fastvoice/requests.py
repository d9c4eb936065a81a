"""Typed questions, recordings and announcements. They take the floor by the same route as speech."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

from fastvoice.assistant import Assistant
from fastvoice.control.protocol import Request
from fastvoice.recordings import read_question
from fastvoice.turn import Turn
from stages import messages as m
from stages.audio import Samples
from stages.errors import BadInput, FastVoiceError
from stages.floor import State
from stages.llm.chunker import Chunker

LONGEST_TEXT = 4000
MOST_WAITING = 8
ATTEMPTS = 3
POLL_S = 0.01
REPORT_LOST_AFTER_S = 15

T = TypeVar("T")


class _StageLost(FastVoiceError):
    pass


def checked_text(text: str) -> str:
    if not text.strip():
        raise BadInput("the text is empty")
    if len(text) > LONGEST_TEXT:
        raise BadInput(f"the text has {len(text)} characters; the limit is {LONGEST_TEXT}")
    return text.encode(errors="replace").decode().strip()


def check_output(out: Path | None) -> None:
    """Find out now, without harming what is there, whether a WAV can be written."""
    if not out:
        return
    existed = out.exists()
    if existed and not out.is_file():
        raise BadInput(f"cannot write {out}: not a regular file")
    try:
        out.open("ab").close()
    except OSError as error:
        raise BadInput(f"cannot write {out}: {error.strerror}") from error
    if not existed:
        out.unlink()


class Requests:
    """One at a time, in the order they came."""

    def __init__(self, assistant: Assistant) -> None:
        self._assistant, self._floor, self._send = assistant, assistant.floor, assistant.supervisor.send
        self._turnstile = asyncio.Lock()
        self._waiting = self._faults = 0

    async def ask(self, text: str, out: Path | None = None) -> Turn:
        text = checked_text(text)

        async def attempt() -> Turn:
            self._assistant.interrupt()
            now = time.monotonic()
            epoch = self._take_floor()
            self._send("llm", m.Ask(epoch, text, m.Timeline(speech_end=now)))
            if not (turn := await self._turn(epoch)):
                raise FastVoiceError("the question was interrupted before it was read")
            return turn

        return await self._perform(attempt, out, real_time=False)

    async def hear(self, samples: Samples, out: Path | None = None, real_time: bool = True) -> list[Turn]:
        """Every turn that the recording led to, merged parts included."""

        async def attempt() -> list[Turn]:
            assistant = self._assistant
            assistant.interrupt()
            assistant.fed = None
            self._send("vad", m.Feed(samples.tobytes()))
            fed = await self._until(lambda: assistant.fed)
            return [turn for epoch in fed.epochs if (turn := await self._turn(epoch))]

        return await self._perform(attempt, out, real_time)

    async def say(self, text: str, out: Path | None = None) -> tuple[list[str], bool]:
        """Returns the strings given to the voice, and whether they were cut short."""
        chunker = Chunker(self._assistant.settings.tts)
        phrases = [*chunker.feed(checked_text(text)), *chunker.flush()]

        async def attempt() -> bool:
            await self._until(lambda: not self._floor.paused and not self._floor.epochs())
            epoch = self._take_floor()
            for phrase in phrases:
                self._send("tts", m.Chunk(epoch, *phrase))
            self._send("tts", m.End(epoch))
            await self._until(lambda: epoch in self._assistant.outcomes)
            played = self._assistant.outcomes[epoch]
            return isinstance(played, m.Played) and played.interrupted

        return [phrase.spoken for phrase in phrases], await self._perform(attempt, out, real_time=False)

    def _take_floor(self) -> int:
        epoch = self._floor.open()
        self._floor.commit(epoch, due=time.monotonic())
        return epoch

    async def _turn(self, epoch: int) -> Turn | None:
        outcomes = self._assistant.outcomes
        await self._until(lambda: self._floor.state(epoch) is not State.COMMITTED)
        deadline = time.monotonic() + REPORT_LOST_AFTER_S

        def reported() -> bool:
            return (epoch in outcomes and not isinstance(outcomes[epoch], m.Played)) or time.monotonic() > deadline

        await self._until(reported)
        return turn if isinstance(turn := outcomes.get(epoch), Turn) else None

    async def _until(self, condition: Callable[[], T | None]) -> T:
        assistant = self._assistant
        while True:
            if assistant.supervisor.failure:
                raise assistant.supervisor.failure
            if assistant.faults != self._faults:
                raise _StageLost(f"the turn failed because {assistant.last_fault}; ask again")
            if result := condition():
                return result
            await asyncio.sleep(POLL_S)

    async def _perform(self, attempt: Callable[[], Awaitable[T]], out: Path | None, real_time: bool) -> T:
        assistant, attempts_left = self._assistant, ATTEMPTS
        check_output(out)
        async with self._queue():
            while True:
                await assistant.supervisor.until_ready()
                self._faults, tools_run = assistant.faults, assistant.tools.started
                try:
                    async with self._output(out, real_time):
                        return await attempt()
                except _StageLost:
                    attempts_left -= 1
                    if not attempts_left or assistant.tools.started != tools_run:  # a tool runs at most once
                        raise

    @contextlib.asynccontextmanager
    async def _queue(self) -> AsyncIterator[None]:
        if self._waiting > MOST_WAITING:
            raise BadInput(f"{MOST_WAITING} requests are waiting already; try again when they are done")
        self._waiting += 1
        try:
            async with self._turnstile:
                yield
        finally:
            self._waiting -= 1

    @contextlib.asynccontextmanager
    async def _output(self, out: Path | None, real_time: bool) -> AsyncIterator[None]:
        if out:
            self._send("audio_out", m.Divert(str(out.absolute()), real_time))
        elif problem := self._assistant.problems.get("audio_out"):
            raise FastVoiceError(f"{problem}, or use --out")
        try:
            yield
        finally:
            if out:
                self._send("audio_out", m.Divert(""))


async def perform(request: Request, requests: Requests) -> dict[str, Any]:
    """An `ask` or a `say`, with its result as JSON."""
    out = Path(request.out) if request.out else None
    if request.command == "say":
        chunks, interrupted = await requests.say(request.text or "", out)
        return {"chunks": chunks, "interrupted": interrupted}
    if not request.file:
        return (await requests.ask(request.text or "", out)).to_json()
    turns = await requests.hear(await asyncio.to_thread(read_question, Path(request.file)), out)
    if not turns:
        raise BadInput(f"no speech was found in {request.file}")
    return turns[-1].to_json()
