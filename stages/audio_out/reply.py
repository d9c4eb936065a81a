"""One reply's sound on its way to the tape, and which of its words have been heard."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from stages.audio import Resampler, Samples, from_bytes
from stages.audio_out.tape import Tape, Track
from stages.messages import Chunk, Played, Sound

AUDIBLE = 0.01  # -40 dBFS


@dataclass
class _Span:
    chunk: Chunk
    start: int
    end: int  # of its last audible sample so far
    complete: bool = False


class Reply:
    def __init__(self, epoch: int, lead_in_s: float) -> None:
        self.epoch = epoch
        self.ended = False
        self.track: Track | None = None
        self.taped: list[Samples] = []
        self._lead_in_s = lead_in_s
        self._arrived = deque[Sound]()
        self._ready = deque[Samples]()
        self._resample: Resampler | None = None
        self._spans: list[_Span] = []
        self._length = self._first_audible = self._windows = 0
        self._rate_hz = 1

    def add(self, sound: Sound) -> None:
        self._arrived.append(sound)
        self._windows += bool(sound.samples)

    def load(self, tape: Tape, rate_hz: int) -> None:
        """Move as much as fits onto the tape."""
        self.track, self._rate_hz = self.track or tape.start(self.epoch), rate_hz
        while self._arrived:
            self._convert(self._arrived.popleft())
        while self._ready and (count := tape.append(self.track, self._ready[0])):
            samples = self._ready.popleft()
            self.taped.append(samples[:count])
            if count < len(samples):
                self._ready.appendleft(samples[count:])

    def _convert(self, sound: Sound) -> None:
        if not self._resample:
            self._resample = Resampler(sound.rate_hz, self._rate_hz)
            self._queue(np.zeros(int(self._lead_in_s * self._rate_hz), np.float32))
        if sound.chunk:
            self._spans.append(_Span(sound.chunk, self._length, self._length))
        samples = self._resample(from_bytes(sound.samples))
        if self._spans:
            self._spans[-1].complete = not sound.samples
            if len(audible := np.flatnonzero(np.abs(samples) > AUDIBLE)):
                self._first_audible = self._first_audible or self._length + int(audible[0])
                self._spans[-1].end = self._length + int(audible[-1])
        self._queue(samples)

    def _queue(self, samples: Samples) -> None:
        if len(samples):
            self._ready.append(samples)
            self._length += len(samples)

    def is_heard(self, now: float) -> bool:
        """Its last audible sample has left the speaker."""
        if not self.ended or self._arrived:
            return False
        if not self.track or not self._spans:
            return True
        past_end = self.track.played - self._spans[-1].end
        return past_end >= 0 and now >= self.track.heard_until - past_end / self._rate_hz

    def report(self, interrupted: bool) -> Played:
        track = self.track
        if not track or not track.played or not self._spans:
            return Played(self.epoch, "", interrupted)
        heard: list[str] = []
        for span in self._spans:
            words = span.chunk.written.split()
            share = (track.played - span.start) / max(1, span.end - span.start)
            heard += words[: max(0, int(len(words) * (share if span.complete else min(share, 0.5))))]
        times = self._spans[0].chunk.times
        times.audible = track.started_at + self._first_audible / self._rate_hz
        return Played(self.epoch, " ".join(heard), interrupted, track.underruns, times, self._windows)
