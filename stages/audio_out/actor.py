"""Sound in; out comes the reply, once its turn is committed, and a report of what was heard."""

import gc
import sys

from stages.actor import Actor
from stages.audio import RATE_HZ, Resampler
from stages.audio_out.line import Line
from stages.audio_out.player import Player
from stages.audio_out.sinks import Clock, Sink, Speaker
from stages.audio_out.tape import Tape
from stages.messages import LOCAL, Message
from stages.messages.serving import Leave, Voiced
from stages.messages.speaking import Played
from stages.seats import Seats
from stages.wiring import GATEWAY


class AudioOutActor(Actor):
    def load(self) -> None:
        Resampler(RATE_HZ, RATE_HZ)  # import its library now, not in the first reply
        gc.disable()  # collections happen only while no stream is open
        sys.setswitchinterval(0.001)  # the callback needs the interpreter's lock
        self._player = Player(self.settings.audio, self.floor(LOCAL), self._open_speaker, self._pass_on)
        self._lines = Seats(self._open_line)

    def handle(self, message: Message) -> None:
        if message.conversation == LOCAL:
            self._player.handle(message)
        elif isinstance(message, Leave):
            self._lines.vacate(message.conversation)
        elif line := self._lines.get(message.conversation):
            line.handle(message)

    def step(self) -> float:
        rest_s = self.attempt(LOCAL, self._player.step)
        for conversation, line in self._lines.items():
            rest_s = min(rest_s, self.attempt(conversation, line.step))
        return rest_s

    def drop_work(self, conversation: int) -> None:
        if conversation == LOCAL:
            self._player.drop_replies()
        elif line := self._lines.get(conversation):
            line.drop_replies()
        self._lines.renew(conversation)

    def _open_speaker(self, tape: Tape) -> Sink:
        audio = self.settings.audio
        if audio.device == "none":
            return Clock(tape, real_time=True)
        return Speaker(audio.output or audio.device, tape, self.wires.taps["echo"])

    def _open_line(self, conversation: int) -> Line:
        def offer(voiced: Voiced) -> bool:
            voiced.conversation = conversation
            return self.offer(GATEWAY, voiced)  # a full ring must not stop the speaker

        return Line(self.floor(conversation), offer, self._pass_on)

    def _pass_on(self, message: Message) -> None:
        if isinstance(message, Played):
            self.vitals.underruns.fetch_add(message.underruns)
        self.report(message)
