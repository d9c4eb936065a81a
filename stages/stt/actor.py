"""Speech in, a transcript out at every checkpoint."""

import time

from stages.actor import BUSY, IDLE, Actor
from stages.audio import from_bytes
from stages.messages import AnyMessage, Checkpoint, Speech, Transcript
from stages.stt.cleanup import is_often_invented, without_wake_word
from stages.stt.engines import load_recogniser
from stages.stt.window import Window


class SttActor(Actor):
    def load(self) -> None:
        self._recogniser = load_recogniser(self.settings.stt)
        self._utterance = 0
        self._window = Window(self._recogniser)
        self._pending: tuple[Checkpoint, int] | None = None

    def handle(self, message: AnyMessage) -> None:
        match message:
            case Speech():
                if message.utterance != self._utterance:
                    self.step()  # the last utterance is still owed its pass
                    self._utterance, self._window = message.utterance, Window(self._recogniser)
                self._window.extend(from_bytes(message.samples))
            case Checkpoint() if message.utterance.number == self._utterance:
                self._pending = message, self._window.length  # overtakes one that has not started

    def step(self) -> float:
        if not self._pending:
            return IDLE
        (checkpoint, length), self._pending = self._pending, None
        utterance, times = checkpoint.utterance, checkpoint.times
        times.recognising = time.monotonic()
        text = self._window.transcribe(length, at_pause=bool(checkpoint.epoch))
        if utterance.wake_word:
            text = without_wake_word(text, utterance.wake_word)
        if is_often_invented(text) and (utterance.over_reply or not utterance.clear):
            text = ""
        times.transcript = time.monotonic()
        self.send("llm", Transcript(utterance, checkpoint.epoch, times, text))
        return BUSY
