"""Speech in, a transcript out at every checkpoint."""

import time
from functools import partial

from stages.actor import BUSY, IDLE, Actor
from stages.language import load_language
from stages.messages import Message
from stages.messages.hearing import Checkpoint, Expect, Speech
from stages.stt.engines import load_recogniser
from stages.stt.transcriber import Transcriber
from stages.stt.vocabulary import Vocabulary


class SttActor(Actor):
    def load(self) -> None:
        self._recogniser = load_recogniser(self.settings.stt)
        self._transcribers = {
            conversation: Transcriber(
                self._recogniser, load_language(), self.settings.stt.freeze_after_s, time.monotonic, self.report
            )
            for conversation in self.floors
        }

    def handle(self, message: Message) -> None:
        if isinstance(message, Speech | Checkpoint):
            self._transcribers[message.conversation].take(message)
        elif isinstance(message, Expect):
            own = self.settings.stt.vocabulary
            self._recogniser.vocabulary = Vocabulary(load_language(), own, message.sentences, message.names)

    def step(self) -> float:
        for transcriber in self._transcribers.values():
            if due := transcriber.due:
                with self.abortable(partial(_overtakes, due)):
                    transcriber.work()
                return BUSY
        return IDLE


def _overtakes(checkpoint: Checkpoint, newer: Message) -> bool:
    """The user went on, and has paused again."""
    return isinstance(newer, Checkpoint) and bool(newer.epoch) and newer.utterance.number == checkpoint.utterance.number
