"""Sound in; out comes the reply, once its turn is committed, and a report of what was heard."""

import gc
import sys

from stages.audio_out.buffer import PlaybackBuffer
from stages.audio_out.player import Player
from stages.audio_out.session import PlaybackSession
from stages.audio_out.sinks import Clock, Sink, Speaker
from stages.messages import LOCAL, Message
from stages.messages.serving import Leave, Voiced
from stages.messages.speaking import Played
from stages.pipeline.actor import Actor
from stages.pipeline.sessions import Sessions
from stages.pipeline.wiring import GATEWAY
from stages.sound.audio import RATE_HZ, Resampler


class AudioOutActor(Actor):
    def load(self) -> None:
        Resampler(RATE_HZ, RATE_HZ)  # import its library now, not in the first reply
        gc.disable()  # collections happen only while no stream is open
        sys.setswitchinterval(0.001)  # the callback needs the interpreter's lock
        self._player = Player(self.settings.audio, self.floor(LOCAL), self._open_speaker, self._pass_on)
        self._sessions = Sessions(self._open_session)

    def handle(self, message: Message) -> None:
        if message.conversation == LOCAL:
            self._player.handle(message)
        elif isinstance(message, Leave):
            self._sessions.vacate(message.conversation)
        elif session := self._sessions.get(message.conversation):
            session.handle(message)

    def step(self) -> float:
        rest_s = self.attempt(LOCAL, self._player.step)
        for conversation, session in self._sessions.items():
            rest_s = min(rest_s, self.attempt(conversation, session.step))
        return rest_s

    def drop_work(self, conversation: int) -> None:
        if conversation == LOCAL:
            self._player.drop_replies()
        elif session := self._sessions.get(conversation):
            session.drop_replies()
        self._sessions.renew(conversation)

    def _open_speaker(self, buffer: PlaybackBuffer) -> Sink:
        audio = self.settings.audio
        if audio.device == "none":
            return Clock(buffer, real_time=True)
        return Speaker(audio.output or audio.device, buffer, self.wires.taps["echo"])

    def _open_session(self, conversation: int) -> PlaybackSession:
        def offer(voiced: Voiced) -> bool:
            voiced.conversation = conversation
            return self.offer(GATEWAY, voiced)  # a full ring must not stop the speaker

        return PlaybackSession(self.floor(conversation), offer, self._pass_on)

    def _pass_on(self, message: Message) -> None:
        if isinstance(message, Played):
            self.vitals.underruns.fetch_add(message.underruns)
        self.report(message)
