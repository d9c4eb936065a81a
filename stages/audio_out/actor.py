"""Sound in; out comes the reply, once its turn is committed, and a report of what was heard."""

import gc
import sys

from stages.actor import Actor
from stages.audio import RATE_HZ, Resampler
from stages.audio_out.player import Player
from stages.audio_out.sinks import Clock, Sink, Speaker
from stages.audio_out.tape import Tape
from stages.messages import LOCAL, Message
from stages.messages.speaking import Played


class AudioOutActor(Actor):
    def load(self) -> None:
        Resampler(RATE_HZ, RATE_HZ)  # import its library now, not in the first reply
        gc.disable()  # collections happen only while no stream is open
        sys.setswitchinterval(0.001)  # the callback needs the interpreter's lock
        self._players = {LOCAL: Player(self.settings.audio, self.floors[LOCAL], self._open_speaker, self._pass_on)}

    def handle(self, message: Message) -> None:
        self._players[message.conversation].handle(message)

    def step(self) -> float:
        return min(player.step() for player in self._players.values())

    def _open_speaker(self, tape: Tape) -> Sink:
        audio = self.settings.audio
        if audio.device == "none":
            return Clock(tape, real_time=True)
        return Speaker(audio.output or audio.device, tape, self.wires.taps["echo"])

    def _pass_on(self, message: Message) -> None:
        if isinstance(message, Played):
            self.vitals.underruns.fetch_add(message.underruns)
        self.report(message)
