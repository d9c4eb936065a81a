"""One reply's sound on its way to the buffer, and which of its words have been heard."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stages.audio_out.buffer import PlaybackBuffer, Track
from stages.audio_out.cues import tone
from stages.messages import Message
from stages.messages.speaking import Chunk, End, Play, Played, Sound
from stages.pipeline.floor import Floor, Mark
from stages.sound.audio import SILENCE, Resampler, Samples, from_bytes

AUDIBLE = 0.01  # -40 dBFS


@dataclass
class _Span:
    chunk: Chunk
    start: int
    end: int  # of its last audible sample so far
    complete: bool = False

    def words_before(self, position: int) -> list[str]:
        """An estimate: the voice does not say where its words are."""
        words = self.chunk.written.split()
        share = (position - self.start) / max(1, self.end - self.start)
        if not self.complete:  # its length is not known yet
            share = min(share, 0.5)
        return words[: max(0, int(len(words) * share))]


class Playback:
    def __init__(self, request: Play, lead_in_s: float) -> None:
        self.epoch = request.epoch
        self.output = request.output
        self.ended = False
        self.track: Track | None = None
        self._request = request
        self._taped: list[Samples] = []
        self._lead_in_s = lead_in_s
        self._arrived = deque[Sound]()
        self._ready = deque[Samples]()
        self._resample: Resampler | None = None
        self._spans: list[_Span] = []
        self._length = self._windows = self._spans_told = 0
        self._first_audible: int | None = None
        self._rate_hz = 1

    def add(self, sound: Sound) -> None:
        self._arrived.append(sound)
        self._windows += bool(sound.samples)

    def load(self, buffer: PlaybackBuffer, rate_hz: int) -> None:
        """Move as much as fits into the buffer."""
        self.track = self.track or buffer.start(self.epoch)
        self._rate_hz = rate_hz
        while self._arrived:
            self._convert(self._arrived.popleft())
        while self._ready and (count := buffer.append(self.track, self._ready[0])):
            samples = self._ready.popleft()
            self._taped.append(samples[:count])
            if count < len(samples):
                self._ready.appendleft(samples[count:])

    def _convert(self, sound: Sound) -> None:
        if not self._resample:
            self._resample = Resampler(sound.rate_hz, self._rate_hz)
            self._queue(np.zeros(int(self._lead_in_s * self._rate_hz), np.float32))
            if self._request.cue != "none":
                self._queue(tone(self._request.cue, self._rate_hz))
        if sound.chunk:
            self._spans.append(_Span(sound.chunk, self._length, self._length))
        samples = self._resample(from_bytes(sound.samples))
        if self._spans:
            self._spans[-1].complete = not sound.samples
            if len(audible := np.flatnonzero(np.abs(samples) > AUDIBLE)):
                if self._first_audible is None:
                    self._first_audible = self._length + int(audible[0])
                self._spans[-1].end = self._length + int(audible[-1])
        self._queue(samples)

    def _queue(self, samples: Samples) -> None:
        if len(samples):
            self._ready.append(samples)
            self._length += len(samples)

    def next_words(self) -> str:
        """Those of each chunk, once, when its sound is about to be played."""
        upcoming = self._spans[self._spans_told :]
        if not upcoming or not self.track or upcoming[0].start > self.track.played:
            return ""
        self._spans_told += 1
        return upcoming[0].chunk.written

    def is_heard(self, now: float) -> bool:
        """Its last audible sample has left the speaker."""
        if not self.ended or self._arrived:
            return False
        if not self.track or not self._spans:
            return True
        past_end = self.track.played - self._spans[-1].end
        return past_end >= 0 and now >= self.track.heard_until - past_end / self._rate_hz

    def sound(self, interrupted: bool) -> Samples:
        """What was played."""
        samples = np.concatenate([SILENCE, *self._taped])
        return samples[: self.track.played] if interrupted and self.track else samples

    def bare_report(self, interrupted: bool) -> Played:
        return Played(self.epoch, "", interrupted, conversation=self._request.conversation)

    def report(self, interrupted: bool, floor: Floor) -> Played:
        played = self.bare_report(interrupted)
        track = self.track
        if not self.output.speed:
            played.text = " ".join(span.chunk.written for span in self._spans[: self._spans_told])
        elif track and track.played and self._spans:
            played.text = " ".join(word for span in self._spans for word in span.words_before(track.played))
            played.underruns = track.underruns
            played.windows = self._windows
            played.length_s = max(0, track.played / self._rate_hz - self._lead_in_s)
            played.times = self._spans[0].chunk.times
            played.times.audible = track.started_at + (self._first_audible or 0) / self._rate_hz
            played.times.due = floor.noted(self.epoch, Mark.DUE) or 0
            played.times.committed = floor.noted(self.epoch, Mark.COMMITTED) or 0
        return played


class Replies(dict[int, Playback]):
    """By epoch, oldest first."""

    def __init__(self, lead_in_s: float) -> None:
        self._lead_in_s = lead_in_s

    def take(self, message: Message) -> None:
        match message:
            case Play():
                self[message.epoch] = Playback(message, self._lead_in_s)
            case Sound() if message.epoch in self:
                self[message.epoch].add(message)
            case End() if message.epoch in self:
                self[message.epoch].ended = True

    def drop_all(self, report: Callable[[Played], None]) -> None:
        """After an exception, when what was played of them cannot be trusted."""
        for reply in self.values():
            report(reply.bare_report(interrupted=True))
        self.clear()

    def dropped_from(self, floor: Floor) -> list[Playback]:
        return [reply for reply in self.values() if not floor.is_live(reply.epoch)]
