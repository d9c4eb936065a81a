"""Transcribe whole recordings with the recogniser that the daemon has loaded."""

import asyncio
import threading
from collections.abc import Iterable

from fastvoice.gateways.limits import MOST_TRANSCRIPTIONS, Busy
from fastvoice.gateways.link import Link
from fastvoice.listening.subtitles import Segment
from fastvoice.listening.transcription import passages
from stages.sound.audio import Samples
from stages.support.errors import FastVoiceError
from stages.support.settings import Settings


class RecordingTranscriber:
    def __init__(self, link: Link, settings: Settings) -> None:
        self._link = link
        self._settings = settings
        self._places = asyncio.Semaphore(MOST_TRANSCRIPTIONS)

    async def text(self, recording: Iterable[Samples]) -> str:
        return " ".join(segment.text for segment in await self.segments(recording, as_subtitles=False))

    async def segments(self, recording: Iterable[Samples], as_subtitles: bool) -> list[Segment]:
        loop = asyncio.get_running_loop()
        abandoned = threading.Event()

        def recognise(samples: Samples) -> str:
            if abandoned.is_set():
                raise FastVoiceError("the client has gone")
            return asyncio.run_coroutine_threadsafe(self._link.recognise(samples), loop).result()

        def transcribe() -> list[Segment]:
            found = passages(recording, self._settings, recognise)
            return [part for passage in found for part in (passage.segments if as_subtitles else [passage.whole])]

        if self._places.locked():
            raise Busy(f"{MOST_TRANSCRIPTIONS} recordings are being transcribed already; try again")
        async with self._places:
            try:
                return await asyncio.to_thread(transcribe)
            finally:
                abandoned.set()
