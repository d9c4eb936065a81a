"""One conversation's playback: its replies, one after another, each into the sink that it names."""

import gc
import time
from collections.abc import Callable

from stages.audio_out.buffer import PlaybackBuffer
from stages.audio_out.cues import tone
from stages.audio_out.playback import Playback, Replies
from stages.audio_out.sinks import Clock, Sink, write_wav
from stages.messages import Message
from stages.messages.health import Problem, Reopen
from stages.messages.speaking import Cue, Output
from stages.pipeline.actor import BUSY, IDLE
from stages.pipeline.floor import Floor, State
from stages.sound.audio import Samples
from stages.sound.devices import RETRY_S, DeviceError
from stages.support.settings import AudioSettings

WATCH_PLAYBACK_S = 0.02
SPEAKER = Output()


class Player:
    def __init__(
        self,
        settings: AudioSettings,
        floor: Floor,
        open_speaker: Callable[[PlaybackBuffer], Sink],
        report: Callable[[Message], None],
    ) -> None:
        self._settings = settings
        self._floor = floor
        self._open_speaker = open_speaker
        self._report = report
        self._buffer = PlaybackBuffer(floor)
        self._replies = Replies(settings.lead_in_ms / 1000)
        self._sink: Sink | None = None
        self._output = SPEAKER  # what the sink serves
        self._in_file: list[Samples] = []  # the whole replies that the last file holds
        self._problem = ""
        self._used_at = 0.0
        self._open(SPEAKER)  # to find out now whether it can be
        self._close()

    def handle(self, message: Message) -> None:
        match message:
            case Cue():
                self._sound(message)
            case Reopen() if self._output == SPEAKER:
                self._close()
            case _:
                self._replies.take(message)

    def step(self) -> float:
        for reply in self._replies.dropped_from(self._floor):
            self._retire(reply, interrupted=True)
        if self._sink:
            self._sink.check()
        if not self._replies:
            self._rest()
            return IDLE
        reply = next(iter(self._replies.values()))
        if not (sink := self._open(reply.output)):
            self._retire(reply, interrupted=True, error=self._problem)
            return BUSY
        reply.load(self._buffer, sink.rate_hz)
        if self._floor.state(reply.epoch) is State.COMMITTED and reply.is_heard(time.monotonic()):
            self._retire(reply, interrupted=False)
            return BUSY
        return WATCH_PLAYBACK_S

    def drop_replies(self) -> None:
        self._replies.drop_all(self._report)
        self._close()

    def _sound(self, cue: Cue) -> None:
        if any(reply.output.path for reply in self._replies.values()):
            return  # the buffer is the file's
        sink = self._open(SPEAKER)
        is_wanted = cue.name == "alarm" or (self._settings.cues and cue.name != "none")
        if sink and is_wanted:
            self._buffer.cue = tone(cue.name, sink.rate_hz)

    def _retire(self, reply: Playback, interrupted: bool, error: str = "") -> None:
        played = reply.report(interrupted, self._floor)
        played.error = error
        if reply.output.path and self._floor.state(reply.epoch) is not State.DROPPED:
            played.error = self._save(reply, interrupted)
        self._report(played)
        del self._replies[reply.epoch]  # last, so that an exception leaves its report owed

    def _save(self, reply: Playback, interrupted: bool) -> str:
        """Returns why the file could not be written, or nothing."""
        earlier = self._in_file if reply.output.append else []
        sound = [*earlier, reply.sound(interrupted)]
        self._in_file = earlier if interrupted else sound
        try:
            write_wav(reply.output.path, sound)
        except OSError as error:
            return f"cannot write {reply.output.path}: {error.strerror}"
        return ""

    def _open(self, output: Output) -> Sink | None:
        self._used_at = time.monotonic()
        if output != self._output:
            self._close()
            self._output = output
        if not self._sink and output.path:
            self._sink = Clock(self._buffer, output.real_time)
        elif not self._sink:
            self._try_speaker()
        return self._sink

    def _try_speaker(self) -> None:
        problem = ""
        try:
            self._sink = self._open_speaker(self._buffer)
        except DeviceError as error:
            problem = str(error)
        if problem != self._problem:
            self._problem = problem
            self._report(Problem(problem))

    def _rest(self) -> None:
        idle_s = time.monotonic() - self._used_at
        if self._problem and idle_s > RETRY_S:
            self._open(SPEAKER)
        elif self._sink and not self._floor.paused and idle_s > max(1, self._settings.close_output_after_s):
            self._close()

    def _close(self) -> None:
        if not self._sink:
            return
        self._sink.close()
        self._sink = None
        self._buffer.clear()
        for reply in list(self._replies.values()):
            if reply.track:  # its samples are at the old device's rate
                self._retire(reply, interrupted=True, error="the speaker was changed during the reply")
        gc.collect()
