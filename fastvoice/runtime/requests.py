"""Typed questions, recordings and announcements, from programs that await their outcomes."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fastvoice.dialogue.report import as_json
from fastvoice.dialogue.turn import Kind, Outcome, Turn
from fastvoice.gateways.control.protocol import Request
from fastvoice.gateways.limits import checked_text
from fastvoice.listening.recordings import read_question
from fastvoice.runtime.assistant import Assistant
from stages.messages.speaking import Output
from stages.sound.audio import Samples
from stages.support.errors import BadInput, FastVoiceError
from stages.text.chunker import Chunker

MOST_WAITING = 8
ATTEMPTS = 3
SPEAKING = ("tts", "audio_out")
HEARING = ("vad", "stt")


def check_output(out: Path | None, question: Path | None = None) -> None:
    """Find out now, without harming what is there, whether a WAV can be written."""
    if not out:
        return
    existed = out.exists()
    if existed and not out.is_file():
        raise BadInput(f"cannot write {out}: not a regular file")
    if existed and question and question.exists() and out.samefile(question):
        raise BadInput(f"writing {out} would overwrite the question; choose another file")
    try:
        out.open("ab").close()
    except OSError as error:
        raise BadInput(f"cannot write {out}: {error.strerror}") from error
    if not existed:
        out.unlink()


def _output(out: Path | None, real_time: bool) -> Output:
    return Output(str(out.absolute()), real_time) if out else Output()


class Requests:
    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant
        self._waiting = 0

    async def ask(self, text: str, out: Path | None = None) -> Turn:
        text = checked_text(text)
        return await self._perform(lambda: Turn(Kind.TYPED, text, _output(out, real_time=False), patience_s=0), out)

    async def hear(self, samples: Samples, out: Path | None = None, real_time: bool = True) -> list[Turn]:
        """Every turn that the recording led to, merged parts included."""
        recording = await self._perform(
            lambda: Turn(Kind.RECORDING, output=_output(out, real_time), patience_s=0, samples=samples.tobytes()), out
        )
        questions = [part for part in recording.parts if part.text]
        if recording.outcome is Outcome.INTERRUPTED and not (questions and questions[-1].outcome is recording.outcome):
            raise FastVoiceError("the question was interrupted before it had been heard")
        return questions

    async def say(self, text: str, out: Path | None = None) -> tuple[list[str], bool]:
        """Returns the strings given to the voice, and whether they were cut short."""
        text = checked_text(text)
        turn = await self._perform(lambda: Turn(Kind.ANNOUNCEMENT, text, _output(out, real_time=False)), out)
        phrases = Chunker(self._assistant.settings.tts, self._assistant.language).split(text)
        return [phrase.spoken for phrase in phrases], turn.outcome is Outcome.INTERRUPTED

    async def _perform(self, new_turn: Callable[[], Turn], out: Path | None) -> Turn:
        check_output(out)
        if self._waiting > MOST_WAITING:
            raise BadInput(f"{MOST_WAITING} requests are waiting already; try again when they are done")
        self._waiting += 1
        try:
            for _ in range(ATTEMPTS):
                turn = new_turn()
                if not await self._attempt(turn):
                    break
        finally:
            self._waiting -= 1
        if turn.outcome is Outcome.FAILED:
            raise FastVoiceError(f"the turn failed because {turn.cause}" if turn.stage_lost else turn.cause)
        return turn

    async def _attempt(self, turn: Turn) -> bool:
        """Returns whether to try again. Unless a stage was replaced, the same exception would only come again."""
        supervisor = self._assistant.supervisor
        # Whether it needs the model is known only once it has been routed.
        await supervisor.until_ready(SPEAKING + HEARING if turn.kind is Kind.RECORDING else SPEAKING)
        if not turn.output.path and (problem := self._assistant.problems.get("audio_out")):
            raise FastVoiceError(f"{problem}, or use --out")
        restarts = supervisor.restarts
        await self._assistant.take_turn(turn)
        return turn.worth_retrying and supervisor.restarts > restarts


async def perform(request: Request, requests: Requests) -> dict[str, Any]:
    """An `ask` or a `say`, with its result as JSON."""
    out = Path(request.out) if request.out else None
    if request.command == "say":
        chunks, interrupted = await requests.say(request.text or "", out)
        return {"chunks": chunks, "interrupted": interrupted}
    if not request.file:
        return as_json(await requests.ask(request.text or "", out))
    check_output(out, question=Path(request.file))
    turns = await requests.hear(await asyncio.to_thread(read_question, Path(request.file)), out)
    if not turns:
        raise BadInput(f"no speech was found in {request.file}")
    return as_json(turns[-1])
