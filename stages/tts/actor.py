"""Chunks of text in, windows of sound out."""

from functools import partial

from stages.actor import BUSY, IDLE, Actor
from stages.messages import Message
from stages.messages.serving import Leave
from stages.messages.speaking import Chunk, End, Prevoice, Tune
from stages.seats import Seats
from stages.tts.booth import RESTING, Booth
from stages.tts.voice import load_voice


class TtsActor(Actor):
    def load(self) -> None:
        self._voice = load_voice(self.settings.tts)
        self._speed = self._voice.speed
        self._booths = Seats(self._open_booth)

    def _open_booth(self, conversation: int) -> Booth:
        reuses = self.settings.turn.draft_ahead
        return Booth(conversation, self._voice, self.floor(conversation), reuses, partial(self.send, "audio_out"))

    def handle(self, message: Message) -> None:
        match message:
            case Chunk() | End() | Prevoice() if booth := self._booths.get(message.conversation):
                booth.take(message)
            case Leave():
                self._booths.vacate(message.conversation)
            case Tune():
                self._voice.volume = message.volume
                self._speed = message.speed
                for booth in self._booths:
                    booth.forget_opening()

    def step(self) -> float:
        booth = min(self._booths, key=lambda booth: booth.rank, default=None)
        if not booth or booth.rank == RESTING:
            return IDLE
        return self.attempt(booth.conversation, partial(self._advance, booth))

    def is_awaited(self, conversation: int) -> bool:
        return any(booth.is_awaited for booth in self._booths if booth.conversation == conversation)

    def drop_work(self, conversation: int) -> None:
        self._booths.renew(conversation)
        self._voice.speed = self._speed
        list(self._voice.speak("Hello."))  # raises if the voice itself is broken

    def _advance(self, booth: Booth) -> float:
        self._voice.speed = self._speed * (booth.speed or 1)
        with self.abortable(booth.is_overtaken_by):
            booth.step()
        return BUSY
