"""Sound in; out comes the reply, once its turn is committed, and a report of what was heard."""

import gc
import sys
import time
from collections import deque

from stages.actor import BUSY, IDLE, Actor
from stages.audio import RATE_HZ, Resampler, Samples
from stages.audio_out.cues import tone
from stages.audio_out.reply import Reply
from stages.audio_out.sinks import Clock, Sink, Speaker, write_wav
from stages.audio_out.tape import Tape
from stages.devices import RETRY_S, DeviceError
from stages.floor import Mark, State
from stages.messages import AnyMessage, Cue, Divert, End, Problem, Reopen, Sound

WATCH_PLAYBACK_S = 0.02


class AudioOutActor(Actor):
    def load(self) -> None:
        Resampler(RATE_HZ, RATE_HZ)  # import its library now, not in the first reply
        gc.disable()  # collections happen only while no stream is open
        sys.setswitchinterval(0.001)  # the callback needs the interpreter's lock
        self._tape = Tape(self.floor)
        self._replies: dict[int, Reply] = {}
        self._reported = deque[int](maxlen=64)
        self._divert = Divert("")
        self._diverted: list[Samples] = []
        self._sink: Sink | None = None
        self._problem = ""
        self._used_at = 0.0
        self._open()  # to find out now whether it can be
        self._close()

    def handle(self, message: AnyMessage) -> None:
        match message:
            case Sound() | End() if message.epoch not in self._reported:
                lead_in_s = self.settings.audio.lead_in_ms / 1000
                reply = self._replies.setdefault(message.epoch, Reply(message.epoch, lead_in_s))
                if isinstance(message, Sound):
                    reply.add(message)
                else:
                    reply.ended = True
            case Cue():
                sink = self._open()
                if sink and message.name != "none" and (self.settings.audio.cues or message.name == "alarm"):
                    self._tape.cue = tone(message.name, sink.rate_hz)
            case Divert():
                self._close()
                self._divert, self._diverted = message, []
            case Reopen():
                self._close()

    def step(self) -> float:
        for reply in list(self._replies.values()):
            if not self.floor.is_live(reply.epoch):
                self._retire(reply, interrupted=True)
        if self._sink:
            self._sink.check()
        if not self._replies:
            self._rest()
            return IDLE
        reply = next(iter(self._replies.values()))
        if sink := self._open():
            reply.load(self._tape, sink.rate_hz)
        else:
            self.floor.cancel(reply.epoch)
        if self.floor.state(reply.epoch) is State.COMMITTED and reply.is_heard(time.monotonic()):
            self.floor.finish(reply.epoch)
            self._retire(reply, interrupted=False)
            return BUSY
        return WATCH_PLAYBACK_S

    def _retire(self, reply: Reply, interrupted: bool) -> None:
        del self._replies[reply.epoch]
        self._reported.append(reply.epoch)
        if self.floor.state(reply.epoch) is State.DROPPED:
            return
        if self._divert.path and not interrupted:
            self._diverted += reply.taped
            write_wav(self._divert.path, self._diverted)
        played = reply.report(interrupted)
        if played.times:
            played.times.due = self.floor.noted(reply.epoch, Mark.DUE) or 0
            played.times.committed = self.floor.noted(reply.epoch, Mark.COMMITTED) or 0
        self.vitals.underruns.fetch_add(played.underruns)
        self.send("llm", played)
        self.report(played)

    def _open(self) -> Sink | None:
        audio, problem = self.settings.audio, ""
        self._used_at = time.monotonic()
        if self._sink:
            return self._sink
        if self._divert.path or audio.device == "none":
            self._sink = Clock(self._tape, self._divert.real_time)
        else:
            try:
                self._sink = Speaker(audio.output or audio.device, self._tape, self.wires.taps["echo"])
            except DeviceError as error:
                problem = str(error)
        if problem != self._problem:
            self._problem = problem
            self.report(Problem(problem))
        return self._sink

    def _rest(self) -> None:
        idle_s = time.monotonic() - self._used_at
        if self._problem and idle_s > RETRY_S:
            self._open()
        elif self._sink and not self.floor.paused and idle_s > max(1, self.settings.audio.close_output_after_s):
            self._close()

    def _close(self) -> None:
        if self._sink:
            self._sink.close()
        self._sink = None
        for reply in self._replies.values():
            if reply.track:  # its samples are at the old device's rate
                self.floor.cancel(reply.epoch)
        gc.collect()
