"""What the audio callback touches: preallocated samples, and counters with one writer each."""

from dataclasses import dataclass

import numpy as np

from stages.pipeline.floor import Floor, State
from stages.sound.audio import SILENCE, Samples

CAPACITY = 1 << 20
LARGEST_BLOCK = 1 << 14


@dataclass
class Track:
    """One reply's place on the buffer, in samples from `origin`."""

    epoch: int
    origin: int
    written: int = 0  # set by the stage
    played: int = 0  # set by the callback
    started_at: float = 0
    heard_until: float = 0
    underruns: int = 0
    starved: bool = False


class PlaybackBuffer:
    def __init__(self, floor: Floor) -> None:
        self._floor = floor
        self._samples = np.full(CAPACITY, 0, np.float32)  # full, unlike zeros, touches every page
        self._block = np.full(LARGEST_BLOCK, 0, np.float32)
        self._end = 0
        self.track: Track | None = None
        self.cue = SILENCE

    def start(self, epoch: int) -> Track:
        # After the last track, not over it: the callback may be copying from that one still.
        self.track = Track(epoch, origin=self._end)
        return self.track

    def clear(self) -> None:
        self.track = None
        self.cue = SILENCE

    def append(self, track: Track, samples: Samples) -> int:
        """Returns how many samples fitted."""
        start = (track.origin + track.written) % CAPACITY
        count = min(len(samples), CAPACITY - start, CAPACITY - (track.written - track.played))
        self._samples[start : start + count] = samples[:count]
        track.written += count
        self._end = track.origin + track.written
        return count

    def play(self, frames: int, heard_at: float, rate_hz: int) -> Samples:
        """The callback. It reads the floor itself, so a commit is heard within one block."""
        block, track, count = self._block[:frames], self.track, 0
        if track and self._floor.state(track.epoch) is State.COMMITTED and not self._floor.paused:
            count = self._copy(track, block)
            if count:
                track.started_at = track.started_at or heard_at
                track.heard_until = heard_at + count / rate_hz
        if not count and len(cue := self.cue):
            count = min(frames, len(cue))
            block[:count], self.cue = cue[:count], cue[count:]
        block[count:] = 0
        return block

    def _copy(self, track: Track, block: Samples) -> int:
        start = (track.origin + track.played) % CAPACITY
        count = min(len(block), track.written - track.played)
        first = min(count, CAPACITY - start)
        block[:first] = self._samples[start : start + first]
        block[first:count] = self._samples[: count - first]
        track.underruns += track.starved and count > 0  # a gap is one only if more sound follows
        track.played += count
        track.starved = count < len(block) and track.played > 0
        return count
