"""Speech to text: one turn, ended by our rule or else by the client."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from wyoming.asr import Transcript
from wyoming.audio import AudioChunk, AudioChunkConverter
from wyoming.event import Event

from fastvoice.gateways.link import Conversation
from fastvoice.gateways.microphone import ClientMicrophone
from fastvoice.gateways.transcriber import RecordingTranscriber
from stages.messages.serving import Answered, Heard, Hearing
from stages.sound.audio import RATE_HZ
from stages.support.errors import BadInput

Write = Callable[[Event], Awaitable[None]]


class Dictation:
    def __init__(
        self, conversation: Conversation, transcriber: RecordingTranscriber, window_s: float, write: Write
    ) -> None:
        self._conversation = conversation
        self._transcriber = transcriber
        self._write = write
        self._microphone = ClientMicrophone(conversation, RATE_HZ)
        self._converter = AudioChunkConverter(RATE_HZ, width=2, channels=1)
        self._listening = asyncio.create_task(self._listen(window_s))

    def add(self, chunk: AudioChunk) -> None:
        if not (8000 <= chunk.rate <= 192_000 and chunk.width in (1, 2, 3, 4) and chunk.channels in (1, 2)):
            raise BadInput("audio must have 8 to 192 kHz, and one or two channels")
        if len(chunk.audio) % (chunk.width * chunk.channels):
            raise BadInput("an audio chunk must hold whole samples")
        if self._conversation.is_open:
            self._microphone.add(self._converter.convert(chunk).audio)

    async def stop(self) -> None:
        if self._conversation.is_open:
            recording = self._microphone.take()
            self.close()
            await self._write(Transcript(await self._transcriber.text(recording)).event())

    def close(self) -> None:
        self._listening.cancel()
        self._conversation.close()

    async def _listen(self, window_s: float) -> None:
        """Home Assistant leaves the turn's end to us, so we must also give up when nobody speaks."""
        text = ""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(window_s) as window:
                while not text:
                    match await self._conversation.receive():
                        case Hearing():
                            window.reschedule(None)
                        case Heard() as heard:
                            text = heard.text
                        case Answered() if window.when() is None:
                            window.reschedule(asyncio.get_running_loop().time() + window_s)
        self._conversation.close()
        with contextlib.suppress(OSError, RuntimeError):
            await self._write(Transcript(text).event())
