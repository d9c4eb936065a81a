"""Chunks of text in, windows of sound out."""

import time
from collections import deque
from collections.abc import Iterator
from functools import partial

from stages.actor import BUSY, IDLE, Actor
from stages.floor import Mark
from stages.messages import Message
from stages.messages.speaking import Chunk, End, Sound, Tune
from stages.tts.pacing import paced
from stages.tts.voice import load_voice


class TtsActor(Actor):
    def load(self) -> None:
        self._voice = load_voice(self.settings.tts)
        self._queue = deque[Chunk | End]()
        self._windows: Iterator[Sound] | None = None

    def handle(self, message: Message) -> None:
        if isinstance(message, Chunk | End):
            self._queue.append(message)
        elif isinstance(message, Tune):
            self._voice.volume = message.volume
            self._voice.speed = message.speed

    def step(self) -> float:
        if not self._queue:
            return IDLE
        first = self._queue[0]
        if isinstance(first, End):
            self.send("audio_out", first)
        elif self.floors[first.conversation].is_live(first.epoch):
            self._windows = self._windows or self._speak(first)
            if sound := next(self._windows, None):
                self.send("audio_out", sound)
                return BUSY
        self._queue.popleft()
        self._windows = None
        return BUSY

    def _speak(self, chunk: Chunk) -> Iterator[Sound]:
        rate_hz = self._voice.rate_hz
        sound = partial(Sound, chunk.epoch, rate_hz, conversation=chunk.conversation)
        for index, samples in enumerate(paced(self._voice.speak(chunk.spoken), chunk.spoken, rate_hz)):
            chunk.times.first_samples = time.monotonic()
            yield sound(samples.tobytes(), None if index else chunk)
        yield sound(b"")
        floor = self.floors[chunk.conversation]
        voiced = floor.noted(chunk.epoch, Mark.CHUNKS_VOICED) or 0
        floor.note(chunk.epoch, Mark.CHUNKS_VOICED, voiced + 1)
