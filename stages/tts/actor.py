"""Chunks of text in, windows of sound out."""

import time
from collections import deque
from collections.abc import Iterator
from functools import partial

from stages.actor import BUSY, IDLE, Actor
from stages.floor import Mark, State
from stages.messages import Message
from stages.messages.speaking import Chunk, End, Prevoice, Sound, Tune
from stages.tts.take import Take
from stages.tts.voice import load_voice


class TtsActor(Actor):
    def load(self) -> None:
        self._voice = load_voice(self.settings.tts)
        self._queue = deque[Chunk | End]()
        self._windows: Iterator[Sound] | None = None
        self._opening: Take | None = None  # how the coming reply is expected to begin

    def handle(self, message: Message) -> None:
        if isinstance(message, Chunk | End):
            self._queue.append(message)
        elif isinstance(message, Prevoice):
            self._expect(message.spoken)
        elif isinstance(message, Tune):
            self._voice.volume = message.volume
            self._voice.speed = message.speed
            self._opening = None

    def step(self) -> float:
        if not self._queue:
            return self._prevoice()
        first = self._queue[0]
        floor = self.floors[first.conversation]
        if floor.state(first.epoch) is State.DRAFT and floor.noted(first.epoch, Mark.CHUNKS_VOICED):
            return IDLE  # the rest can wait until the user has finished
        if floor.state(first.epoch) is State.COMMITTED and floor.noted(first.epoch, Mark.CHUNKS_VOICED):
            self._opening = None  # no sound is kept from one turn for the next
        if isinstance(first, End):
            self._pass_on(first)
        elif floor.is_live(first.epoch):
            self._windows = self._windows or self._speak(first)
            with self.abortable(lambda message: not floor.is_live(first.epoch) and _differs(message, first.spoken)):
                if sound := next(self._windows, None):
                    self._pass_on(sound)
                    return BUSY
        self._queue.popleft()
        self._windows = None
        return BUSY

    def _pass_on(self, message: Sound | End) -> None:
        self.send("audio_out", message)
        floor = self.floors[message.conversation]
        if floor.noted(message.epoch, Mark.SOUND_PENDING):
            floor.note(message.epoch, Mark.SOUND_PENDING, 0)

    def _expect(self, spoken: str) -> Take:
        if not self._opening or self._opening.spoken != spoken:
            self._opening = Take(self._voice, spoken)
        return self._opening

    def _prevoice(self) -> float:
        take = self._opening
        if not take or take.begun:
            return IDLE
        with self.abortable(lambda message: _differs(message, take.spoken)):
            next(iter(take))
        return BUSY

    def _speak(self, chunk: Chunk) -> Iterator[Sound]:
        floor = self.floors[chunk.conversation]
        voiced = floor.noted(chunk.epoch, Mark.CHUNKS_VOICED) or 0
        may_be_reused = self.settings.turn.draft_ahead and not voiced
        take = self._expect(chunk.spoken) if may_be_reused else Take(self._voice, chunk.spoken)
        chunk.times.prevoiced = take.begun
        sound = partial(Sound, chunk.epoch, self._voice.rate_hz, conversation=chunk.conversation)
        for index, samples in enumerate(take):
            chunk.times.first_samples = time.monotonic()
            yield sound(samples.tobytes(), None if index else chunk)
        yield sound(b"")
        floor.note(chunk.epoch, Mark.CHUNKS_VOICED, voiced + 1)


def _differs(message: Message, spoken: str) -> bool:
    return isinstance(message, Chunk | Prevoice) and message.spoken != spoken
