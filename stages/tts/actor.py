"""Chunks of text in, windows of sound out."""

from functools import partial

from stages.messages import Message
from stages.messages.serving import Leave
from stages.messages.speaking import Chunk, End, Prevoice, Tune
from stages.pipeline.actor import BUSY, IDLE, Actor
from stages.pipeline.sessions import Sessions
from stages.tts.session import RESTING, TtsSession
from stages.tts.voice import load_voice


class TtsActor(Actor):
    def load(self) -> None:
        self._voice = load_voice(self.settings.tts)
        self._speed = self._voice.speed
        self._sessions = Sessions(self._open_session)

    def _open_session(self, conversation: int) -> TtsSession:
        reuses = self.settings.turn.draft_ahead
        return TtsSession(conversation, self._voice, self.floor(conversation), reuses, partial(self.send, "audio_out"))

    def handle(self, message: Message) -> None:
        match message:
            case Chunk() | End() | Prevoice() if session := self._sessions.get(message.conversation):
                session.take(message)
            case Leave():
                self._sessions.vacate(message.conversation)
            case Tune():
                self._voice.volume = message.volume
                self._speed = message.speed
                for session in self._sessions:
                    session.forget_opening()

    def step(self) -> float:
        session = min(self._sessions, key=lambda session: session.rank, default=None)
        if not session or session.rank == RESTING:
            return IDLE
        return self.attempt(session.conversation, partial(self._advance, session))

    def is_awaited(self, conversation: int) -> bool:
        return any(session.is_awaited for session in self._sessions if session.conversation == conversation)

    def drop_work(self, conversation: int) -> None:
        self._sessions.renew(conversation)
        self._voice.speed = self._speed
        list(self._voice.speak("Hello."))  # raises if the voice itself is broken

    def _advance(self, session: TtsSession) -> float:
        self._voice.speed = self._speed * (session.speed or 1)
        with self.abortable(session.is_overtaken_by):
            session.step()
        return BUSY
